//! Looking names up, on threads of their own, as the system's resolver blocks.

use std::collections::BTreeSet;
use std::net::{SocketAddr, ToSocketAddrs};
use std::task::Waker;
use std::{io, thread};

use oudler_proto::engine::HostName;

use crate::handle::Mailbox;

/// Each has a thread, so that one which hangs holds up no other.
const MAX_LOOKUPS: usize = 64;

pub(super) struct Resolver {
    under_way: BTreeSet<HostName>,
    answers: Mailbox<(HostName, Vec<SocketAddr>)>,
}

impl Resolver {
    pub fn new() -> Resolver {
        Resolver { under_way: BTreeSet::new(), answers: Mailbox::new() }
    }

    pub fn start(&mut self, name: &HostName) -> io::Result<()> {
        if self.under_way.contains(name) {
            return Ok(());
        }
        if self.under_way.len() >= MAX_LOOKUPS {
            return Err(io::Error::other("too many lookups are under way"));
        }
        let (asked, answers) = (name.clone(), self.answers.handle());
        thread::Builder::new().name("lookup".into()).spawn(move || {
            let found = (asked.host(), asked.port()).to_socket_addrs();
            let found = found.inspect_err(|error| log::debug!("cannot look up {asked}: {error}"));
            answers.answer((asked, found.into_iter().flatten().collect()));
        })?;
        self.under_way.insert(name.clone());
        Ok(())
    }

    /// Passes on the answers that have come, and returns whether there were any. The next one wakes
    /// `waker`.
    pub fn collect(
        &mut self,
        waker: &Waker,
        mut take: impl FnMut(&HostName, &[SocketAddr]),
    ) -> bool {
        let before = self.under_way.len();
        if before > 0 {
            self.answers.collect(waker, |(name, found)| {
                self.under_way.remove(&name);
                take(&name, &found);
            });
        }
        self.under_way.len() < before
    }
}
