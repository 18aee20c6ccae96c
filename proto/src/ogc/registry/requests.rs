//! What the registry does with each datagram.

use alloc::vec::Vec;
use core::fmt::Display;
use core::net::{Ipv4Addr, SocketAddr};

use super::games::Claim;
use super::limits::Standing;
use super::{Out, Registry};
use crate::engine::{Encode, Route, Time, host_block};
use crate::ogc::wire::extended::{self, Answer, Ask, MAX_DATAGRAM, Nonce, Reply, Request};
use crate::ogc::wire::plain;
use crate::ogc::{Field, Origin, Refusal};

/// The answer to an announcement, with the game's address if its host asked for that.
#[derive(Debug)]
pub(super) struct Acknowledgement {
    reply: Reply,
    at: Option<SocketAddr>,
}

impl Encode for Acknowledgement {
    fn encode(&self, buf: &mut Vec<u8>) {
        self.reply.encode(buf);
        self.at.iter().for_each(|at| extended::append(at, buf));
    }
}

impl Registry {
    pub(super) fn on_datagram(&mut self, now: Time, from: Route, bytes: &[u8], out: &mut Out<'_>) {
        let ip = from.remote.ip();
        let is_nobody = ip.is_multicast() || ip.is_unspecified() || ip == Ipv4Addr::BROADCAST;
        self.stats.received += 1;
        if is_nobody || from.remote.port() == 0 {
            self.count_refusal(from, "no answer can reach that address");
        } else if bytes.starts_with(&extended::REQUEST_PREFIX) {
            self.on_extended(now, from, bytes, !self.waiting.is_empty(), out);
        } else if let Err(why) = self.on_plain(now, from, bytes) {
            self.count_refusal(from, why);
            let is_reply =
                plain::Reply::is_meant(bytes) || bytes.starts_with(&extended::REPLY_PREFIX);
            if self.config.trust.contains(ip) && !is_reply {
                out.send_to(from, format_args!("ERROR:{why}"));
            }
        }
    }

    /// Answers the requests that have waited, as far as this turn's share goes.
    pub(super) fn serve_waiting(&mut self, now: Time, out: &mut Out<'_>) {
        let mut buffer = [0; MAX_DATAGRAM];
        while self.can_list()
            && let Some((from, bytes)) = self.waiting.pop(&mut buffer)
        {
            self.on_extended(now, from, bytes, false, out);
        }
    }

    fn can_list(&self) -> bool {
        self.shares.lists > 0 && !self.awaits_lease()
    }

    fn on_plain(&mut self, now: Time, from: Route, bytes: &[u8]) -> Result<(), Refusal> {
        self.config.check_sender(from.remote.ip(), Origin::Plain)?;
        if bytes.len() > self.config.fields.plain_datagram {
            return Err(Refusal::TooLong(Field::Message));
        }
        match plain::Request::decode(bytes)? {
            plain::Request::Game(game) => {
                let (key, port) = (self.games.plain_key(from.remote), from.remote.port());
                let (origin, nonce) = (Origin::Plain, Nonce::default());
                let claim = Claim { key, origin, from, nonce, revision: 0, port, game };
                self.games.claim(now, &self.config, claim)?;
            }
            plain::Request::Quit => self.games.withdraw_plain(now, &self.config, from.remote),
            plain::Request::List(game) => {
                if game.is_some_and(|game| game.len() > self.config.fields.game) {
                    return Err(Refusal::TooLong(Field::Game));
                }
                let store = &self.games.store;
                let name = game.map(|game| store.kinds.hash_name(game));
                self.subscribers.subscribe(now, self.as_subscriber(from), name, store.head)?;
            }
            plain::Request::ListQuit => self.subscribers.audience.leave(now, from.remote),
        }
        Ok(())
    }

    fn on_extended(
        &mut self,
        now: Time,
        from: Route,
        bytes: &[u8],
        is_behind_others: bool,
        out: &mut Out<'_>,
    ) {
        let Some((request @ Request { nonce, .. }, rest)) = Request::decode_with_rest(bytes) else {
            return self.count_refusal(from, Refusal::Malformed);
        };
        let answer = if let Some(token) = self.notary.renew(now, from.remote, request.token) {
            let is_list = matches!(request.ask, Ask::List(_));
            let outcome = if is_list && (is_behind_others || !self.can_list()) {
                self.waiting.push(from, bytes).map(|()| None)
            } else {
                self.on_proven(now, from, (Request { token, ..request }, rest), out)
            };
            outcome.unwrap_or_else(|why| {
                self.count_refusal(from, why);
                Some(Answer::Refused(why))
            })
        } else {
            self.stats.challenged += 1;
            Some(self.challenge(now, from))
        };
        if let Some(answer) = answer {
            out.send_to(from, Reply { nonce, answer });
        }
    }

