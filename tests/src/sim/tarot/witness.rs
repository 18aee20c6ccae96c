//! All that one connection is told at a table, held against the deal as it truly went.

use oudler_proto::tarot::rules::{Action, Card, Cards, Deal, Seat};
use oudler_proto::tarot::wire::{Announcement, Chien, Name, ServerLine, SheetRow};

use super::ledger::DealId;
use crate::sim::stage::Stage;

pub struct Witness {
    table: Name,
    seat: Option<Seat>,
    last_row: Option<SheetRow>,
    deal: Option<Account>,
}

/// What has been said of one deal.
#[derive(Debug, Default)]
struct Account {
    number: u32,
    hands: Vec<Cards>,
    played: Vec<(Seat, Card)>,
    /// Each card named in any other way, but for the call.
    shown: Cards,
    chien: Cards,
    called: Option<Card>,
    partner: Option<Seat>,
    /// Whether a watcher came after its start.
    late: bool,
}

impl Witness {
    pub fn new(table: Name) -> Witness {
        Witness { table, seat: None, last_row: None, deal: None }
    }

    pub fn hear(&mut self, line: &ServerLine<'_>, stage: &mut Stage) {
        match *line {
            ServerLine::Token(ticket) if stage.is_durable() => {
                assert!(
                    stage.ledger.has_saved(ticket.token),
                    "a token was told before it was saved"
                );
                stage.counts.add("tarot: tokens found saved when told");
            }
            ServerLine::Resume(seat, _, _, totals) => {
                self.seat = seat;
                assert_eq!(totals.iter().flatten().sum::<i32>(), 0, "the totals are {totals:?}");
            }
            ServerLine::Sheet(row) => self.check_row(row, stage),
            ServerLine::Deal(number, _) => {
                self.deal = Some(Account { number, ..Account::default() })
            }
            ServerLine::EndOfGame(ending) => {
                let account = self.deal.take().expect("a deal ended that never began");
                let scores = ending.verdict.map(|it| it.scores.map(Option::unwrap_or_default));
                self.check_ending(&account, (scores, ending.aside), stage);
            }
            _ => {
                let Some(account) = &mut self.deal else { return };
                if let ServerLine::Hand(hand) = *line
                    && account.hands.is_empty()
                    && stage.is_durable()
                {
                    stage.ledger.dealt((self.table, account.number), hand);
                }
                account.note(line);
            }
        }
    }

    fn check_row(&mut self, row: SheetRow, stage: &Stage) {
        let scores = row.scores.map(Option::unwrap_or_default);
        let is_true = stage.ledger.endings(&(self.table, row.deal)).any(|ending| {
            ending.deal.settlement().is_some_and(|it| (it.taker, it.scores) == (row.taker, scores))
        });
        assert!(is_true, "no deal at {} ended as {row:?}", self.table);
        if let Some(last) = self.last_row.replace(row) {
            let sums = std::array::from_fn(|seat| Some(last.totals[seat]? + scores[seat]));
            assert!(last.deal < row.deal && row.totals == sums, "{row:?} follows {last:?}");
        }
    }

    fn check_ending(&self, account: &Account, told: (Option<[i32; 5]>, Cards), stage: &mut Stage) {
        let id: DealId = (self.table, account.number);
        let mut verdict = Err("no deal ended so");
        for ending in stage.ledger.endings(&id) {
            let deal = &ending.deal;
            if verdict.is_err() && (deal.settlement().map(|it| it.scores), deal.aside()) == told {
                let unsafe_to_tell = stage.is_durable() && !ending.saved;
                verdict = account.agrees_with(deal, self.seat);
                verdict = verdict.and(require(!unsafe_to_tell, "it was told before it was saved"));
            }
        }
        if let Err(why) = verdict {
            panic!("deal {id:?}, as place {:?} heard it: {why}: {account:?}", self.seat);
        }
        stage.counts.add("tarot: accounts of a deal checked");
    }
}

impl Account {
    fn note(&mut self, line: &ServerLine<'_>) {
        match *line {
            ServerLine::Hand(hand) => self.hands.push(hand),
            ServerLine::Board(cards) | ServerLine::EndOfTurn(cards) => {
                let plays = (0..Seat::MAX).filter_map(|at| Seat::from_index(at).zip(cards[at]));
                for play in plays {
                    if !self.played.contains(&play) {
                        self.played.push(play);
                    }
                }
            }
            ServerLine::Chien(Chien(cards)) => self.chien |= cards,
            ServerLine::KingInChien(card) => self.chien = self.chien.with(card),
            ServerLine::Choices(choices) if !self.is_call(choices.cards()) => {
                self.shown |= choices.cards();
            }
            ServerLine::CardIsValid(card) => self.shown = self.shown.with(card),
            ServerLine::ChienIsValid(Chien(cards))
            | ServerLine::TrumpsInChien(cards)
            | ServerLine::Announce(_, Announcement::Poignee(cards)) => self.shown |= cards,
            ServerLine::Announce(_, Announcement::Call(card)) => self.called = Some(card),
            ServerLine::Partner(seat) => self.partner = Some(seat),
            ServerLine::Tricks(_) => self.late = true,
            // The called card is on the table by the next turn, or the partner was given away.
            ServerLine::Order(..) if !self.late => {
                let fell = |seat| self.called.is_some_and(|it| self.played.contains(&(seat, it)));
                assert!(self.partner.is_none_or(fell), "the partner was told too soon: {self:?}");
            }
            _ => {}
        }
    }

    /// Only a call offers all four kings, which may be anyone's.
    fn is_call(&self, choices: Cards) -> bool {
        self.called.is_none() && self.chien.is_empty() && choices & Cards::KINGS == Cards::KINGS
    }

    fn agrees_with(&self, deal: &Deal, seat: Option<Seat>) -> Result<(), &'static str> {
        let (board, layout) = (deal.board(), deal.layout());
        let chien_shown = board.contract().is_some_and(|contract| contract.takes_chien());
        let chien = if chien_shown { layout.chien() } else { Cards::EMPTY };
        require(self.chien == chien || (self.late && self.chien.is_empty()), "the wrong chien")?;

        let mut hands = Vec::from_iter(seat.map(|seat| layout.hand(seat)));
        if chien_shown && seat == board.taker() {
            hands.extend([hands[0] | chien, (hands[0] | chien) - deal.aside()]);
        }
        require(self.hands == hands, "the wrong hand")?;

        let poignees = deal.history().filter_map(|(_, action)| match action {
            Action::Poignee(cards) => cards,
            _ => None,
        });
        let visible = poignees.chain(hands).fold(board.discarded_trumps(), |all, it| all | it);
        require((self.shown - visible).is_empty(), "a hidden card was named")?;

        let plays: Vec<_> = board.plays().collect();
        let seen = if self.late {
            self.played.iter().all(|it| plays.contains(it))
        } else {
            self.played == plays
        };
        require(seen, "other cards were played")?;
        require((self.called, self.partner) == (board.called(), board.partner()), "the wrong call")
    }
}

fn require(holds: bool, otherwise: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(otherwise) }
}
