//! Host names, and the lookups that a loop has been asked to make.

use alloc::collections::{BTreeMap, VecDeque};
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;
use core::net::SocketAddr;
use core::time::Duration;

use super::{ConnId, Printable, Service, Time, canonical};

/// Long enough for a system resolver to give up on two servers and hear from a third.
const TIMEOUT: Duration = Duration::from_secs(30);
const MAX_ADDRESSES: usize = 16;
const MAX_REMEMBERED: usize = 64;

/// A server by its name and port, for the loop to look up.
///
/// ```
/// use oudler_proto::engine::HostName;
///
/// assert_eq!(HostName::new(" Club.Example ", 4241).to_string(), "club.example:4241");
/// ```
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct HostName {
    host: String,
    port: u16,
}

impl HostName {
    /// Letter case and the spaces around `host` do not count.
    pub fn new(host: &str, port: u16) -> HostName {
        HostName { host: host.trim().to_ascii_lowercase(), port }
    }

    /// The name alone.
    pub fn host(&self) -> &str {
        &self.host
    }

    /// The port.
    pub fn port(&self) -> u16 {
        self.port
    }
}

impl fmt::Display for HostName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", Printable(&self.host), self.port)
    }
}

/// Who wants a lookup's answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Asker {
    Machine(Service),
    Dial(ConnId),
}

/// Keeps one lookup under way for each name, however many ask for it.
#[derive(Debug, Default)]
pub(super) struct Lookups {
    askers: BTreeMap<HostName, Vec<Asker>>,
    /// Those that the loop has yet to be asked for.
    unsent: Vec<HostName>,
    /// The others, by when they time out.
    sent: VecDeque<(Time, HostName)>,
    /// The latest good answers, oldest first.
    remembered: VecDeque<(HostName, Vec<SocketAddr>)>,
}

impl Lookups {
    pub fn ask(&mut self, name: &HostName, asker: Asker) {
        let askers = self.askers.entry(name.clone()).or_default();
        if askers.is_empty() {
            self.unsent.push(name.clone());
        }
        if !askers.contains(&asker) {
            askers.push(asker);
        }
    }

    pub fn has_unsent(&self) -> bool {
        !self.unsent.is_empty()
    }

    /// Starts each new lookup. One that `start` refuses has timed out already.
    pub fn send(&mut self, now: Time, mut start: impl FnMut(&HostName) -> bool) {
        for name in self.unsent.drain(..) {
            if start(&name) {
                self.sent.push_back((now + TIMEOUT, name));
            } else {
                self.sent.push_front((Time::ZERO, name));
            }
        }
    }

    pub fn deadline(&self) -> Option<Time> {
        self.sent.front().map(|&(at, _)| at)
    }

    pub fn pop_overdue(&mut self, now: Time) -> Option<HostName> {
        self.sent.pop_front_if(|(at, _)| *at <= now).map(|(_, name)| name)
    }

    /// Ends a lookup. Returns who asked, and the addresses in the order in which to try them.
    pub fn finish(
        &mut self,
        name: &HostName,
        found: &[SocketAddr],
    ) -> (Vec<Asker>, Vec<SocketAddr>) {
        self.unsent.retain(|other| other != name);
        self.sent.retain(|(_, other)| other != name);
        let addrs = alternate_families(found);
        if !addrs.is_empty() {
            self.remembered.retain(|(other, _)| other != name);
            if self.remembered.len() == MAX_REMEMBERED {
                self.remembered.pop_front();
            }
            self.remembered.push_back((name.clone(), addrs.clone()));
        }
        (self.askers.remove(name).unwrap_or_default(), addrs)
    }

    /// The latest good answer, by which a server is reached while its name service is down.
    pub fn last_known(&self, name: &HostName) -> &[SocketAddr] {
        self.remembered.iter().find(|(other, _)| other == name).map_or(&[], |(_, addrs)| addrs)
    }
}

/// So that a family that does not work costs one try. IPv4 leads, as a server binds it by default.
fn alternate_families(found: &[SocketAddr]) -> Vec<SocketAddr> {
    let mut ranked: Vec<(usize, SocketAddr)> = Vec::new();
    for addr in found.iter().copied().map(canonical) {
        if ranked.iter().all(|&(_, other)| other != addr) {
            let rank = ranked.iter().filter(|(_, other)| other.is_ipv4() == addr.is_ipv4()).count();
            ranked.push((rank, addr));
        }
    }
    ranked.sort_by_key(|&(rank, addr)| (rank, addr.is_ipv6()));
    ranked.into_iter().take(MAX_ADDRESSES).map(|(_, addr)| addr).collect()
}
