//! What all the players of a run share: its dice, its phase and its reference models.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::hash::DefaultHasher;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::ops::RangeInclusive;
use std::rc::Rc;
use std::time::Duration;

use oudler_proto::engine::{Endpoint, Framing, Payload, Random, Seed};
use oudler_proto::web;
use rand::RngExt;

use super::plan::Plan;
use super::server::Disk;
use super::{feed, ogc, tarot};

pub const SERVER: IpAddr = IpAddr::V4(Ipv4Addr::new(192, 0, 2, 1));

pub type Shared = Rc<RefCell<Stage>>;

/// How far a run has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// Faults are injected, and the clients do as they please.
    Storm,
    /// The faults and the vandals are gone, and the clients go on.
    Calm,
    /// The clients start nothing new, and must all come to agree with the server.
    Rest,
}

pub struct Stage {
    pub plan: Plan,
    pub dice: Dice,
    pub phase: Phase,
    /// Whether the server has had a bad disk, which voids its promises about saving.
    pub excused: bool,
    pub disk: Disk,
    pub registry: ogc::Model,
    pub ledger: tarot::Ledger,
    pub archive: feed::Archive,
    pub digest: DefaultHasher,
    pub counts: Counts,
}

impl Stage {
    pub fn new(plan: Plan, dice: Dice) -> Shared {
        Rc::new(RefCell::new(Stage {
            dice,
            phase: Phase::Storm,
            excused: false,
            disk: Disk::default(),
            registry: ogc::Model::new(plan.registry.clone()),
            ledger: tarot::Ledger::default(),
            archive: feed::Archive::default(),
            digest: DefaultHasher::new(),
            counts: Counts::default(),
            plan,
        }))
    }

    /// Whether all that the server promises about saving must hold.
    pub fn is_durable(&self) -> bool {
        self.plan.has_store && !self.excused
    }
}

#[derive(Default)]
pub struct Counts(pub BTreeMap<&'static str, u64>);

impl Counts {
    pub fn add(&mut self, what: &'static str) {
        *self.0.entry(what).or_default() += 1;
    }
}

/// All of a run's randomness.
pub struct Dice(pub Random);

impl Dice {
    pub fn one_in(&mut self, count: u32) -> bool {
        self.0.random_ratio(1, count)
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.0.random_range(..limit)
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// A span that is as likely to be of one order of magnitude as of another.
    pub fn millis(&mut self, range: RangeInclusive<u64>) -> Duration {
        let (least, most) = range.into_inner();
        let doublings = self.0.random_range(0..=(most / least.max(1)).ilog2());
        let micros = least * 1000..=(most >> doublings) * 1000;
        Duration::from_micros(self.0.random_range(micros))
    }

    pub fn seed(&mut self) -> Seed {
        Seed::new(self.0.random())
    }

    /// One of the two ways to a game server: its own port, or the web port.
    pub fn endpoint(&mut self, port: u16, framing: Framing, path: &str) -> Endpoint {
        if !self.one_in(3) {
            return Endpoint::tcp(SocketAddr::new(SERVER, port), framing);
        }
        let payload = if framing == Framing::Lines { Payload::Text } else { Payload::Binary };
        let (addr, url) = (SocketAddr::new(SERVER, web::PORT), format!("ws://server{path}"));
        Endpoint::websocket(addr, &url, payload, self.seed()).expect("the URL is well formed")
    }
}
