//! What a host says to a registry about one game, and what it makes of the answers.

use core::time::Duration;

use super::links::Link;
use super::{EntryId, Host, HostEvent, Hosted, Out};
use crate::engine::{EncodeWith, Route, Time};
use crate::ogc::contact::{Challenges, backoff};
use crate::ogc::wire::extended::{Answer, Ask, Reply, TELL_ADDRESS};
use crate::ogc::wire::plain;
use crate::ogc::{Dialect, Game, Refusal, twin};

const FIRST_RETRY: Duration = Duration::from_millis(250);
/// A registry that has no room takes some four seconds to drop the games of a dead host.
const ROOM_RETRY: Duration = Duration::from_millis(500);
const ROOM_TRIES: u8 = 12;
const WITHDRAWAL_TRIES: u32 = 16;
/// How long a withdrawn game is remembered, in case a late announcement lists it again.
const LINGER: Duration = Duration::from_secs(5);

impl Host {
    pub(super) fn send(&mut self, now: Time, id: EntryId, out: &mut Out<'_>) {
        let entry = &mut self.entries[id];
        if entry.key.is_none() && entry.tries >= WITHDRAWAL_TRIES {
            self.by_nonce.remove(&entry.nonce);
            self.links.release(entry.link);
            self.entries.remove(id);
            return;
        }
        if let Some(key) = entry.key
            && self.links.is_spare(now, entry.link, self.games[&key].game.family())
        {
            return self.stand_by(now, id, key, out);
        }
        self.due.set(id, now + backoff(FIRST_RETRY, entry.tries, self.config.heartbeat));
        entry.tries = entry.tries.saturating_add(1);
        // An address that is silent beside one that answers is not that of an old registry.
        let fallback_after =
            self.config.fallback_after.filter(|_| !self.links.answers_elsewhere(now, entry.link));
        let rest: &[u8] = if self.links.has_both_families() { &[TELL_ADDRESS] } else { &[] };
        let (Link { contact, plain, .. }, secret) = (&mut self.links[entry.link], entry.secret);
        let Some(key) = entry.key else {
            return contact.ask(now, entry.nonce, Ask::Withdraw { secret }, out);
        };

        let Hosted { port, ref game, .. } = self.games[&key];
        let mut game = game.borrowed().at(Some(contact.addr.ip()));
        if contact.fall_back(now, fallback_after) {
            entry.told = None;
            out.emit(HostEvent::FellBack { registry: contact.addr });
        }
        if contact.dialect == Some(Dialect::Plain)
            && port.is_none()
            && plain.is_none_or(|(sent, due)| sent == key && due <= now)
        {
            *plain = Some((key, now + self.config.heartbeat / 2));
            out.send_to(contact.addr, plain::Request::Game(game.clone()));
        }
        if let Some(twin) = entry.twin.filter(|_| entry.has_room_for_twin) {
            twin::write_tags(&mut self.tags, &game, twin);
            game = Game { tags: &self.tags, ..game };
        }
        let ask = Ask::Announce { secret, revision: entry.revision, port: port.unwrap_or(0), game };
        let request = contact.request(now, entry.nonce, ask);
        out.send_to(contact.addr, EncodeWith(|buf| request.encode_with_rest(rest, buf)));
    }

    /// Leaves a game unlisted at a spare address, and looks again at the next heartbeat.
    fn stand_by(&mut self, now: Time, id: EntryId, key: u64, out: &mut Out<'_>) {
        let entry = &mut self.entries[id];
        (entry.tries, entry.challenges) = (0, Challenges::default());
        self.due.set(id, now + self.config.heartbeat);
        if entry.told.take().is_some() {
            let withdraw = Ask::Withdraw { secret: entry.secret };
            self.links[entry.link].contact.ask(now, entry.nonce, withdraw, out);
        }
        if entry.listed_at.take().is_some() {
            self.pair_up(now, key);
        }
    }

    pub(super) fn on_reply(
        &mut self,
        now: Time,
        from: Route,
        (reply, rest): (Reply, &[u8]),
        out: &mut Out<'_>,
    ) -> Option<()> {
        if let Answer::Punch { echo } = reply.answer {
            let (key, peer) = self.visitors.on_punch(from, (reply.nonce, echo), out)?;
            out.emit(HostEvent::Met { key, peer });
            return None;
        }
        let id = *self.by_nonce.get(&reply.nonce)?;
        let entry = &mut self.entries[id];
        let contact = &mut self.links[entry.link].contact;
        let registry = Some(contact.addr).filter(|&addr| addr == from.remote)?;
        contact.heard();
        if let Answer::Token { token, .. } | Answer::Listed { token, .. } = reply.answer {
            contact.token = token;
        }

        let (event, wait) = match (reply.answer, entry.key) {
            (Answer::Token { epoch, .. }, _) => {
                self.links[entry.link].set_epoch(now, epoch);
                return entry.challenges.answer_at_once().then(|| self.due.set(id, now));
            }
            (Answer::Introduction { peer, ticket }, Some(key)) => {
                self.visitors.start(now, ticket, Route { remote: peer, ..from }, key);
                return None;
            }
            (Answer::Listed { id, revision, .. }, Some(key)) if revision == entry.revision => {
                entry.refusals = 0;
                (HostEvent::Listed { key, registry, id }, self.config.heartbeat)
            }
            (Answer::Refused(Refusal::TooLong(_)), Some(_))
                if entry.twin.is_some() && entry.has_room_for_twin =>
            {
                entry.has_room_for_twin = false;
                entry.revise(now, id, &mut self.due);
                return None;
            }
            (Answer::Refused(why), Some(key)) => {
                let is_crowded = matches!(why, Refusal::Quota | Refusal::Full);
                entry.refusals = entry.refusals.saturating_add(is_crowded.into());
                let wait = match why {
                    Refusal::TooFast => self.config.heartbeat / 16,
                    _ if is_crowded && entry.refusals <= ROOM_TRIES => ROOM_RETRY,
                    _ => self.config.heartbeat,
                };
                (HostEvent::Refused { key, registry: Some(registry), why }, wait)
            }
            (Answer::Listed { .. }, None) => {
                entry.tries = 0;
                self.due.set(id, now);
                return None;
            }
            (Answer::Withdrawn | Answer::Refused(_), None) => {
                entry.tries = WITHDRAWAL_TRIES;
                self.due.set(id, now + LINGER);
                return None;
            }
            _ => return None,
        };
        (entry.tries, entry.challenges) = (0, Challenges::default());
        self.due.set(id, now + wait);
        if entry.told.replace(event) != Some(event) {
            out.emit(event);
        }
        let listed_at = postcard::from_bytes(rest).ok();
        let has_moved = core::mem::replace(&mut entry.listed_at, listed_at) != listed_at;
        entry.key.filter(|_| has_moved).map(|key| self.pair_up(now, key))
    }
}
