//! What an operator watches.

use super::Registry;
use crate::ogc::Origin;

/// A registry's gauges, then its counters, which only rise.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// The games that are listed.
    pub games: usize,
    /// Those of them that came in the plain dialect.
    pub plain_games: usize,
    /// The plain browsers that are subscribed.
    pub subscribers: usize,
    /// The proven browsers that are following.
    pub followers: usize,
    /// Whether saves fail or are long overdue.
    pub saving_fails: bool,
    /// The changes to the list so far. While this stands still, so does the list.
    pub changes: u64,
    /// The games so far that left because their host fell silent.
    pub expired: u64,
    /// The datagrams so far.
    pub received: u64,
    /// The bytes of lists and pushes so far, without IP and UDP headers.
    pub bytes_sent: u64,
    /// The introductions so far.
    pub introductions: u64,
    /// The datagrams so far that were malformed or refused.
    pub refused: u64,
    /// The requests so far that came without proof of address.
    pub challenged: u64,
}

impl Registry {
    /// Its counts, at a cost that does not grow with them.
    pub fn stats(&self) -> Stats {
        Stats {
            games: self.games.store.len(),
            plain_games: self.games.count(Origin::Plain),
            bytes_sent: self.subscribers.bytes_sent + self.followers.press.bytes_sent,
            subscribers: self.subscribers.audience.len(),
            followers: self.followers.audience.len(),
            saving_fails: self.games.unsaved.saver.is_failing(),
            changes: self.games.store.head,
            ..self.stats
        }
    }
}
