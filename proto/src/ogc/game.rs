//! What is known of a game. Text is bytes, as old clients send Latin-1: show it through
//! [`Printable`](crate::engine::Printable).

use alloc::borrow::ToOwned;
use alloc::vec::Vec;
use core::hash::Hasher;
use core::net::IpAddr;

use serde::{Deserialize, Serialize};

use super::Family;

const STATUS_CHARACTERS: usize = 6;

/// What a host says of its game, in owned or borrowed bytes.
///
/// ```
/// use oudler_proto::ogc::Game;
///
/// let game = Game { players: 1, max_players: 2, ..Game::new("Chess") }.with_tag("clock", "5+3");
/// assert_eq!(game.tags().collect::<Vec<_>>(), [(&b"clock"[..], &b"5+3"[..])]);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Game<B = Vec<u8>> {
    /// Which game this is, such as `BomberClone`. Browsers ask by it.
    pub game: B,
    /// Its version.
    pub version: B,
    /// The title of this match or server.
    pub name: B,
    /// How to connect, by convention `TCP4`, `TCP6`, `UDP4` or `UDP6`. Announce `TCP` or `UDP`
    /// alone, and it gets the digit of the address that the game is listed at.
    pub net_type: B,
    /// The players who are there.
    pub players: u16,
    /// The players there is room for, or 0 for no limit.
    pub max_players: u16,
    /// A word of which six characters are kept.
    pub status: B,
    /// Anything else, for the game's own use.
    pub data: Option<B>,
    /// Pairs `key=value`, separated by tabs. The plain dialect does not carry them.
    pub tags: B,
}

impl Game {
    /// A game of which only the kind is known.
    pub fn new(game: impl Into<Vec<u8>>) -> Game {
        Game { game: game.into(), ..Game::default() }
    }

    /// Adds a tag.
    #[must_use]
    pub fn with_tag(mut self, key: impl AsRef<[u8]>, value: impl AsRef<[u8]>) -> Game {
        push_tag(&mut self.tags, key.as_ref(), value.as_ref());
        self
    }

    /// Becomes `other`, reusing its own memory.
    pub(super) fn copy_from(&mut self, other: &Game<&[u8]>) {
        other.game.clone_into(&mut self.game);
        other.version.clone_into(&mut self.version);
        other.name.clone_into(&mut self.name);
        other.net_type.clone_into(&mut self.net_type);
        other.status.clone_into(&mut self.status);
        other.tags.clone_into(&mut self.tags);
        match other.data {
            Some(data) => data.clone_into(self.data.get_or_insert_default()),
            None => self.data = None,
        }
        (self.players, self.max_players) = (other.players, other.max_players);
    }

    /// Becomes `other` as a registry lists it, reusing its own memory.
    pub(super) fn clean_from(&mut self, other: &Game<&[u8]>) {
        let copy = |to: &mut Vec<u8>, from: &[u8]| {
            to.clear();
            to.extend(clean(from));
        };
        copy(&mut self.game, other.game);
        copy(&mut self.version, other.version);
        copy(&mut self.name, other.name);
        copy(&mut self.net_type, other.net_type);
        copy(&mut self.status, short_status(other.status));
        copy(self.data.get_or_insert_default(), other.data.unwrap_or_default());
        self.tags.clear();
        other.tags().for_each(|(key, value)| push_tag(&mut self.tags, key, value));
        (self.players, self.max_players) = (other.players, other.max_players);
    }
}

impl Game<&[u8]> {
    /// The game as it is listed at `host`: a net type that names no family gets that one's.
    pub(super) fn at(&self, host: Option<IpAddr>) -> Self {
        let net_type: &[u8] = match (self.net_type, host.map(|ip| ip.to_canonical().is_ipv4())) {
            (b"TCP", Some(true)) => b"TCP4",
            (b"TCP", Some(false)) => b"TCP6",
            (b"UDP", Some(true)) => b"UDP4",
            (b"UDP", Some(false)) => b"UDP6",
            (other, _) => other,
        };
        Game { net_type, ..*self }
    }
}

impl<B: AsRef<[u8]>> Game<B> {
    /// The family that its net type names.
    pub(super) fn family(&self) -> Option<Family> {
        match self.net_type.as_ref() {
            [.., b'4'] => Some(Family::V4),
            [.., b'6'] => Some(Family::V6),
            _ => None,
        }
    }

    /// Its tags, as keys and values.
    pub fn tags(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        split_tags(self.tags.as_ref()).map(|(key, value)| (key, value.unwrap_or_default()))
    }

    /// Whether it has no room for another player.
    pub fn is_full(&self) -> bool {
        self.max_players > 0 && self.players >= self.max_players
    }

    /// A view of it.
    pub fn borrowed(&self) -> Game<&[u8]> {
        self.map(B::as_ref)
    }

    /// A copy that owns its bytes.
    pub fn owned(&self) -> Game {
        self.map(|bytes| bytes.as_ref().to_vec())
    }

    pub(super) fn map<'a, C>(&'a self, convert: impl Fn(&'a B) -> C) -> Game<C> {
        Game {
            game: convert(&self.game),
            version: convert(&self.version),
            name: convert(&self.name),
            net_type: convert(&self.net_type),
            players: self.players,
            max_players: self.max_players,
            status: convert(&self.status),
            data: self.data.as_ref().map(&convert),
            tags: convert(&self.tags),
        }
    }
}

/// A field's bytes, with `?` for each control byte.
pub(super) fn clean(field: &[u8]) -> impl Iterator<Item = u8> {
    field.iter().map(|&byte| if byte.is_ascii_control() { b'?' } else { byte })
}

/// Names are compared in small letters, [clean], and without the spaces around them.
pub(super) fn same_name(a: &[u8], b: &[u8]) -> bool {
    let (a, b) = (a.trim_ascii(), b.trim_ascii());
    a.len() == b.len() && folded(a).eq(folded(b))
}

/// Hashes alike the names that are [the same](same_name).
pub(super) fn hash_name(name: &[u8], hasher: &mut impl Hasher) {
    for chunk in name.trim_ascii().chunks(8) {
        hasher.write_u64(folded(chunk).fold(0, |word, byte| word << 8 | u64::from(byte)));
    }
}

fn folded(text: &[u8]) -> impl Iterator<Item = u8> {
    clean(text).map(|byte| byte.to_ascii_lowercase())
}

pub(super) fn split_tags(tags: &[u8]) -> impl Iterator<Item = (&[u8], Option<&[u8]>)> {
    tags.split(|&byte| byte == b'\t').filter(|tag| !tag.is_empty()).map(|tag| {
        memchr::memchr(b'=', tag).map_or((tag, None), |at| (&tag[..at], Some(&tag[at + 1..])))
    })
}

pub(super) fn push_tag(tags: &mut Vec<u8>, key: &[u8], value: &[u8]) {
    tags.extend((!tags.is_empty()).then_some(b'\t'));
    tags.extend(clean(key).map(|byte| if byte == b'=' { b'?' } else { byte }));
    if !value.is_empty() {
        tags.push(b'=');
        tags.extend(clean(value));
    }
}

/// What is kept of a status. A UTF-8 sequence is one character, and so is a stray byte.
pub(super) fn short_status(text: &[u8]) -> &[u8] {
    if text.len() <= STATUS_CHARACTERS {
        return text;
    }
    let widths = text.utf8_chunks().flat_map(|run| {
        run.valid().chars().map(char::len_utf8).chain(run.invalid().iter().map(|_| 1))
    });
    &text[..widths.take(STATUS_CHARACTERS).sum()]
}
