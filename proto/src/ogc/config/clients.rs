//! The clients' settings.

use alloc::vec::Vec;
use core::net::SocketAddr;
use core::time::Duration;

use super::FieldLimits;
use crate::engine::Rate;
use crate::ogc::Filter;

/// The settings of a [`Host`](crate::ogc::Host).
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

/// The settings of a [`Browser`](crate::ogc::Browser).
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
