//! What the engine promises any machine.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};

use oudler_proto::engine::{ConnId, Input, Printable, Service, Time};

use crate::sim::client::Out;

#[derive(Default)]
pub struct Contract {
    now: Time,
    open: BTreeSet<(Service, ConnId)>,
}

impl Contract {
    pub fn connections(&self) -> usize {
        self.open.len()
    }

    /// Checks an input, logs it, and adds it to the run's digest.
    pub fn observe(
        &mut self,
        now: Time,
        input: Input<'_>,
        out: &Out<'_>,
        digest: &mut impl Hasher,
    ) {
        assert!(now >= self.now, "time ran backwards");
        self.now = now;
        let (service, at) = (out.service(), now - Time::ZERO);
        let in_turn = match input {
            Input::Opened { conn, .. } => self.open.insert((service, conn)),
            Input::Closed { conn, .. } => self.open.remove(&(service, conn)),
            Input::Message { conn, .. } | Input::Drained { conn } => {
                self.open.contains(&(service, conn))
            }
            _ => true,
        };
        assert!(in_turn, "{service:?} got {input:?} out of turn");

        now.hash(digest);
        match input {
            Input::Datagram { from, payload } => {
                digest.write(payload);
                log::trace!("{at:?}: server hears {}: {}", from.remote, payload.escape_ascii());
            }
            Input::Message { conn, payload } => {
                digest.write(payload);
                log::trace!("{at:?}: server hears {conn:?}: {}", Printable(payload));
            }
            Input::Timer => {}
            _ => log::trace!("{at:?}: server, {service:?}: {input:?}"),
        }
    }
}
