//! What a client knows of one registry: its token, and the dialect that it speaks.

use core::net::SocketAddr;
use core::time::Duration;

use super::wire::extended::{Ask, Nonce, Request, Token};
use crate::engine::{Outbox, Time};

/// After this long a silence, another program may have taken a registry's place.
const FORGET_DIALECT_AFTER: Duration = Duration::from_secs(90);
/// The tries that come quickly. A registry that ignores so many is down or old, not lossy.
const EAGER_TRIES: u32 = 32;
/// The tokens in a row that are all used at once. More may be a loop.
const PROMPT_TOKENS: u32 = 3;
const LONGEST_EAGER_WAIT: Duration = Duration::from_secs(2);

/// The dialect in which a registry is spoken to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// That of Open Game Cache.
    Plain,
    /// The one with proofs, acknowledgements and repair.
    Extended,
}

#[derive(Debug)]
pub(super) struct Contact {
    pub addr: SocketAddr,
    pub token: Token,
    /// `None` until it answers, or is given up on.
    pub dialect: Option<Dialect>,
    unanswered_since: Option<Time>,
}

impl Contact {
    pub fn new(addr: SocketAddr) -> Contact {
        Contact { addr, token: Token::default(), dialect: None, unanswered_since: None }
    }

    /// Sends a request that is due an answer.
    pub fn ask<E>(&mut self, now: Time, nonce: Nonce, ask: Ask<'_>, out: &mut Outbox<'_, E>) {
        out.send_to(self.addr, self.request(now, nonce, ask));
    }

    /// The same, for the caller to send.
    pub fn request<'a>(&mut self, now: Time, nonce: Nonce, ask: Ask<'a>) -> Request<'a> {
        self.unanswered_since.get_or_insert(now);
        Request { nonce, token: self.token, ask }
    }

    /// Notes an answer in the extended dialect.
    pub fn heard(&mut self) {
        (self.dialect, self.unanswered_since) = (Some(Dialect::Extended), None);
    }

    /// How long it has ignored the extended dialect.
    pub fn silence(&self, now: Time) -> Duration {
        self.unanswered_since.map_or(Duration::ZERO, |since| now - since)
    }

    /// Turns to the plain dialect if it is time to, and says whether it did just now. Extended
    /// requests go on beside it, as the silence may be mere loss.
    pub fn fall_back(&mut self, now: Time, after: Option<Duration>) -> bool {
        let due = after.is_some_and(|after| match self.dialect {
            None => self.unanswered_since.is_some() && self.silence(now) >= after,
            Some(Dialect::Extended) => self.silence(now) >= after.max(FORGET_DIALECT_AFTER),
            Some(Dialect::Plain) => false,
        });
        if due {
            self.dialect = Some(Dialect::Plain);
        }
        due
    }
}

/// How many tokens have come in a row, with no other answer.
#[derive(Debug, Default)]
pub(super) struct Challenges(u32);

impl Challenges {
    /// Counts one, and says whether to ask again now. In a loop every other one waits for the
    /// timer. If all did, a token that lives less long than that wait would never be used in time.
    pub fn answer_at_once(&mut self) -> bool {
        self.0 = self.0.wrapping_add(1);
        !self.is_looping() || self.0 % 2 == 1
    }

    pub fn is_looping(&self) -> bool {
        self.0 > PROMPT_TOKENS
    }
}

/// How long to wait for an answer after `tries` that got none.
pub(super) fn backoff(first: Duration, tries: u32, at_leisure: Duration) -> Duration {
    if tries >= EAGER_TRIES {
        return at_leisure;
    }
    first.saturating_mul(1 << (tries / 4)).min(LONGEST_EAGER_WAIT.max(first))
}
