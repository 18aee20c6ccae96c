//! Who may list what, and for how long.

use core::hash::{BuildHasher, Hash};
use core::net::{IpAddr, SocketAddr};

use super::expiry::Expiry;
use super::limits::{Ledger, Standing, Tally};
use super::store::{Key, Store};
use crate::engine::{KeyedHasher, Rate, Route, Time, host_block};
use crate::ogc::game::same_name;
use crate::ogc::wire::extended::Nonce;
use crate::ogc::{Address, Field, Game, Origin, RaisedQuota, Refusal, RegistryConfig};

const LONGEST_HOST_NAME: usize = 253;

#[derive(Debug)]
pub(super) struct Games {
    pub store: Store,
    expiry: Expiry,
    /// For plain hosts, then for proven ones, so that a forger uses up nothing of theirs.
    tallies: [Tally; 2],
    births: [Ledger<IpAddr>; 2],
    hasher: KeyedHasher,
    cleaned: Game,
}

/// A host's word about its game, in either dialect.
#[derive(Debug)]
pub(super) struct Claim<'a> {
    pub key: Key,
    pub origin: Origin,
    pub from: Route,
    pub nonce: Nonce,
    pub revision: u32,
    pub port: u16,
    pub game: Game<&'a [u8]>,
}

impl Games {
    pub fn new(config: &RegistryConfig, hasher: &KeyedHasher) -> Games {
        Games {
            store: Store::new(config, hasher.clone()),
            expiry: Expiry::new(),
            tallies: [&config.plain, &config.proven].map(|it| Tally::new(it.games, hasher)),
            births: [Ledger::new(hasher), Ledger::new(hasher)],
            hasher: hasher.clone(),
            cleaned: Game::default(),
        }
    }

    /// The key of the game that a sender's address, a secret or the application's number owns.
    pub fn key(&self, origin: Origin, owner: impl Hash) -> Key {
        Key(self.hasher.hash_one((origin as u8, owner)))
    }

    pub fn plain_key(&self, sender: SocketAddr) -> Key {
        self.key(Origin::Plain, (sender.ip(), sender.port()))
    }

    /// Lists or updates a host's game, and returns its slot.
    pub fn claim(
        &mut self,
        now: Time,
        config: &RegistryConfig,
        claim: Claim<'_>,
    ) -> Result<u32, Refusal> {
        let Claim { key, origin, from, nonce, revision, port, game } = claim;
        let (dialect, ip) = (origin as usize, from.remote.ip());
        config.fields.check(&game)?;
        let allowed = &config.allowed_games;
        if !allowed.is_empty() && !allowed.iter().any(|it| same_name(it.as_bytes(), game.game)) {
            return Err(Refusal::GameNotAllowed);
        }
        let allowance = [&config.plain, &config.proven][dialect];
        let standing = |ip| config.standing(ip, |raised| raised.games);
        let tally = &mut self.tallies[dialect];

        let slot = match self.store.find(key) {
            Some(slot) if revision < self.store.slot(slot).revision => return Ok(slot),
            Some(slot) => {
                let old_ip = self.store.slot(slot).sender().ip();
                if old_ip != ip {
                    tally.remove(old_ip, standing(old_ip));
                    let room = tally.check(ip, standing(ip));
                    let counted = if room.is_ok() { ip } else { old_ip };
                    tally.add(counted, standing(counted));
                    room?;
                }
                slot
            }
            None => {
                tally.check(ip, standing(ip))?;
                let births = &mut self.births[dialect];
                match standing(ip) {
                    Standing::Trusted => {}
                    Standing::Raised(games) => {
                        births.take(now, host_block(ip), Rate::new(games, games / 32))?;
                    }
                    Standing::Ordinary => births.take(now, host_block(ip), allowance.new_games)?,
                }
                tally.add(ip, standing(ip));
                self.store.create(key, origin)
            }
        };
        self.store.heard(slot, from, nonce, revision);
        self.expiry.renew(slot, dialect, now + allowance.game_life);
        self.describe(now, slot, (config.public(ip).into(), port), &game);
        Ok(slot)
    }

    /// Lists or updates one of the application's games, and returns its id.
    pub fn list_own(
        &mut self,
        now: Time,
        config: &RegistryConfig,
        (key, port): (Key, u16),
        game: &Game<&[u8]>,
    ) -> Result<u32, Refusal> {
        config.fields.check(game)?;
        let host = config.public_host.as_deref().map(|host| host.trim().trim_matches(['[', ']']));
        if host.is_some_and(|host| host.len() > LONGEST_HOST_NAME) {
            return Err(Refusal::TooLong(Field::Message));
        }
        let host = host.map_or(Address::Registry, |host| Address::parse(host.as_bytes()));
        let slot = self.store.find(key).unwrap_or_else(|| self.store.create(key, Origin::Own));
        self.describe(now, slot, (host, port), game);
        Ok(self.store.slot(slot).id)
    }

    pub fn withdraw(&mut self, now: Time, config: &RegistryConfig, key: Key) {
        if let Some(slot) = self.store.find(key) {
            self.remove(now, config, slot);
        }
    }

    pub fn withdraw_plain(&mut self, now: Time, config: &RegistryConfig, sender: SocketAddr) {
        if self.count(Origin::Plain) > 0 {
            self.withdraw(now, config, self.plain_key(sender));
        }
    }

    /// How many games the hosts of one dialect have listed.
    pub fn count(&self, origin: Origin) -> usize {
        self.tallies[origin as usize].total()
    }

    /// Removes one game whose time is up, and says whether there was one.
    pub fn expire_one(&mut self, now: Time, config: &RegistryConfig) -> bool {
        let due = self.expiry.first().filter(|&(at, _)| at <= now);
        due.map(|(_, slot)| self.remove(now, config, slot)).is_some()
    }

    pub fn deadline(&self) -> Option<Time> {
        self.expiry.first().map(|(at, _)| at)
    }

    fn describe(&mut self, now: Time, slot: u32, at: (Address<&[u8]>, u16), game: &Game<&[u8]>) {
        self.cleaned.clean_from(game);
        let mut cleaned = self.cleaned.borrowed();
        cleaned.data = game.data.and(cleaned.data);
        self.store.describe(now, slot, at, cleaned);
    }

    fn remove(&mut self, now: Time, config: &RegistryConfig, slot: u32) {
        let (origin, ip) = (self.store.slot(slot).origin, self.store.slot(slot).sender().ip());
        if let Some(tally) = self.tallies.get_mut(origin as usize) {
            tally.remove(ip, config.standing(ip, |raised| raised.games));
        }
        self.expiry.cancel(slot);
        self.store.remove(now, slot);
    }
}

impl RegistryConfig {
    pub(super) fn standing(&self, ip: IpAddr, quota: impl Fn(&RaisedQuota) -> u32) -> Standing {
        if self.trust.contains(ip) {
            return Standing::Trusted;
        }
        let raised = self.raised.iter().find(|raised| raised.network.contains(&ip));
        raised.map_or(Standing::Ordinary, |raised| Standing::Raised(quota(raised)))
    }

    /// The address under which the world knows a sender.
    pub(super) fn public(&self, ip: IpAddr) -> IpAddr {
        self.mappings.iter().find(|it| it.from.contains(&ip)).map_or(ip, |it| it.to)
    }
}
