//! Every limit and timer of the three machines.

use alloc::string::String;
use alloc::vec::Vec;
use core::net::{IpAddr, Ipv4Addr, SocketAddr};
use core::time::Duration;

use super::{Field, Filter, Game, Refusal};
use crate::engine::{Network, Rate, Trust};

const KIB: u32 = 1 << 10;
const MIB: u32 = 1 << 20;

/// The settings of a [`Registry`](super::Registry). The defaults suit the open internet.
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
    /// How many removals are remembered for browsers that are behind.
    pub tombstones: usize,
    /// The id of the first game.
    pub first_id: u32,
    /// Roughly the datagrams sent to subscribers before the loop gets its turn back.
    pub work_per_turn: usize,
}

impl Default for RegistryConfig {
    fn default() -> Self {
        let plain = Allowance {
            games: Quota { total: 100_000, per_address: 32, per_site: 256 },
            subscribers: Quota { total: 16_384, per_address: 16, per_site: 128 },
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
            introductions: Rate::new(32, 4),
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
    /// From one untrusted IPv4 address or IPv6 /64.
    pub per_address: u32,
    /// From the untrusted addresses of one IPv4 /24 or IPv6 /48.
    pub per_site: u32,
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
    /// Subscribers from one address.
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

/// The longest fields, in bytes. Whatever they allow, a game must fit in one datagram.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FieldLimits {
    /// A whole datagram of the plain dialect.
    pub plain_datagram: usize,
    /// Game.
    pub game: usize,
    /// Version.
    pub version: usize,
    /// NetName.
    pub name: usize,
    /// NetType.
    pub net_type: usize,
    /// Data.
    pub data: usize,
    /// All tags, with what separates them.
    pub tags: usize,
}

impl Default for FieldLimits {
    fn default() -> Self {
        let (game, version, name, net_type) = (64, 32, 64, 32);
        FieldLimits { plain_datagram: 512, game, version, name, net_type, data: 128, tags: 256 }
    }
}

impl FieldLimits {
    /// What a page has left for text, past its header, every number and the longest host name.
    const ALL_TEXT: usize = 840;

    /// Says whether a registry with these limits would take `game`.
    pub fn check<B: AsRef<[u8]>>(&self, game: &Game<B>) -> Result<(), Refusal> {
        let game = game.borrowed();
        if game.game.trim_ascii().is_empty() {
            return Err(Refusal::NoGame);
        }
        Self::check_lengths(&[
            (Field::Game, game.game, self.game),
            (Field::Version, game.version, self.version),
            (Field::NetName, game.name, self.name),
            (Field::NetType, game.net_type, self.net_type),
            (Field::Data, game.data.unwrap_or_default(), self.data),
            (Field::Tags, game.tags, self.tags),
        ])
    }

    /// Says whether a registry with these limits would take `filter`.
    pub fn check_filter<B: AsRef<[u8]>>(&self, filter: &Filter<B>) -> Result<(), Refusal> {
        let filter = filter.borrowed();
        Self::check_lengths(&[
            (Field::Game, filter.game.unwrap_or_default(), self.game),
            (Field::Version, filter.version.unwrap_or_default(), self.version),
            (Field::Tags, filter.tags, self.tags),
        ])
    }

    fn check_lengths(fields: &[(Field, &[u8], usize)]) -> Result<(), Refusal> {
        if let Some(&(field, ..)) = fields.iter().find(|(_, text, limit)| text.len() > *limit) {
            return Err(Refusal::TooLong(field));
        }
        if fields.iter().map(|(_, text, _)| text.len()).sum::<usize>() > Self::ALL_TEXT {
            return Err(Refusal::TooLong(Field::Message));
        }
        Ok(())
    }
}

/// The settings of a [`Host`](super::Host).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HostConfig {
    /// Where to announce.
    pub registries: Vec<SocketAddr>,
    /// How often to repeat an announcement that was acknowledged.
    pub heartbeat: Duration,
    /// How long a registry may ignore the extended dialect before it is spoken to in the plain
    /// one, or `None` for never.
    pub fallback_after: Option<Duration>,
    /// Datagrams to all registries together.
    pub pace: Rate,
    /// Games that are over these limits are refused without asking a registry.
    pub fields: FieldLimits,
    /// The most introductions under way at once.
    pub max_visitors: usize,
}

impl Default for HostConfig {
    fn default() -> Self {
        HostConfig {
            registries: Vec::new(),
            heartbeat: Duration::from_secs(30),
            fallback_after: Some(Duration::from_secs(1)),
            pace: Rate::new(64, 4_000),
            fields: FieldLimits::default(),
            max_visitors: 64,
        }
    }
}

/// The settings of a [`Browser`](super::Browser).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BrowserConfig {
    /// Whom to ask. Where two list one game, the earlier is believed.
    pub registries: Vec<SocketAddr>,
    /// Which games to ask for.
    pub filter: Filter,
    /// Whether to follow changes once the list is whole.
    pub follow: bool,
    /// The most pages of 1,200 bytes in flight, from all registries together. The socket's
    /// receive buffer should hold as many: those of the runtimes do, and Linux's default holds 90.
    pub window: u8,
    /// How often to check that no push was lost.
    pub refresh: Duration,
    /// How long a registry may ignore the extended dialect before it is spoken to in the plain
    /// one, or `None` for never.
    pub fallback_after: Option<Duration>,
    /// How long a registry may be silent before its games are dropped.
    pub patience: Duration,
    /// The silence that is taken for the end of a plain list.
    pub plain_quiet: Duration,
    /// How often to repeat a plain LIST.
    pub plain_repeat: Duration,
    /// The most games kept from one registry. Any more are ignored.
    pub max_games: usize,
}

impl Default for BrowserConfig {
    fn default() -> Self {
        BrowserConfig {
            registries: Vec::new(),
            filter: Filter::default(),
            follow: true,
            window: 128,
            refresh: Duration::from_secs(10),
            fallback_after: Some(Duration::from_secs(1)),
            patience: Duration::from_secs(90),
            plain_quiet: Duration::from_secs(1),
            plain_repeat: Duration::from_secs(31),
            max_games: 1 << 20,
        }
    }
}
