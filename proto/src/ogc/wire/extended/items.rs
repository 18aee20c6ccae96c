//! What a page holds after its heading.

use alloc::vec::Vec;
use core::iter;

use serde::{Deserialize, Serialize};

use super::append;
use crate::engine::Encode;
use crate::ogc::{Address, Game, Listing, Origin};

/// One thing in a page.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Item<'a> {
    /// The rest of the datagram is padding.
    Padding,
    /// What the later records of this page that bear its number have in common.
    Kind(#[serde(borrow)] Kind<'a>),
    /// A game, new or changed.
    Game(#[serde(borrow)] Record<'a>),
    /// The game of that id is gone, or no longer wanted.
    Gone(u32),
}

/// The fields that many games share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the fields are those of `Game`")]
pub struct Kind<'a> {
    /// How records of the same page refer to it.
    pub number: u32,
    pub game: &'a [u8],
    pub version: &'a [u8],
    pub net_type: &'a [u8],
}

/// A [`Listing`] less its [`Kind`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the fields are those of `Listing` and `Game`")]
pub struct Record<'a> {
    pub id: u32,
    /// The number of its kind.
    pub kind: u32,
    pub origin: Origin,
    #[serde(borrow)]
    pub host: Address<&'a [u8]>,
    pub port: u16,
    pub players: u16,
    pub max_players: u16,
    pub name: &'a [u8],
    pub status: &'a [u8],
    pub data: Option<&'a [u8]>,
    pub tags: &'a [u8],
}

impl<'a> Record<'a> {
    pub(in crate::ogc) fn new(listing: &Listing<&'a [u8]>, kind: u32) -> Self {
        let Listing { id, host, port, origin, .. } = *listing;
        let Game { name, players, max_players, status, data, tags, .. } = listing.game;
        Record { id, kind, origin, host, port, players, max_players, name, status, data, tags }
    }

    /// Joins it to its kind.
    pub fn listing(&self, kind: Kind<'a>) -> Listing<&'a [u8]> {
        let Record { id, origin, host, port, players, max_players, name, status, .. } = *self;
        let (Kind { game, version, net_type, .. }, data, tags) = (kind, self.data, self.tags);
        let game = Game { game, version, name, net_type, players, max_players, status, data, tags };
        Listing { id, host, port, also: None, origin, game }
    }
}

impl<'a> Item<'a> {
    /// Reads a page's items, up to its padding or to anything unreadable.
    pub fn decode_all(mut items: &'a [u8]) -> impl Iterator<Item = Item<'a>> {
        iter::from_fn(move || {
            let item;
            (item, items) = postcard::take_from_bytes(items).ok()?;
            Some(item).filter(|item| !matches!(item, Item::Padding))
        })
    }
}

impl Encode for Item<'_> {
    fn encode(&self, buf: &mut Vec<u8>) {
        append(self, buf);
    }
}
