//! The clients' settings.

use alloc::vec::Vec;
use core::net::{IpAddr, SocketAddr};
use core::time::Duration;

use super::FieldLimits;
use crate::engine::{HostName, Rate};
use crate::ogc::{Filter, directory};

/// The settings of a [`Host`](crate::ogc::Host).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HostConfig {
    /// Where to announce.
    pub registries: Vec<SocketAddr>,
    /// More registries, by name. Each is looked up every 30 seconds, and each registry at its
    /// addresses is announced to. One that spells an IP address needs no lookup.
    pub names: Vec<HostName>,
    /// The address that the games are served on, if it is not all of them. Nothing is announced
    /// where it does not [reach](Self::reaches).
    pub bound_address: Option<IpAddr>,
    /// How often to repeat an announcement that was acknowledged.
    pub heartbeat: Duration,
    /// How long a registry may ignore the extended dialect before it is spoken to in the plain
    /// one, or `None` for never.
    pub fallback_after: Option<Duration>,
    /// Datagrams to all registries together.
    pub pace: Rate,
    /// Games that are over these limits are refused without asking a registry.
    pub fields: FieldLimits,
    /// The most introductions under way at once. One address has a share of them, and at least 64.
    pub max_visitors: usize,
}

impl HostConfig {
    /// Whether an announcement can come to `registry` from the [bound address](Self::bound_address).
    ///
    /// ```
    /// use oudler_proto::ogc::HostConfig;
    ///
    /// let reaches = |bound: &str, registry: &str| {
    ///     let config = HostConfig { bound_address: bound.parse().ok(), ..Default::default() };
    ///     config.reaches(registry.parse().unwrap())
    /// };
    /// assert!(reaches("127.0.0.1", "127.0.0.2") && !reaches("127.0.0.1", "192.0.2.1"));
    /// assert!(reaches("0.0.0.0", "192.0.2.1") && !reaches("0.0.0.0", "2001:db8::1"));
    /// assert!(reaches("::", "192.0.2.1") && !reaches("2001:db8::2", "192.0.2.1"));
    /// ```
    pub fn reaches(&self, registry: IpAddr) -> bool {
        directory::reaches(self.bound_address, registry)
    }
}

impl Default for HostConfig {
    fn default() -> Self {
        HostConfig {
            registries: Vec::new(),
            names: Vec::new(),
            bound_address: None,
            heartbeat: Duration::from_secs(30),
            fallback_after: Some(Duration::from_secs(1)),
            pace: Rate::new(64, 4_000),
            fields: FieldLimits::default(),
            max_visitors: 1024,
        }
    }
}

/// The settings of a [`Browser`](crate::ogc::Browser).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BrowserConfig {
    /// Whom to ask. Where two list one game, the earlier is believed.
    pub registries: Vec<SocketAddr>,
    /// More registries, by name, which are believed after those. Each is looked up every 30
    /// seconds, and read at the first of its addresses that answers. One that spells an IP address
    /// needs no lookup.
    pub names: Vec<HostName>,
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
            names: Vec::new(),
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
