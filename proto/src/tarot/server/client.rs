//! What the server keeps for each connection.

use alloc::boxed::Box;
use core::net::IpAddr;
use core::time::Duration;

use super::door::Pass;
use super::fetch::Fetching;
use crate::engine::{Bucket, Rate, Time};
use crate::tarot::table::TableId;
use crate::tarot::wire::{Name, Topic};

#[derive(Debug)]
pub(in crate::tarot) struct Client {
    pub ip: IpAddr,
    pub nick: Option<Name>,
    pub place: Place,
    pub pass: Pass,
    pub fetching: Option<Box<Fetching>>,
    /// Whether the server has closed its connection.
    pub is_dismissed: bool,
    /// Its earlier stays in the lobby since it last made a move, so that a look at a table buys none.
    pub loitered: Duration,
    /// The last question that was taken back, and when. Its answer may still be on its way.
    pub withdrawn: Option<(Topic, Time)>,
    /// For chatting as a watcher. A seat has its own.
    pub chat: Bucket,
    /// None for a trusted address.
    requests: Option<Bucket>,
}

#[derive(Clone, Copy, Debug)]
pub(in crate::tarot) enum Place {
    Lobby { since: Time },
    Table(TableId),
}

impl Client {
    pub fn new(now: Time, ip: IpAddr, pass: Pass, trusted: bool) -> Client {
        Client {
            ip,
            nick: None,
            place: Place::Lobby { since: now },
            pass,
            fetching: None,
            is_dismissed: false,
            loitered: Duration::ZERO,
            withdrawn: None,
            chat: Bucket::default(),
            requests: (!trusted).then(Bucket::default),
        }
    }

    pub fn who(&self) -> (IpAddr, Option<Name>) {
        (self.ip, self.nick)
    }

    pub fn is_trusted(&self) -> bool {
        self.requests.is_none()
    }

    pub fn pay_for_request(&mut self, now: Time, rate: Rate) -> bool {
        self.requests.as_mut().is_none_or(|bucket| bucket.take(now, rate, 1))
    }
}
