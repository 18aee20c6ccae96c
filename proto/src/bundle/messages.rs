//! What passes between the bundle and the application.

use core::fmt;
use core::time::Duration;

use crate::engine::Service;
use crate::feed::demo::Tag;
use crate::ogc::{self, Game, RegistryCommand};
use crate::{feed, tarot, web};

/// What the application asks of a [`Bundle`](super::Bundle). One for a missing part is dropped.
pub enum Command {
    /// Lists a game server from now on. The bundle fills in its player counts.
    Advertise {
        /// [`TAROT`](super::TAROT) or [`FEED`](super::FEED).
        service: Service,
        /// The port that it listens on.
        port: u16,
        /// The rest of its listing.
        game: Game,
    },
    /// For the registry.
    Registry(RegistryCommand),
    /// For the tarot server.
    Tarot(tarot::ServerCommand),
    /// For the feed.
    Feed(feed::ServerCommand<Tag>),
    /// For the web port.
    Web(web::Answer),
    /// For the monitor.
    Monitor(web::Answer),
    /// The time since the Unix epoch, with which the web port and the monitor date their answers.
    WallClock(Duration),
}

impl fmt::Debug for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Command::Advertise { service, port, .. } => write!(f, "Advertise({service:?}, {port})"),
            Command::Registry(command) => command.fmt(f),
            Command::Tarot(command) => command.fmt(f),
            Command::Feed(_) => f.write_str("Feed(..)"),
            Command::Web(answer) | Command::Monitor(answer) => answer.fmt(f),
            Command::WallClock(wall) => write!(f, "WallClock({wall:?})"),
        }
    }
}

/// What a [`Bundle`](super::Bundle) tells the application.
#[derive(Debug)]
#[allow(clippy::large_enum_variant, reason = "a box would allocate for each event")]
pub enum Event {
    /// From the registry.
    Registry(ogc::RegistryEvent),
    /// From the announcer. Its keys are the services' numbers.
    Announcer(ogc::HostEvent),
    /// From the tarot server.
    Tarot(tarot::ServerEvent),
    /// From the feed.
    Feed(feed::ServerEvent),
    /// From the web port.
    Web(web::Query),
    /// From the monitor.
    Monitor(web::Query),
    /// Asks for another [`Command::WallClock`], as the clock may have been set since the last. It
    /// comes only after a first one, while HTTP is being served, and at most once a second.
    ReadWallClock,
}
