//! What holds of all that the registry sends, so that nobody can aim it at a stranger.

use std::collections::{BTreeMap, BTreeSet};
use std::net::{IpAddr, SocketAddr};

use oudler_proto::engine::{Bucket, Time, host_block, site_block};
use oudler_proto::ogc::RegistryConfig;
use oudler_proto::ogc::wire::extended::{
    Answer, Item, MAX_DATAGRAM, MIN_REQUEST, Reply, Request, Token,
};
use oudler_proto::ogc::wire::plain;

#[derive(Default)]
pub struct Sent {
    tokens: BTreeSet<(SocketAddr, Token)>,
    proven: BTreeSet<SocketAddr>,
    /// By address, then by site.
    budgets: [BTreeMap<IpAddr, Bucket>; 2],
    /// The ids that anyone has been told of.
    ids: BTreeSet<u32>,
}

impl Sent {
    pub fn heard(&mut self, from: SocketAddr, request: &Request<'_>, challenged: bool) {
        if !challenged {
            let was_given = self.tokens.contains(&(from, request.token));
            assert!(was_given, "{from} passed for proven with a token that it was never sent");
            self.proven.insert(from);
        }
    }

    pub fn check_unused(&self, id: u32) {
        assert!(!self.ids.contains(&id), "id {id} is given twice");
    }

    pub fn restart(&mut self, durable: bool) {
        let ids = if durable { std::mem::take(&mut self.ids) } else { BTreeSet::new() };
        *self = Sent { ids, ..Sent::default() };
    }

    pub fn check(&mut self, now: Time, config: &RegistryConfig, to: SocketAddr, payload: &[u8]) {
        assert!(payload.len() <= MAX_DATAGRAM, "a datagram of {} bytes", payload.len());
        match Reply::decode(payload) {
            Some((reply, items)) => self.check_extended(to, reply.answer, items, payload.len()),
            None => self.check_plain(now, config, to, payload),
        }
    }

    fn check_extended(&mut self, to: SocketAddr, answer: Answer, items: &[u8], size: usize) {
        match answer {
            Answer::Token { token, .. } => {
                assert!(size <= MIN_REQUEST, "a challenge of {size} bytes amplifies");
                self.tokens.insert((to, token));
            }
            // A host that proved itself to an earlier process is still told of its visitors.
            Answer::Introduction { .. } => {}
            _ => assert!(self.proven.contains(&to), "{to} is unproven, and got {answer:?}"),
        }
        if let Answer::Listed { id, token, .. } = answer {
            self.ids.insert(id);
            self.tokens.insert((to, token));
        }
        self.ids.extend(Item::decode_all(items).filter_map(|item| match item {
            Item::Game(record) => Some(record.id),
            _ => None,
        }));
    }

    fn check_plain(&mut self, now: Time, config: &RegistryConfig, to: SocketAddr, payload: &[u8]) {
        let trusted = config.trust.contains(to.ip());
        match plain::Reply::decode(payload) {
            Some(plain::Reply::Entry(listing)) => _ = self.ids.insert(listing.id),
            Some(plain::Reply::DelEntry(_)) => {}
            Some(plain::Reply::Error(_)) => assert!(trusted, "{to} is untrusted, and got an ERROR"),
            None => panic!("the registry sent {}", payload.escape_ascii()),
        }
        let weight = payload.len() as u32 + if to.is_ipv4() { 28 } else { 48 };
        let (blocks, bytes) = ([host_block(to.ip()), site_block(to.ip())], config.plain.bytes);
        let rates = [bytes.per_address, bytes.per_site];
        for ((budgets, block), rate) in self.budgets.iter_mut().zip(blocks).zip(rates) {
            let within = trusted || budgets.entry(block).or_default().take(now, rate, weight);
            assert!(within, "{block} is sent more than its budget");
        }
    }
}
