//! A virtual network of machines that can be tampered with, and a store that can be damaged.

use std::net::IpAddr;
use std::time::Duration;

use arbitrary::Arbitrary;
use oudler_proto::engine::{Encode, Engine, Machine, Receipt, Restore, Save, Stored, Time};
use oudler_proto::sim::{Faults, Host, World};

use crate::{Edit, Tampered};

const EPOCH: Duration = Duration::from_secs(1_800_000_000);

/// What can befall a host, which is named by its number, wrapping around.
#[derive(Arbitrary, Debug)]
pub enum Fault {
    /// It gets an earlier message again, changed.
    Forge(u8, u8, Edit),
    /// After so many messages, it gets one changed.
    Ambush(u8, u8, Edit),
    /// Its streams are reset.
    Reset(u8),
    /// It stops reading, or starts again.
    Reading(u8, bool),
    /// It is plugged in, or out.
    Reachable(u8, bool),
    /// Its clock jumps by so many seconds.
    Jump(u8, u16),
}

/// The hosts of one run.
pub struct Rig {
    /// Their network.
    pub world: World,
    words: &'static [&'static [u8]],
    check: fn(&[u8]),
    hosts: Vec<Injector>,
}

/// Applies a fault to one host, whatever its type of machine.
type Injector = Box<dyn Fn(&mut World, Fault)>;

impl Rig {
    /// A rig that forges messages out of `words`, and shows `check` each one, true or forged.
    pub fn new(words: &'static [&'static [u8]], check: fn(&[u8])) -> Rig {
        let mut world = World::new(0);
        world.set_faults(Faults { window: 4096, ..Faults::default() });
        Rig { world, words, check, hosts: Vec::new() }
    }

    /// Starts a machine.
    pub fn add<M: Machine + 'static>(&mut self, ip: impl Into<IpAddr>, it: M) -> Host<Tampered<M>> {
        let host = self.world.add(ip.into(), self.engine(it));
        self.hosts.push(Box::new(move |world, fault| match fault {
            Fault::Forge(_, age, edit) => {
                world.with(host, |machine, now, out| machine.forge(now, age, &edit, out));
            }
            Fault::Ambush(_, skip, edit) => world.with(host, |it, _, _| it.ambush(skip, edit)),
            Fault::Reset(_) => world.reset_connections(host),
            Fault::Reading(_, reading) => world.set_reading(host, reading),
            Fault::Reachable(_, reachable) => world.set_reachable(host, reachable),
            Fault::Jump(_, seconds) => {
                world.set_clock(host, world.clock(host) + Duration::from_secs(seconds.into()));
            }
        }));
        host
    }

    /// Crashes a host, and starts another machine in its place.
    pub fn restart<M: Machine + 'static>(&mut self, host: Host<Tampered<M>>, machine: M) {
        self.world.restart(host, self.engine(machine));
        self.world.set_clock(host, Time::ZERO);
    }

    /// Injects a fault.
    pub fn inject(&mut self, fault: Fault) {
        let (Fault::Forge(host, ..)
        | Fault::Ambush(host, ..)
        | Fault::Reset(host)
        | Fault::Reading(host, _)
        | Fault::Reachable(host, _)
        | Fault::Jump(host, _)) = fault;
        self.hosts[usize::from(host) % self.hosts.len()](&mut self.world, fault);
    }

    /// Lets up to four seconds go by, mostly far less.
    pub fn wait(&mut self, span: u8) {
        self.world.run_for(Duration::from_micros(u64::from(span).pow(3) / 4));
    }

    fn engine<M: Machine>(&self, machine: M) -> Engine<Tampered<M>> {
        Engine::new(Tampered::new(machine, self.words, self.check))
    }
}

/// What a server has saved.
#[derive(Default)]
pub struct Store(Stored);

impl Store {
    /// Stores a save.
    pub fn save(&mut self, save: &Save) -> Receipt {
        self.0.apply(save);
        save.saved(EPOCH)
    }

    /// A machine from `new`, restored. With `damage`, the key or the value of one record is edited
    /// first, unless the machine refuses the result.
    ///
    /// # Panics
    ///
    /// If it refuses what was saved.
    pub fn restore<M: Restore>(
        &mut self,
        new: impl Fn() -> M,
        damage: Option<(u8, Edit)>,
        words: &[&[u8]],
    ) -> M {
        let restored = |stored: &Stored| {
            let mut machine = new();
            machine.restore(Time::ZERO, EPOCH, stored).map(|()| machine)
        };
        let machine = restored(&self.0).expect("a machine reads what it saved");
        let Some((number, edit)) = damage else { return machine };
        let mut damaged = self.0.clone();
        let index = usize::from(number / 2) % damaged.records.len().max(1);
        let key = damaged.records.keys().nth(index).cloned().unwrap_or_default();
        let value = damaged.records.remove(&key).unwrap_or_default();
        match number % 2 {
            0 => damaged.records.insert(key, edit.apply(&value, words)),
            _ => damaged.records.insert(edit.apply(&key, words), value),
        };
        restored(&damaged).inspect(|_| self.0 = damaged).unwrap_or(machine)
    }
}

/// A message's bytes.
pub fn encoded(message: impl Encode) -> Vec<u8> {
    let mut bytes = Vec::new();
    message.encode(&mut bytes);
    bytes
}
