//! One game at an IPv4 and an IPv6 address.
//!
//! It is listed twice, so that each address is proven, and so that a client which knows nothing of
//! this misses neither. Each listing's last tag names the address of the other, its twin. They are
//! shown as one only if both say so, as otherwise anyone could attach an address to any game.

use alloc::vec::Vec;
use core::net::SocketAddr;

use super::{Game, Listing};
use crate::engine::{Encode, canonical};

const TAG: &str = "also-at=";

/// Sets `tags` to those of a game whose twin is at `twin`.
pub(super) fn write_tags(tags: &mut Vec<u8>, game: &Game<&[u8]>, twin: SocketAddr) {
    tags.clear();
    tags.extend(game.tags);
    tags.extend((!tags.is_empty()).then_some(b'\t'));
    format_args!("{TAG}{twin}").encode(tags);
}

/// A listing without that tag, and the address that the tag named.
pub(super) fn split(mut listing: Listing<&[u8]>) -> (Listing<&[u8]>, Option<SocketAddr>) {
    let tags = listing.game.tags;
    let (others, last) =
        memchr::memrchr(b'\t', tags).map_or((&[][..], tags), |at| (&tags[..at], &tags[at + 1..]));
    let named =
        last.strip_prefix(TAG.as_bytes()).and_then(|it| str::from_utf8(it).ok()?.parse().ok());
    let is_other_family =
        |twin: &SocketAddr| listing.host.ip().is_some_and(|ip| ip.is_ipv4() != twin.is_ipv4());
    let twin = named.map(canonical).filter(is_other_family);
    if twin.is_some() {
        listing.game.tags = others;
    }
    (listing, twin)
}
