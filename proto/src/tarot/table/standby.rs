//! Those whose reservation ran out before the game.

use alloc::vec::Vec;

use crate::tarot::wire::{Name, Token};

/// They keep nobody from a seat, and their tickets are good for as long as one is left for each.
/// The longest absent comes first.
#[derive(Debug, Default)]
pub(super) struct Standby(Vec<(Name, Token)>);

impl Standby {
    pub fn push(&mut self, nick: Name, token: Token) {
        self.0.push((nick, token));
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Name, Token)> {
        self.0.iter().copied()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn nick_of(&self, token: Token) -> Option<Name> {
        self.iter().find(|&(_, held)| held == token).map(|(nick, _)| nick)
    }

    pub fn remove(&mut self, token: Token) {
        self.0.retain(|&(_, held)| held != token);
    }

    /// Gives way to a newcomer who leaves so many seats free. Returns who has lost their ticket.
    pub fn give_way(&mut self, newcomer: &Name, free_seats: usize) -> Option<Name> {
        let same_nick = self.0.iter().position(|(nick, _)| nick.matches(newcomer));
        let loser = same_nick.or((self.0.len() > free_seats).then_some(0))?;
        Some(self.0.remove(loser).0)
    }
}
