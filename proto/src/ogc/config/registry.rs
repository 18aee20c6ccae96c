//! The registry's settings.

use alloc::string::String;
use alloc::vec::Vec;
use core::net::{IpAddr, Ipv4Addr};
use core::time::Duration;

use super::FieldLimits;
use crate::engine::{Network, Rate, Trust};

const KIB: u32 = 1 << 10;
const MIB: u32 = 1 << 20;

/// The settings of a [`Registry`](crate::ogc::Registry). The defaults suit the open internet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RegistryConfig {
    /// Who is free of byte budgets, and of the limits for each address and site.
    pub trust: Trust,
    /// Whether to serve the plain dialect at all.
    pub accept_plain: bool,
    /// What plain clients may use.
    pub plain: Allowance,
    /// What clients that proved their address may use, apart from that.
    pub proven: Allowance,
    /// Addresses that may use more. The first that matches holds.
    pub raised: Vec<RaisedQuota>,
    /// Addresses that are refused everything.
    pub bans: Vec<Network>,
    /// The only games that hosts may list. Empty allows all.
    pub allowed_games: Vec<String>,
    /// Hosts to list under another address. The first that matches holds.
    pub mappings: Vec<Mapping>,
    /// The Host of the registry's own games. By default, the address that the browser asked.
    pub public_host: Option<String>,
    /// The address that browsers ask, where a [`Route`](crate::engine::Route) does not say.
    pub bound_address: IpAddr,
    /// How long fields may be.
    pub fields: FieldLimits,
    /// Datagrams to one untrusted plain subscriber.
    pub pace: Rate,
    /// Datagrams to one trusted plain subscriber.
    pub trusted_pace: Rate,
    /// How far back the DELENTRYs go that a repeated plain LIST gets.
    pub repeat_memory: Duration,
    /// Pushes to one proven browser. Changes that come faster share a page.
    pub push_pace: Rate,
    /// The most pages that one request can draw.
    pub max_window: u8,
    /// The most requests for lists that wait for a later turn of the loop.
    pub waiting_lists: usize,
    /// Introductions for one untrusted address.
    pub introductions: Rate,
    /// A token is good for at least this long, and for at most twice as long.
    pub token_life: Duration,
    /// How many removals are remembered for browsers that are behind. As many again are of renamed
    /// games and of those that no proven browser saw, which only plain ones need.
    pub tombstones: usize,
    /// The id of the first game.
    pub first_id: u32,
    /// Roughly the datagrams sent to subscribers of a dialect before the loop gets its turn back.
    /// Lists and expiries have shares in proportion.
    pub work_per_turn: usize,
}

impl Default for RegistryConfig {
    fn default() -> Self {
        let plain = Allowance {
            games: Quota { total: 100_000, per_address: 32, per_site: 256 },
            subscribers: Quota { total: 16_384, per_address: Quota::SHARE, per_site: Quota::SHARE },
            new_games: Rate::new(32, 1),
            bytes: Budget {
                total: Rate::new(512 * KIB, 128 * KIB),
                per_address: Rate::new(32 * KIB, 2 * KIB),
                per_site: Rate::new(128 * KIB, 8 * KIB),
            },
            game_life: Duration::from_secs(30 * 60),
            subscription_life: Some(Duration::from_secs(10 * 60)),
        };
        let proven = Allowance {
            bytes: Budget {
                total: Rate::new(64 * MIB, 16 * MIB),
                per_address: Rate::new(4 * MIB, 256 * KIB),
                per_site: Rate::new(16 * MIB, MIB),
            },
            game_life: Duration::from_secs(90),
            subscription_life: Some(Duration::from_secs(60)),
            ..plain
        };
        RegistryConfig {
            trust: Trust::default(),
            accept_plain: true,
            plain,
            proven,
            raised: Vec::new(),
            bans: Vec::new(),
            allowed_games: Vec::new(),
            mappings: Vec::new(),
            public_host: None,
            bound_address: Ipv4Addr::LOCALHOST.into(),
            fields: FieldLimits::default(),
            pace: Rate::new(64, 40),
            trusted_pace: Rate::new(128, 5_000),
            repeat_memory: Duration::from_secs(90),
            push_pace: Rate::new(8, 10),
            max_window: 128,
            waiting_lists: 4096,
            introductions: Rate::new(256, 32),
            token_life: Duration::from_secs(10 * 60),
            tombstones: 1 << 17,
            first_id: 1,
            work_per_turn: 512,
        }
    }
}

/// What the clients of one dialect may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Allowance {
    /// Games listed.
    pub games: Quota,
    /// Browsers that are sent changes.
    pub subscribers: Quota,
    /// New games from one untrusted address.
    pub new_games: Rate,
    /// Bytes of lists and pushes to untrusted addresses, IP and UDP headers included.
    pub bytes: Budget,
    /// How long a game stays after its host's last word.
    pub game_life: Duration,
    /// How long a subscription lasts after its last LIST, or `None` for until it is ended, which
    /// a trusted plain one always does.
    pub subscription_life: Option<Duration>,
}

/// How many of something there may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Quota {
    /// In all.
    pub total: u32,
    /// From one untrusted IPv4 address or IPv6 /64: a fixed number, or [`SHARE`](Self::SHARE).
    pub per_address: u32,
    /// From the untrusted addresses of one IPv4 /24 or IPv6 /48, likewise.
    pub per_site: u32,
}

impl Quota {
    /// No fixed number, but a [`fair_share`](crate::engine::fair_share) of the total: at least 16
    /// for an address, and 128 for a site.
    pub const SHARE: u32 = u32::MAX;
}

/// How fast bytes may go out. A burst too small for a datagram lets one go at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    /// To everyone together.
    pub total: Rate,
    /// To one IPv4 address or IPv6 /64.
    pub per_address: Rate,
    /// To one IPv4 /24 or IPv6 /48.
    pub per_site: Rate,
}

/// A greater quota for each address of a network, outside its site's. It raises no byte budget.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RaisedQuota {
    /// Whose it is.
    pub network: Network,
    /// Games from one address, all of which may come at once.
    pub games: u32,
    /// Subscribers from one address, or [`Quota::SHARE`].
    pub subscribers: u32,
}

/// The public address of hosts that reach the registry from its own network.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mapping {
    /// Where they are seen from.
    pub from: Network,
    /// What they are listed as. Ports stay.
    pub to: IpAddr,
}
