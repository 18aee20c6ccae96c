//! Asking to be introduced to hosts.

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::time::Duration;

use super::link::Link;
use super::{BrowserEvent, Out};
use crate::engine::{Route, Time};
use crate::ogc::punch::{PUNCH_TIME, Punches};
use crate::ogc::wire::extended::{Answer, Ask, Nonce, Reply};
use crate::ogc::{Listing, Refusal};

const MAX_MEETINGS: usize = 64;
/// The request is repeated until the host is heard, as it is the host's half that may be lost.
const REPEAT: Duration = Duration::from_millis(500);

#[derive(Debug)]
pub(super) struct Meetings {
    all: Vec<Meeting>,
    punches: Punches<Nonce>,
}

#[derive(Debug)]
struct Meeting {
    game: Arc<Listing>,
    /// Each registry that can introduce it, with its id there. They are asked in turn.
    ways: Vec<(usize, u32)>,
    nonce: Nonce,
    next: Time,
    ends: Time,
}

impl Meetings {
    pub fn new() -> Meetings {
        Meetings { all: Vec::new(), punches: Punches::new(4 * MAX_MEETINGS) }
    }

    pub fn start(
        &mut self,
        now: Time,
        game: Arc<Listing>,
        ways: Vec<(usize, u32)>,
        nonce: Nonce,
        out: &mut Out<'_>,
    ) {
        if ways.is_empty() {
            out.emit(BrowserEvent::NotMet { game, why: Some(Refusal::NoSuchHost) });
        } else if self.all.len() >= MAX_MEETINGS {
            out.emit(BrowserEvent::NotMet { game, why: Some(Refusal::TooFast) });
        } else {
            self.all.push(Meeting { game, ways, nonce, next: now, ends: now + PUNCH_TIME });
        }
    }

    pub fn on_reply(
        &mut self,
        now: Time,
        (from, reply): (Route, Reply),
        links: &mut [Link],
        out: &mut Out<'_>,
    ) -> Option<()> {
        if let Answer::Punch { echo } = reply.answer {
            let (nonce, peer) = self.punches.on_punch(from, (reply.nonce, echo), out)?;
            let Meeting { game, .. } = self.all.remove(self.find(nonce)?);
            out.emit(BrowserEvent::Met { game, peer });
            return None;
        }
        let index = self.find(reply.nonce)?;
        let registry = links.iter().position(|link| link.contact.addr == from.remote)?;
        let contact = &mut links[registry].contact;
        contact.heard();
        match reply.answer {
            Answer::Token { token, .. } => contact.token = token,
            Answer::Introduction { peer, ticket } => {
                self.punches.start(now, ticket, Route { remote: peer, ..from }, reply.nonce);
            }
            Answer::Refused(why) if why != Refusal::TooFast => {
                self.all[index].ways.retain(|&(way, _)| way != registry);
                if self.all[index].ways.is_empty() {
                    let Meeting { game, .. } = self.all.remove(index);
                    out.emit(BrowserEvent::NotMet { game, why: Some(why) });
                }
            }
            _ => {}
        }
        None
    }

    pub fn on_timer(&mut self, now: Time, links: &mut [Link], out: &mut Out<'_>) {
        for Meeting { game, .. } in self.all.extract_if(.., |meeting| meeting.ends <= now) {
            out.emit(BrowserEvent::NotMet { game, why: None });
        }
        for meeting in self.all.iter_mut().filter(|meeting| meeting.next <= now) {
            let (registry, id) = meeting.ways[0];
            links[registry].contact.ask(now, meeting.nonce, Ask::Meet { id }, out);
            meeting.ways.rotate_left(1);
            meeting.next = meeting.ends.min(now + REPEAT);
        }
        self.punches.on_timer(now, out);
    }

    pub fn deadline(&self) -> Option<Time> {
        self.all.iter().map(|meeting| meeting.next).chain(self.punches.deadline()).min()
    }

    fn find(&self, nonce: Nonce) -> Option<usize> {
        self.all.iter().position(|meeting| meeting.nonce == nonce)
    }
}
