//! One table of the server.
//!
//! `seats` has who comes and goes, `play` the turns, `bots` their moves and hints, `clock` all that
//! time decides, `narrator` who is told what of a deal, `noise` how much else they can be made to
//! read, `sheet` the past scores, and `saved` what outlives the process.

mod audience;
mod bots;
mod clock;
mod narrator;
mod noise;
mod play;
mod saved;
mod seats;
mod sheet;

use alloc::vec::Vec;
use core::net::IpAddr;

pub(super) use self::seats::Role;

use self::audience::Audience;
use self::narrator::Narrator;
use self::noise::Noise;
use self::play::Turn;
use self::seats::Sitter;
use self::sheet::Sheet;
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

#[derive(Debug)]
pub(super) struct Table {
    pub id: Name,
    /// The address that the table counts against, if any.
    pub creator: Option<IpAddr>,
    pub safety: Safety,
    pub setup: Setup,
    sitters: BySeat<Sitter>,
    /// The seat of whoever created it, until they give it up.
    host: Option<Seat>,
    audience: Audience,
    noise: Noise,
    /// None until the game starts. A deal that is over stays until the next.
    deal: Option<Deal>,
    /// How many deals have started.
    deals: u32,
    turn: Turn,
    totals: [i32; Seat::MAX],
    sheet: Sheet,
    shuffles: Random,
    /// Drawn with each deal, and stepped with each move.
    bot_seed: u64,
    /// When the table closes if nobody moves.
    idle_at: Time,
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
            creator,
            safety: Safety::default(),
            setup,
            sitters: Default::default(),
            host: Some(Seat::default()),
            audience: Audience::default(),
            noise: Noise::default(),
            deal: None,
            deals: 0,
            turn: Turn::new(Time::ZERO),
            totals: [0; Seat::MAX],
            sheet: Sheet::default(),
            shuffles,
            bot_seed: 0,
            idle_at,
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
            _ => return self.answer(seat?, line, cx).map(|()| Cost::Free),
        }
        Ok(Cost::Request)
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
