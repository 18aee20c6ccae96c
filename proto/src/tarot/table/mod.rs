//! One table of the server.
//!
//! `seats` has who comes and goes, `play` the turns, `bots` their moves and hints, `clock` all that
//! time decides, `narrator` who is told what of a deal, `noise` how much else they can be made to
//! read, `sheet` the past scores, `standby` the tickets that have no seat, and `saved` the record
//! that a table is while it waits.

mod audience;
mod bots;
mod clock;
mod key;
mod narrator;
mod noise;
mod play;
mod saved;
mod seats;
mod sheet;
mod standby;

use alloc::vec::Vec;
use core::net::IpAddr;

pub(super) use self::key::TableKey;
pub(super) use self::saved::{Damage, Heading, Waking};
pub(super) use self::seats::Role;

use self::audience::Audience;
use self::narrator::Narrator;
use self::noise::Noise;
use self::play::Turn;
use self::seats::Sitter;
use self::sheet::Sheet;
use self::standby::Standby;
use super::rules::{Deal, Players, Seat};
use super::server::{Client, Cost, Out, Refusal, Safety, Saving, Thinking};
use super::wire::{BySeat, ClientLine, Listing, Name, ServerLine, Setup};
use super::{ServerConfig, ServerStats};
use crate::engine::{ConnId, ConnMap, Random, Time};

slotmap::new_key_type! {
    pub(super) struct TableId;
}

/// What a table borrows from the server while it acts.
pub(super) struct Context<'a, 'o> {
    pub now: Time,
    pub id: TableId,
    pub config: &'a ServerConfig,
    pub clients: &'a mut ConnMap<Client>,
    pub thinking: &'a mut Thinking,
    pub saving: &'a mut Saving,
    pub stats: &'a mut ServerStats,
    pub secrets: &'a mut Random,
    /// Those to send back to the lobby.
    pub leavers: &'a mut Vec<ConnId>,
    pub out: &'a mut Out<'o>,
}

/// Why a table would give its room to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Disuse {
    /// No player is present. It loses nothing by closing.
    Deserted,
    /// Nobody has moved for long at a `tarot` table, whose game ends if it closes.
    Idle,
}

#[derive(Debug)]
pub(super) struct Table {
    pub id: Name,
    /// See [`TableKey`].
    pub namesake: u32,
    /// The address that the table counts against while it waits, if any.
    pub creator: Option<IpAddr>,
    /// When a player was last present, as the server counts.
    pub last_use: u64,
    pub safety: Safety,
    pub setup: Setup,
    sitters: BySeat<Sitter>,
    standby: Standby,
    /// The seat of whoever created it, until they give it up.
    host: Option<Seat>,
    audience: Audience,
    noise: Noise,
    /// None until the game starts. A deal that is over stays until the next.
    deal: Option<Deal>,
    /// How many deals have started.
    deals: u32,
    turn: Turn,
    /// How many moves of this deal bots have made for the person of each seat.
    stand_ins: [u8; Seat::MAX],
    /// Whom this deal counts against, once a person has answered.
    played_from: Option<IpAddr>,
    totals: [i32; Seat::MAX],
    sheet: Sheet,
    shuffles: Random,
    /// Drawn with each deal, and stepped with each move.
    bot_seed: u64,
    /// When the table closes if nobody moves.
    idle_at: Time,
    /// Whether it has stayed open past that moment.
    is_idle: bool,
    clock_runs: bool,
    closed: bool,
}

impl Table {
    pub fn new(
        id: Name,
        setup: Setup,
        creator: Option<IpAddr>,
        idle_at: Time,
        shuffles: Random,
    ) -> Table {
        Table {
            id,
            namesake: 0,
            creator,
            last_use: 0,
            safety: Safety::default(),
            setup,
            sitters: Default::default(),
            standby: Standby::default(),
            host: Some(Seat::default()),
            audience: Audience::default(),
            noise: Noise::default(),
            deal: None,
            deals: 0,
            turn: Turn::new(Time::ZERO),
            stand_ins: [0; Seat::MAX],
            played_from: None,
            totals: [0; Seat::MAX],
            sheet: Sheet::default(),
            shuffles,
            bot_seed: 0,
            idle_at,
            is_idle: false,
            clock_runs: false,
            closed: false,
        }
    }

    /// Carries out a line from someone at the table. A refusal changes nothing.
    pub fn obey(
        &mut self,
        conn: ConnId,
        line: &ClientLine<'_>,
        cx: &mut Context<'_, '_>,
    ) -> Result<Cost, Refusal> {
        let seat = self.audience.seat_of(conn).ok_or(Refusal::Watching);
        match line {
            ClientLine::Nick(_) | ClientLine::Game(_) => return Err(Refusal::AtTable),
            ClientLine::Chat(text) => self.chat(conn, text, cx)?,
            ClientLine::Leave => self.leave(conn, cx),
            ClientLine::Bots => seat.and_then(|_| self.invite_bots(cx))?,
            ClientLine::Hint => self.hint(seat?, cx)?,
            _ => return self.answer(seat?, cx.clients[conn].ip, line, cx).map(|()| Cost::Free),
        }
        Ok(Cost::Request)
    }

    pub fn key(&self) -> TableKey {
        TableKey::new(self.id, self.namesake)
    }

    /// Whether a player is present.
    pub fn is_attended(&self) -> bool {
        self.audience.seats.iter().any(Option::is_some)
    }

    pub fn disuse(&self) -> Option<Disuse> {
        if self.is_attended() {
            self.is_idle.then_some(Disuse::Idle)
        } else {
            Some(Disuse::Deserted)
        }
    }

    /// How many seats are taken.
    pub fn seated(&self) -> u8 {
        self.sitters.iter().flatten().count() as u8
    }

    pub fn listing(&self) -> Option<Listing> {
        let Setup { kind, players, private, .. } = self.setup;
        (!private).then(|| Listing { id: self.id, kind, seated: self.seated(), players })
    }

    pub fn is_closed(&self) -> bool {
        self.closed
    }

    fn tell(&self, line: ServerLine<'_>, cx: &mut Context<'_, '_>) {
        cx.out.broadcast(self.audience.all(), line);
    }

    fn narrator<'a, 'o>(&'a self, out: &'a mut Out<'o>) -> Narrator<'a, 'o> {
        Narrator { audience: &self.audience, out }
    }
}

/// One value for each seat of a table, and none for the slots past it.
fn by_seat<T: Copy>(players: Players, value: impl Fn(Seat) -> Option<T>) -> BySeat<T> {
    core::array::from_fn(|index| players.seat(index + 1).and_then(&value))
}
