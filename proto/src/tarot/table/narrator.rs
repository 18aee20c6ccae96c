//! Who is told what of a deal. Apart from a player's own choices and hints, every line that names
//! a card is sent from here.

use super::{Audience, by_seat};
use crate::engine::ConnId;
use crate::tarot::rules::{Action, Board, Card, Cards, Deal, Phase, Seat};
use crate::tarot::server::Out;
use crate::tarot::wire::{Announcement, Chien, Ending, ServerLine, SheetRow, Verdict, Working};

pub(super) struct Narrator<'a, 'o> {
    pub audience: &'a Audience,
    pub out: &'a mut Out<'o>,
}

impl Narrator<'_, '_> {
    pub fn opening(&mut self, number: u32, deal: &Deal) {
        self.tell_all(&ServerLine::Deal(number, deal.board().dealer()));
        for (seat, conn) in self.audience.players() {
            self.out.send(conn, ServerLine::Hand(deal.hand(seat)));
        }
        let board = deal.board();
        if let Some(seat) = board.petit_sec() {
            self.tell_all(&ServerLine::PetitSec(seat));
        }
        if board.petit_sec().is_none() || !board.is_void() {
            self.tell_all(&ServerLine::Bids(board.bids()));
        }
    }

    /// Tells what came of `action`, given the deal as it stands after it.
    pub fn action(&mut self, deal: &Deal, seat: Seat, action: Action) {
        let board = deal.board();
        match action {
            Action::Card(card) => self.card(board, seat, card),
            Action::Bid(_) => {
                self.tell_all(&ServerLine::Bids(board.bids()));
                self.taker(board);
            }
            Action::Call(card) => self.announce(seat, Some(Announcement::Call(card))),
            Action::Discard(cards) => {
                self.tell(seat, &ServerLine::ChienIsValid(Chien(cards)));
                self.tell(seat, &ServerLine::Hand(deal.hand(seat)));
                self.discarded_trumps(board);
            }
            Action::Chelem(announced) => {
                self.announce(seat, announced.then_some(Announcement::Chelem))
            }
            Action::Poignee(shown) => self.announce(seat, shown.map(Announcement::Poignee)),
        }
        if let (Phase::Discard, Some(taker)) = (board.phase(), board.taker()) {
            self.chien(board);
            self.tell(taker, &ServerLine::Hand(deal.hand(taker)));
        }
    }

    /// Tells whose turn it is. Whoever is `asked` gets the order with their question instead.
    pub fn turn(&mut self, deal: &Deal, asked: Option<ConnId>) {
        let board = deal.board();
        if board.phase() == Phase::Card {
            self.tell_all(&ServerLine::Board(board.trick().by_seat()));
        }
        let others = self.audience.all().filter(|&conn| Some(conn) != asked);
        self.out.broadcast(others, ServerLine::Order(board.phase().into(), board.turn()));
    }

    pub fn ending(&mut self, deal: &Deal, row: Option<SheetRow>) {
        let players = deal.board().players();
        let verdict = deal.settlement().map(|settled| {
            let (score, outcome) = (settled.score, settled.outcome);
            self.tell_all(&ServerLine::Score(Working {
                taker: settled.taker,
                partner: settled.partner,
                target: score.target,
                margin: score.margin,
                multiplier: score.multiplier,
                contract: score.contract,
                poignees: score.poignees,
                petit_au_bout: score.petit_au_bout,
                chelem: score.chelem,
                unit: score.unit,
                miseres: by_seat(players, |seat| Some(settled.miseres[seat.index()])),
            }));
            Verdict {
                contract: outcome.contract,
                made: score.made,
                points: outcome.points,
                oudlers: outcome.oudlers,
                scores: by_seat(players, |seat| Some(settled.scores[seat.index()])),
            }
        });
        if let Some(row) = row {
            self.tell_all(&ServerLine::Sheet(row));
        }
        self.tell_all(&ServerLine::EndOfGame(Ending { verdict, aside: deal.aside() }));
    }

    /// Tells the whole deal again, for a player who returns.
    pub fn replay(&mut self, number: u32, deal: &Deal) {
        let mut past = Deal::new(*deal.layout(), deal.board().dealer(), deal.board().rules());
        self.opening(number, &past);
        self.standing(&past);
        for (seat, action) in deal.history() {
            past.apply(seat, action).expect("a deal's own history is legal");
            self.action(&past, seat, action);
            if action.phase() != Phase::Poignee {
                self.standing(&past);
            }
        }
    }

    /// Tells what someone who walks up to the table could learn.
    pub fn summary(&mut self, number: u32, deal: &Deal) {
        let board = deal.board();
        self.opening(number, deal);
        self.taker(board);
        if let Some(taker) = board.taker() {
            self.announce(taker, board.called().map(Announcement::Call));
            if board.phase() == Phase::Discard {
                self.chien(board);
            }
            self.discarded_trumps(board);
            self.announce(taker, board.chelem_announced().then_some(Announcement::Chelem));
        }
        for seat in board.players().seats() {
            self.announce(seat, board.poignee(seat).map(Announcement::Poignee));
            self.announce(seat, board.misere(seat).map(Announcement::Misere));
        }
        self.partner(board);
        let won = |seat| Some((board.won_by(seat).len() / board.players().count()) as u8);
        self.tell_all(&ServerLine::Tricks(by_seat(board.players(), won)));
        self.standing(deal);
    }

    fn standing(&mut self, deal: &Deal) {
        if deal.turn().is_some() { self.turn(deal, None) } else { self.ending(deal, None) }
    }

    fn card(&mut self, board: &Board, seat: Seat, card: Card) {
        self.tell(seat, &ServerLine::CardIsValid(card));
        if board.played_by(seat) == Cards::of(card) {
            self.announce(seat, board.misere(seat).map(Announcement::Misere));
        }
        if board.called() == Some(card) {
            self.partner(board);
        }
        if let Some(trick) = board.last_trick().filter(|trick| trick.cards.last() == Some(&card))
            && let Some(winner) = trick.winner
        {
            self.tell_all(&ServerLine::EndOfTurn(trick.by_seat()));
            self.tell_all(&ServerLine::TrickWinner(winner));
        }
    }

    fn taker(&mut self, board: &Board) {
        if let Some((taker, contract)) = board.taker().zip(board.contract())
            && board.phase() != Phase::Bid
        {
            self.tell_all(&ServerLine::Taker(taker, contract));
        }
    }

    fn chien(&mut self, board: &Board) {
        self.tell_all(&ServerLine::Chien(Chien(board.chien())));
        for king in board.chien() & Cards::KINGS {
            self.tell_all(&ServerLine::KingInChien(king));
        }
    }

    fn discarded_trumps(&mut self, board: &Board) {
        if !board.discarded_trumps().is_empty() {
            self.tell_all(&ServerLine::TrumpsInChien(board.discarded_trumps()));
        }
    }

    fn partner(&mut self, board: &Board) {
        if let Some(partner) = board.partner() {
            self.tell_all(&ServerLine::Partner(partner));
        }
    }

    fn announce(&mut self, seat: Seat, announcement: Option<Announcement>) {
        if let Some(announcement) = announcement {
            self.tell_all(&ServerLine::Announce(seat, announcement));
        }
    }

    fn tell_all(&mut self, line: &ServerLine<'_>) {
        self.out.broadcast(self.audience.all(), line);
    }

    fn tell(&mut self, seat: Seat, line: &ServerLine<'_>) {
        if let Some(conn) = self.audience.conn(seat) {
            self.out.send(conn, line);
        }
    }
}
