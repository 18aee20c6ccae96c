//! Which games a browser wants.

use alloc::vec::Vec;
use core::net::IpAddr;

use serde::{Deserialize, Serialize};

use super::game::{push_tag, same_name, split_tags};
use super::{Address, Game, Listing};

/// Which games to list: those that meet every condition. The default wants all.
///
/// Text matches whatever its ASCII case and the spaces around it.
///
/// ```
/// use oudler_proto::ogc::Filter;
///
/// let open_blitz = Filter { not_full: true, ..Filter::game("Chess") }.with_tag("clock", "5+3");
/// # assert_ne!(open_blitz, Filter::default());
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Filter<B = Vec<u8>> {
    /// Only this game.
    pub game: Option<B>,
    /// Only this version.
    pub version: Option<B>,
    /// Only games with room.
    pub not_full: bool,
    /// Only games with a player.
    pub not_empty: bool,
    /// Only hosts of this family. The registry's own is of the one that it was reached by. A host
    /// given by name is of both, unless its net type ends in `4` or `6`.
    pub family: Option<Family>,
    /// Tags that a game must have, separated by tabs: `key=value`, or `key` for any value.
    pub tags: B,
}

/// An address family.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Family {
    /// IPv4.
    V4,
    /// IPv6.
    V6,
}

impl Filter {
    /// Wants every game of one kind.
    pub fn game(game: impl Into<Vec<u8>>) -> Filter {
        Filter { game: Some(game.into()), ..Filter::default() }
    }

    /// Also wants a tag, with any value if `value` is empty.
    #[must_use]
    pub fn with_tag(mut self, key: impl AsRef<[u8]>, value: impl AsRef<[u8]>) -> Filter {
        push_tag(&mut self.tags, key.as_ref(), value.as_ref());
        self
    }
}

impl<B: AsRef<[u8]>> Filter<B> {
    /// Whether it wants a listing.
    pub fn matches<C: AsRef<[u8]>>(&self, listing: &Listing<C>) -> bool {
        let game = &listing.game;
        wants(self.game.as_ref(), game.game.as_ref())
            && self.wants_version(game.version.as_ref())
            && !self.unwanted(None).overlaps(Traits::of(&listing.host, game))
            && self.wants_tags(game.tags.as_ref())
    }

    pub(super) fn wants_version(&self, version: &[u8]) -> bool {
        wants(self.version.as_ref(), version)
    }

    pub(super) fn wants_tags(&self, tags: &[u8]) -> bool {
        split_tags(self.tags.as_ref()).all(|(key, value)| {
            split_tags(tags).any(|(its_key, its_value)| {
                same_name(key, its_key) && wants(value, its_value.unwrap_or_default())
            })
        })
    }

    /// For a browser at `asker`, which reaches the registry's own games by its own family.
    pub(super) fn unwanted(&self, asker: Option<IpAddr>) -> Traits {
        let (only_v4, only_v6) = (self.family == Some(Family::V4), self.family == Some(Family::V6));
        let not_its_own = asker.is_some_and(|ip| if ip.is_ipv4() { only_v6 } else { only_v4 });
        Traits::new([self.not_full, self.not_empty, only_v6, only_v4, not_its_own])
    }

    pub(super) fn borrowed(&self) -> Filter<&[u8]> {
        self.map(B::as_ref)
    }

    pub(super) fn owned(&self) -> Filter {
        self.map(|bytes| bytes.as_ref().to_vec())
    }

    fn map<'a, C>(&'a self, convert: impl Fn(&'a B) -> C) -> Filter<C> {
        Filter {
            game: self.game.as_ref().map(&convert),
            version: self.version.as_ref().map(&convert),
            not_full: self.not_full,
            not_empty: self.not_empty,
            family: self.family,
            tags: convert(&self.tags),
        }
    }
}

fn wants(wanted: Option<impl AsRef<[u8]>>, text: &[u8]) -> bool {
    wanted.is_none_or(|wanted| same_name(wanted.as_ref(), text))
}

/// Full, empty, IPv4, IPv6 and at the registry as bits, so that a registry filters without decoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Traits(u8);

impl Traits {
    pub fn of<B: AsRef<[u8]>>(host: &Address<B>, game: &Game<B>) -> Traits {
        let (v4, v6) = match (host, game.family()) {
            (Address::V4(_), _) | (Address::Name(_), Some(Family::V4)) => (true, false),
            (Address::V6(_), _) | (Address::Name(_), Some(Family::V6)) => (false, true),
            _ => (false, false),
        };
        Traits::new([game.is_full(), game.players == 0, v4, v6, matches!(host, Address::Registry)])
    }

    pub fn overlaps(self, other: Traits) -> bool {
        self.0 & other.0 != 0
    }

    fn new(bits: [bool; 5]) -> Traits {
        Traits(bits.into_iter().fold(0, |all, bit| all << 1 | u8::from(bit)))
    }
}
