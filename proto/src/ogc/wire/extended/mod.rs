//! The extended dialect: three bytes of prefix, then one of these types in the
//! [postcard](https://docs.rs/postcard) format. The order of fields and variants is the wire.
//!
//! ```
//! use oudler_proto::engine::Encode;
//! use oudler_proto::ogc::wire::extended::{Ask, MIN_REQUEST, Request};
//!
//! let request = Request { nonce: [1; 8], token: [0; 8], ask: Ask::Meet { id: 7 } };
//! let mut datagram = Vec::new();
//! request.encode(&mut datagram);
//! assert_eq!(datagram.len(), MIN_REQUEST);
//! assert_eq!(Request::decode(&datagram), Some(request));
//! ```

mod items;

use alloc::vec::Vec;
use core::mem;
use core::net::SocketAddr;

use serde::{Deserialize, Serialize};

pub use self::items::{Item, Kind, Record};
use crate::engine::Encode;
use crate::ogc::{Filter, Game, Refusal};

/// The longest datagram, either way.
pub const MAX_DATAGRAM: usize = 1200;
/// The size to which a request is padded, so that no answer to a forged one is larger.
pub const MIN_REQUEST: usize = 48;
/// How a request begins.
pub const REQUEST_PREFIX: [u8; 3] = *b"\xff?1";
/// How a reply begins.
pub const REPLY_PREFIX: [u8; 3] = *b"\xff!1";

/// After an [`Ask::Announce`]: have [`Answer::Listed`] followed by the game's socket address.
pub const TELL_ADDRESS: u8 = 1;

/// A client's random value, which replies repeat so that nobody off the path can forge one.
pub type Nonce = [u8; 8];
/// The proof that a client receives at its address.
pub type Token = [u8; 8];
/// Names one run of a registry, within which positions have a meaning.
pub type Epoch = [u8; 8];
/// Names a game, to whoever may change it.
pub type Secret = [u8; 16];

/// What a client says.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Request<'a> {
    /// Repeated in the replies.
    pub nonce: Nonce,
    /// From the last [`Answer::Token`]; anything at first.
    pub token: Token,
    /// What it wants.
    #[serde(borrow)]
    pub ask: Ask<'a>,
}

/// What a client wants.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ask<'a> {
    /// List a game, change it, or keep it alive.
    Announce {
        /// Which game.
        secret: Secret,
        /// Rises with each change, so that a late datagram undoes none.
        revision: u32,
        /// The port to list, or 0 for the one that this came from.
        port: u16,
        /// All that is to be listed.
        #[serde(borrow)]
        game: Game<&'a [u8]>,
    },
    /// Remove a game.
    Withdraw {
        /// Which game.
        secret: Secret,
    },
    /// Send pages.
    List(#[serde(borrow)] List<'a>),
    /// Stop pushing.
    Leave,
    /// Introduce me to a game's host.
    Meet {
        /// Which game.
        id: u32,
    },
}

/// A request for a stretch of the registry's history.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct List<'a> {
    /// The run that the positions are of.
    pub epoch: Epoch,
    /// From the [`Answer::Token`] that the browser started on: earlier removals mean nothing to it.
    pub since: u64,
    /// The position to start after.
    pub after: u64,
    /// Where to stop.
    pub reach: Reach,
    /// The most pages to send.
    pub window: u8,
    /// Repeated in the pages.
    pub serial: u8,
    /// Which games.
    #[serde(borrow)]
    pub filter: Filter<&'a [u8]>,
}

/// Where a [`List`] stops.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Reach {
    /// At the newest change.
    Head,
    /// Nowhere: what is left of the window goes to pushes.
    Follow,
    /// At a position, to fill a gap.
    Until(u64),
}

/// What a registry says, or a peer that it introduced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reply {
    /// The request's nonce; in a [`Punch`](Answer::Punch), the ticket.
    pub nonce: Nonce,
    /// The rest.
    pub answer: Answer,
}

