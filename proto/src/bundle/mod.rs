//! All the servers as one machine: what `oudler serve` runs.
//!
//! Each part hears one [`Service`], so bind or listen under the constants here. The parts know
//! nothing of each other; the bundle lists the game servers in the registry, and in others through
//! its announcer, with live player counts.
//!
//! ```
//! use oudler_proto::bundle::{self, Bundle, Command, Parts};
//! use oudler_proto::engine::{Engine, Seed, Time};
//! use oudler_proto::ogc::{Game, Registry};
//! use oudler_proto::tarot;
//!
//! let mut engine = Engine::new(Bundle::new(Parts {
//!     registry: Some(Registry::new(Default::default(), Seed::from_number(1))),
//!     tarot: Some(tarot::Server::new(Default::default(), Seed::from_number(2))),
//!     ..Parts::default()
//! }));
//! let game = Game::new("oudler-tarot");
//! engine.command(Time::ZERO, Command::Advertise { service: bundle::TAROT, port: 4241, game });
//! assert_eq!(engine.machine().registry().unwrap().stats().games, 1);
//! ```

mod adverts;
mod messages;

use core::time::Duration;

use self::adverts::Adverts;
pub use self::messages::{Command, Event};
use crate::engine::{Child, Input, Machine, Outbox, Service, Time};
use crate::feed::demo::Tag;
use crate::ogc::{self, HostCommand, RegistryCommand};
use crate::{feed, tarot, web};

/// The registry's datagram socket.
pub const OGC: Service = Service(1);
/// The tarot server's listener.
pub const TAROT: Service = Service(2);
/// The feed's listener.
pub const FEED: Service = Service(3);
/// The web port's listener.
pub const WEB: Service = Service(4);
/// The announcer's datagram socket. It needs no binding.
pub const ANNOUNCER: Service = Service(5);
/// The listener for the operator's own HTTP requests.
pub const MONITOR: Service = Service(6);

const WALL_CLOCK_LIFE: Duration = Duration::from_secs(1);

/// The machines of a [`Bundle`]. Any may be missing.
#[derive(Default)]
pub struct Parts {
    /// Serves [`OGC`].
    pub registry: Option<ogc::Registry>,
    /// Lists the game servers in other registries.
    pub announcer: Option<ogc::Host>,
    /// Serves [`TAROT`].
    pub tarot: Option<tarot::Server>,
    /// Serves [`FEED`].
    pub feed: Option<feed::Server<Tag>>,
    /// Serves [`WEB`], and may upgrade to [`TAROT`] and [`FEED`].
    pub web: Option<web::Server>,
    /// Serves [`MONITOR`].
    pub monitor: Option<web::Server>,
}

/// One machine made of the others.
pub struct Bundle {
    registry: Option<Child<ogc::Registry>>,
    announcer: Option<Child<ogc::Host>>,
    tarot: Option<Child<tarot::Server>>,
    feed: Option<Child<feed::Server<Tag>>>,
    web: Option<Child<web::Server>>,
    monitor: Option<Child<web::Server>>,
    adverts: Adverts,
    /// When the last reading of the wall clock becomes too old. None while one is awaited.
    wall_clock_expiry: Option<Time>,
}

type Out<'a> = Outbox<'a, Event>;

impl Bundle {
    /// Joins the parts.
    pub fn new(Parts { registry, announcer, tarot, feed, web, monitor }: Parts) -> Bundle {
        Bundle {
            registry: registry.map(|machine| Child::serving(OGC, machine)),
            announcer: announcer.map(|machine| Child::serving(ANNOUNCER, machine)),
            tarot: tarot.map(|machine| Child::serving(TAROT, machine)),
            feed: feed.map(|machine| Child::serving(FEED, machine)),
            web: web.map(|machine| Child::serving(WEB, machine)),
            monitor: monitor.map(|machine| Child::serving(MONITOR, machine)),
            adverts: Adverts::default(),
            wall_clock_expiry: None,
        }
    }

    /// The registry, if there is one.
    pub fn registry(&self) -> Option<&ogc::Registry> {
        self.registry.as_ref().map(Child::machine)
    }

    /// The tarot server, if there is one.
    pub fn tarot(&self) -> Option<&tarot::Server> {
        self.tarot.as_ref().map(Child::machine)
    }

    /// The feed's server, if there is one.
    pub fn feed(&self) -> Option<&feed::Server<Tag>> {
        self.feed.as_ref().map(Child::machine)
    }

    /// The web port's server, if there is one.
    pub fn web(&self) -> Option<&web::Server> {
        self.web.as_ref().map(Child::machine)
    }

    fn route(&mut self, service: Service, now: Time, input: Input<'_>, out: &mut Out<'_>) {
        match service {
            OGC => pass(&mut self.registry, now, input, out, Event::Registry),
            ANNOUNCER => pass(&mut self.announcer, now, input, out, Event::Announcer),
            TAROT => pass(&mut self.tarot, now, input, out, Event::Tarot),
            FEED => pass(&mut self.feed, now, input, out, Event::Feed),
            WEB => pass(&mut self.web, now, input, out, Event::Web),
            MONITOR => pass(&mut self.monitor, now, input, out, Event::Monitor),
            _ => {}
        }
    }

