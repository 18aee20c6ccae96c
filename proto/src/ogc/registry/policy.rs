//! What the operator's settings say of an address or a game.

use alloc::string::String;
use core::net::IpAddr;

use super::limits::Standing;
use crate::ogc::game::same_name;
use crate::ogc::{Allowance, Game, Origin, RaisedQuota, Refusal, RegistryConfig};

impl RegistryConfig {
    pub(super) fn check_sender(&self, ip: IpAddr, origin: Origin) -> Result<(), Refusal> {
        if self.bans.iter().any(|ban| ban.contains(&ip)) {
            Err(Refusal::Banned)
        } else if origin == Origin::Plain && !self.accept_plain {
            Err(Refusal::PlainRefused)
        } else {
            Ok(())
        }
    }

    pub(super) fn check_game(&self, game: &Game<&[u8]>) -> Result<(), Refusal> {
        self.fields.check(game)?;
        let is_it = |allowed: &String| same_name(allowed.as_bytes(), game.game);
        let is_allowed = self.allowed_games.is_empty() || self.allowed_games.iter().any(is_it);
        if is_allowed { Ok(()) } else { Err(Refusal::GameNotAllowed) }
    }

    pub(super) fn allowance(&self, origin: Origin) -> &Allowance {
        if origin == Origin::Plain { &self.plain } else { &self.proven }
    }

    pub(super) fn host_standing(&self, ip: IpAddr) -> Standing {
        self.standing(ip, |raised| raised.games)
    }

    pub(super) fn browser_standing(&self, ip: IpAddr) -> Standing {
        self.standing(ip, |raised| raised.subscribers)
    }

    /// The address under which the world knows a sender.
    pub(super) fn public(&self, ip: IpAddr) -> IpAddr {
        self.mappings.iter().find(|it| it.from.contains(&ip)).map_or(ip, |it| it.to)
    }

    fn standing(&self, ip: IpAddr, quota: impl Fn(&RaisedQuota) -> u32) -> Standing {
        if self.trust.contains(ip) {
            return Standing::Trusted;
        }
        let raised = self.raised.iter().find(|raised| raised.network.contains(&ip));
        raised.map_or(Standing::Ordinary, |raised| Standing::Raised(quota(raised)))
    }
}
