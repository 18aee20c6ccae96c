//! What tells one table from every other.

use crate::tarot::wire::{Name, Token};

/// The bits of a token that follow a namesake's number.
const SECRET_BITS: u32 = 96;

/// A table that waits does not keep others from its id, so several can have the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(in crate::tarot) struct TableKey {
    /// [Folded](Name::folded).
    pub id: Name,
    /// 0 for a table that opened under a free id, and otherwise one more than the last before it.
    pub namesake: u32,
}

impl TableKey {
    pub fn new(id: Name, namesake: u32) -> TableKey {
        TableKey { id: id.folded(), namesake }
    }

    /// The tables that a ticket can be for, in the order to try them.
    pub fn candidates(id: Name, token: Token) -> [TableKey; 2] {
        [(token.0 >> SECRET_BITS) as u32, 0].map(|namesake| TableKey::new(id, namesake))
    }

    /// A namesake's tokens start with its number, so that a ticket finds it with no search.
    pub fn token(self, random: u128) -> Token {
        Token(match u128::from(self.namesake) {
            0 => random,
            number => (number << SECRET_BITS) | (random % (1 << SECRET_BITS)),
        })
    }
}
