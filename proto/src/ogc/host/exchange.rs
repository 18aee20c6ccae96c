//! What a host says to a registry about one game, and what it makes of the answers.

use core::time::Duration;

use super::{EntryId, Host, HostEvent, Hosted, Link, Out};
use crate::engine::{Route, Time};
use crate::ogc::contact::{Challenges, backoff};
use crate::ogc::wire::extended::{Answer, Ask, Reply};
use crate::ogc::wire::plain;
use crate::ogc::{Dialect, Refusal};

const FIRST_RETRY: Duration = Duration::from_millis(250);
const WITHDRAWAL_TRIES: u32 = 16;
/// How long a withdrawn game is remembered, in case a late announcement lists it again.
const LINGER: Duration = Duration::from_secs(5);

impl Host {
    pub(super) fn send(&mut self, now: Time, id: EntryId, out: &mut Out<'_>) {
        let entry = &mut self.entries[id];
        let (Link { contact, plain }, secret) =
            (&mut self.registries[entry.registry], entry.secret);
        if entry.key.is_none() && entry.tries >= WITHDRAWAL_TRIES {
            self.by_nonce.remove(&entry.nonce);
            self.entries.remove(id);
            return;
        }
        self.due.set(id, now + backoff(FIRST_RETRY, entry.tries, self.config.heartbeat));
        entry.tries = entry.tries.saturating_add(1);
        let Some(key) = entry.key else {
            return contact.ask(now, entry.nonce, Ask::Withdraw { secret }, out);
        };

        let Hosted { port, ref game, revision, .. } = self.games[&key];
        if contact.fall_back(now, self.config.fallback_after) {
            entry.told = None;
            out.emit(HostEvent::FellBack { registry: contact.addr });
        }
        if contact.dialect == Some(Dialect::Plain)
            && port.is_none()
            && plain.is_none_or(|(sent, due)| sent == key && due <= now)
        {
            *plain = Some((key, now + self.config.heartbeat / 2));
            out.send_to(contact.addr, plain::Request::Game(game.borrowed()));
        }
        let (port, game) = (port.unwrap_or(0), game.borrowed());
        contact.ask(now, entry.nonce, Ask::Announce { secret, revision, port, game }, out);
    }

    pub(super) fn on_reply(
        &mut self,
        now: Time,
        from: Route,
        reply: Reply,
        out: &mut Out<'_>,
    ) -> Option<()> {
        if let Answer::Punch { echo } = reply.answer {
            let (key, peer) = self.visitors.on_punch(from, (reply.nonce, echo), out)?;
            out.emit(HostEvent::Met { key, peer });
            return None;
        }
        let id = *self.by_nonce.get(&reply.nonce)?;
        let entry = &mut self.entries[id];
        let contact = &mut self.registries[entry.registry].contact;
        let registry = Some(contact.addr).filter(|&addr| addr == from.remote)?;
        contact.heard();
        if let Answer::Token { token, .. } | Answer::Listed { token, .. } = reply.answer {
            contact.token = token;
        }

        let (event, wait) = match (reply.answer, entry.key) {
            (Answer::Token { .. }, _) => {
                return entry.challenges.answer_at_once().then(|| self.due.set(id, now));
            }
            (Answer::Introduction { peer, ticket }, Some(key)) => {
                self.visitors.start(now, ticket, Route { remote: peer, ..from }, key);
                return None;
            }
            (Answer::Listed { id, revision, .. }, Some(key))
                if revision == self.games[&key].revision =>
            {
                (HostEvent::Listed { key, registry, id }, self.config.heartbeat)
            }
            (Answer::Refused(why), Some(key)) => {
                let wait = self.config.heartbeat / if why == Refusal::TooFast { 16 } else { 1 };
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
        (entry.told.replace(event) != Some(event)).then(|| out.emit(event))
    }
}