    fn set_wall_clock(&mut self, now: Time, wall: Duration, out: &mut Out<'_>) {
        self.wall_clock_expiry = Some(now + WALL_CLOCK_LIFE);
        for part in [&mut self.web, &mut self.monitor].into_iter().flatten() {
            part.with(out, |server, _| server.set_wall_clock(now, wall));
        }
    }

    /// Does `act`, and has the listings follow if that changes how many play.
    fn counting_players(&mut self, now: Time, act: impl FnOnce(&mut Bundle)) {
        let players = |it: &Bundle| {
            (
                it.tarot().map_or(0, tarot::Server::players),
                it.feed().map_or(0, feed::Server::players),
            )
        };
        let before = players(self);
        act(self);
        if players(self) != before {
            self.adverts.recount_soon(now);
        }
    }

    fn advertise(&mut self, now: Time, out: &mut Out<'_>) {
        let tarot = self.tarot().map(|tarot| (tarot.players(), tarot.max_players()));
        let feed = self.feed().map(|feed| (feed.players(), feed.max_players()));
        let attendance = |service| if service == TAROT { tarot } else { feed };
        for (key, port, game) in self.adverts.outdated(attendance) {
            let list = RegistryCommand::List { key, port, game: game.clone() };
            order(&mut self.registry, now, list, out, Event::Registry);
            let announce = HostCommand::Announce { key, port: Some(port), game: game.clone() };
            order(&mut self.announcer, now, announce, out, Event::Announcer);
        }
    }
}

impl Machine for Bundle {
    type Command = Command;
    type Event = Event;

    fn handle(&mut self, now: Time, input: Input<'_>, out: &mut Out<'_>) {
        if matches!(out.service(), WEB | MONITOR)
            && self.wall_clock_expiry.take_if(|expiry| *expiry <= now).is_some()
        {
            out.emit(Event::ReadWallClock);
        }
        self.counting_players(now, |bundle| match input {
            Input::Timer | Input::Stop => {
                for service in [OGC, ANNOUNCER, TAROT, FEED, WEB, MONITOR] {
                    bundle.route(service, now, input, out);
                }
            }
            _ => bundle.route(out.service(), now, input, out),
        });
        if matches!(input, Input::Timer) && self.adverts.is_due(now) {
            self.advertise(now, out);
        }
    }

    fn command(&mut self, now: Time, command: Command, out: &mut Out<'_>) {
        self.counting_players(now, |bundle| match command {
            Command::Advertise { service, port, game } => {
                bundle.adverts.set(service, port, game);
                bundle.advertise(now, out);
            }
            Command::Registry(it) => order(&mut bundle.registry, now, it, out, Event::Registry),
            Command::Tarot(it) => order(&mut bundle.tarot, now, it, out, Event::Tarot),
            Command::Feed(it) => order(&mut bundle.feed, now, it, out, Event::Feed),
            Command::Web(it) => order(&mut bundle.web, now, it, out, Event::Web),
            Command::Monitor(it) => order(&mut bundle.monitor, now, it, out, Event::Monitor),
            Command::WallClock(wall) => bundle.set_wall_clock(now, wall, out),
        });
    }

    fn deadline(&self) -> Option<Time> {
        Time::earliest([
            self.registry.as_ref().and_then(Child::deadline),
            self.announcer.as_ref().and_then(Child::deadline),
            self.tarot.as_ref().and_then(Child::deadline),
            self.feed.as_ref().and_then(Child::deadline),
            self.web.as_ref().and_then(Child::deadline),
            self.monitor.as_ref().and_then(Child::deadline),
            self.adverts.deadline(),
        ])
    }

    fn clock(&self) -> Time {
        let clocks = [
            self.registry.as_ref().map(Child::clock),
            self.announcer.as_ref().map(Child::clock),
            self.tarot.as_ref().map(Child::clock),
            self.feed.as_ref().map(Child::clock),
            self.web.as_ref().map(Child::clock),
            self.monitor.as_ref().map(Child::clock),
        ];
        clocks.into_iter().flatten().max().unwrap_or_default()
    }
}

fn pass<M: Machine>(
    part: &mut Option<Child<M>>,
    now: Time,
    input: Input<'_>,
    out: &mut Out<'_>,
    wrap: impl Fn(M::Event) -> Event,
) {
    if let Some(part) = part {
        part.handle(now, input, out).for_each(|event| out.emit(wrap(event)));
    }
}

fn order<M: Machine>(
    part: &mut Option<Child<M>>,
    now: Time,
    command: M::Command,
    out: &mut Out<'_>,
    wrap: impl Fn(M::Event) -> Event,
) {
    if let Some(part) = part {
        part.command(now, command, out).for_each(|event| out.emit(wrap(event)));
    }
}