/// The body of a [`Reply`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Answer {
    /// Nothing was done: ask again with this.
    Token {
        /// The proof for the request's address and port.
        token: Token,
        /// The registry's run.
        epoch: Epoch,
        /// A recent position, for a browser whose table is empty.
        since: u64,
        /// The position of the newest removal that it has forgotten.
        horizon: u64,
    },
    /// Nothing was done.
    Refused(Refusal),
    /// The game is listed.
    Listed {
        /// Its id.
        id: u32,
        /// The revision that the registry holds.
        revision: u32,
        /// The token to use from now on, so that a host never holds one that has run out.
        token: Token,
    },
    /// The game is not listed.
    Withdrawn,
    /// [`Item`]s follow.
    Page(Page),
    /// Punch toward a peer, who is being told the same.
    Introduction {
        /// Where the registry sees the peer.
        peer: SocketAddr,
        /// What both put in their punches.
        ticket: Nonce,
    },
    /// From peer to peer, to open the NATs between them.
    Punch {
        /// Whether it answers a punch, and so needs no answer.
        echo: bool,
    },
}

/// The heading of all that a browser needs to get from one position to another. Its size is
/// fixed, as it is filled in last.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Page {
    /// The position that it starts after.
    #[serde(with = "postcard::fixint::le")]
    pub from: u64,
    /// The position that it reaches.
    #[serde(with = "postcard::fixint::le")]
    pub to: u64,
    /// That of the request.
    pub serial: u8,
    /// What comes after it.
    pub next: Next,
}

/// What comes after a [`Page`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Next {
    /// Another page, or this one fills a gap.
    #[default]
    More,
    /// Nothing until the browser asks again.
    Ask,
    /// Nothing yet: this is the end of the list.
    End,
}

impl<'a> Request<'a> {
    /// Reads a datagram.
    pub fn decode(datagram: &'a [u8]) -> Option<Self> {
        Request::decode_with_rest(datagram).map(|(request, _)| request)
    }

    /// The same, with what follows the last field.
    pub(in crate::ogc) fn decode_with_rest(datagram: &'a [u8]) -> Option<(Self, &'a [u8])> {
        let fits = (MIN_REQUEST..=MAX_DATAGRAM).contains(&datagram.len());
        postcard::take_from_bytes(datagram.strip_prefix(&REQUEST_PREFIX).filter(|_| fits)?).ok()
    }

    /// Encodes it with `rest` before the padding.
    pub(in crate::ogc) fn encode_with_rest(&self, rest: &[u8], buf: &mut Vec<u8>) {
        let padded = buf.len() + MIN_REQUEST;
        append(&(REQUEST_PREFIX, self), buf);
        buf.extend_from_slice(rest);
        buf.resize(padded.max(buf.len()), 0);
    }
}

impl Encode for Request<'_> {
    fn encode(&self, buf: &mut Vec<u8>) {
        self.encode_with_rest(&[], buf);
    }
}

impl Reply {
    /// Reads a datagram, and returns what follows the reply: a page's items, or the address
    /// that [`TELL_ADDRESS`] asked for.
    pub fn decode(datagram: &[u8]) -> Option<(Reply, &[u8])> {
        let fits = datagram.len() <= MAX_DATAGRAM;
        postcard::take_from_bytes(datagram.strip_prefix(&REPLY_PREFIX).filter(|_| fits)?).ok()
    }
}

impl Page {
    /// The bytes of a page before its items.
    pub(in crate::ogc) const HEADING: usize = 30;

    /// Writes those bytes at the start of `datagram`.
    pub(in crate::ogc) fn head(self, nonce: Nonce, datagram: &mut [u8]) {
        let heading = (REPLY_PREFIX, Reply { nonce, answer: Answer::Page(self) });
        postcard::to_slice(&heading, &mut datagram[..Page::HEADING]).expect("its size is fixed");
    }
}

impl Encode for Reply {
    fn encode(&self, buf: &mut Vec<u8>) {
        append(&(REPLY_PREFIX, self), buf);
    }
}

pub(in crate::ogc) fn append(value: &impl Serialize, buf: &mut Vec<u8>) {
    *buf = postcard::to_extend(value, mem::take(buf)).expect("a vector takes any length");
}