    fn on_proven(
        &mut self,
        now: Time,
        from: Route,
        (Request { nonce, token, ask }, rest): (Request<'_>, &[u8]),
        out: &mut Out<'_>,
    ) -> Result<Option<Answer>, Refusal> {
        self.config.check_sender(from.remote.ip(), Origin::Proven)?;
        Ok(match ask {
            Ask::Announce { secret, revision, port, game } => {
                let origin = Origin::Proven;
                let key = self.games.key(origin, &secret);
                let own_port = port == 0;
                let port = if own_port { from.remote.port() } else { port };
                let claim = Claim { key, origin, from, nonce, revision, port, game };
                let claimed = self.games.claim(now, &self.config, claim);
                if let Err(Refusal::Quota | Refusal::Full) = claimed {
                    self.games.call_neighbours(now, &self.config, from.remote.ip(), port);
                }
                let slot = claimed?;
                // A host that had fallen back to the plain dialect is not listed twice.
                if own_port {
                    self.games.withdraw_plain(now, &self.config, from.remote);
                }
                let is_asked = rest.first() == Some(&extended::TELL_ADDRESS);
                let at = is_asked.then(|| self.games.address(&self.config, slot));
                let slot = self.games.store.slot(slot);
                let answer = Answer::Listed { id: slot.id, revision: slot.revision, token };
                let listed = Acknowledgement { reply: Reply { nonce, answer }, at };
                if !self.awaits_lease() {
                    out.send_to(from, listed);
                } else if self.withheld.len() < self.config.work_per_turn {
                    // Hosts past one turn's worth will ask again.
                    self.withheld.push((from, listed));
                }
                None
            }
            Ask::Withdraw { secret } => {
                let key = self.games.key(Origin::Proven, &secret);
                self.games.withdraw(now, &self.config, key);
                self.games.withdraw_plain(now, &self.config, from.remote);
                Some(Answer::Withdrawn)
            }
            Ask::List(list) => {
                let (store, newest) = (&self.games.store, list.after.max(list.since));
                let known = store.tombstones.horizon..=store.head;
                if list.epoch != self.epoch || !known.contains(&newest) {
                    return Ok(Some(self.challenge(now, from)));
                }
                self.subscribers.audience.leave(now, from.remote);
                let from = self.as_subscriber(from);
                let work =
                    self.followers.list(now, from, (nonce, list), (&self.config, store), out)?;
                self.shares.lists = self.shares.lists.saturating_sub(work);
                None
            }
            Ask::Leave => {
                self.followers.audience.leave(now, from.remote);
                None
            }
            Ask::Meet { id } => Some(self.introduce(now, from, nonce, id, out)?),
        })
    }

    /// Tells a host of a browser, and returns what tells the browser of the host.
    fn introduce(
        &mut self,
        now: Time,
        from: Route,
        nonce: Nonce,
        id: u32,
        out: &mut Out<'_>,
    ) -> Result<Answer, Refusal> {
        let (config, store, ip) = (&self.config, &self.games.store, from.remote.ip());
        let proven = store.find_id(id).filter(|&slot| store.slot(slot).origin == Origin::Proven);
        let slot = proven.ok_or(Refusal::NoSuchHost)?;
        if !config.trust.contains(ip) {
            self.introductions.take(now, host_block(ip), config.introductions)?;
        }
        let (host, ticket) = (store.route(slot), self.notary.ticket(from.remote, nonce, id));
        // Two peers behind the registry's own NAT reach each other directly.
        let neighbours = config.public(ip) == config.public(host.remote.ip());
        let introduction = |peer: SocketAddr| {
            let ip = if neighbours { peer.ip() } else { config.public(peer.ip()) };
            Answer::Introduction { peer: SocketAddr::new(ip, peer.port()), ticket }
        };
        out.send_to(
            host,
            Reply { nonce: store.slot(slot).nonce, answer: introduction(from.remote) },
        );
        self.stats.introductions += 1;
        Ok(introduction(host.remote))
    }

    pub(super) fn challenge(&mut self, now: Time, to: Route) -> Answer {
        let (store, token) = (&self.games.store, self.notary.issue(now, to.remote));
        let since = self.followers.press.editions.renew(now, store);
        Answer::Token { token, epoch: self.epoch, since, horizon: store.tombstones.horizon }
    }

    fn as_subscriber(&self, from: Route) -> (Route, Standing) {
        (from, self.config.browser_standing(from.remote.ip()))
    }

    fn count_refusal(&mut self, from: Route, why: impl Display) {
        self.stats.refused += 1;
        log::info!("refused {}: {why}", from.remote);
    }
}
