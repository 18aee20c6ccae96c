//! Following a table line by line: its picture, and the seat's knowledge.

use super::{Change, PlayerEvent, Question, TableView};
use crate::engine::{Outbox, Time};
use crate::tarot::rules::{Action, Illegal, Knowledge, Phase};
use crate::tarot::wire::{
    Announcement, Chien, Choices, ClientLine, Entry, Name, ServerLine, Setup, Topic,
};

#[derive(Debug)]
pub(super) struct Visit {
    pub view: TableView,
    pub knowledge: Option<Knowledge>,
    /// How to come back after a lost connection.
    pub way_back: Option<Entry>,
    /// False while the server is bringing the player up to date, or cannot be heard.
    pub live: bool,
    /// The parts of a question that come before its last line.
    coming: Question,
    /// Whether the server has just refused a line that was no answer. It then repeats its question,
    /// even if the answer is on its way.
    pub repeating: bool,
}

impl Visit {
    pub fn new(id: Name, setup: Setup, way_back: Option<Entry>) -> Visit {
        let coming = Question { topic: Topic::Game, choices: Choices::default() };
        let view = TableView::new(id, setup);
        Visit { view, knowledge: None, way_back, live: false, coming, repeating: false }
    }

    pub fn question(&self) -> Option<Question> {
        self.view.deal.as_ref()?.question
    }

    pub fn forget_question(&mut self) {
        self.view.deal.iter_mut().for_each(|deal| deal.question = None);
    }

    /// Takes in any line that is sent at a table, and returns what it changed in the deal.
    pub fn observe(
        &mut self,
        now: Time,
        line: &ServerLine<'_>,
        sheet_rows: usize,
        out: &mut Outbox<'_, PlayerEvent>,
    ) -> Option<Change> {
        if let Err(why) = self.learn(line) {
            log::warn!("tarot: the server's account of the deal cannot be true: {why}");
            self.knowledge = None;
        }
        if self.view.observe(now, line, sheet_rows) && self.live {
            out.emit(PlayerEvent::Table);
        }
        let repeating = self.repeating;
        self.repeating &= matches!(line, ServerLine::Choices(_) | ServerLine::Order(..));
        let change = match *line {
            ServerLine::Live => {
                self.live = true;
                out.emit(PlayerEvent::Arrived);
                Change::CaughtUp
            }
            ServerLine::Choices(choices) => {
                self.coming.choices = choices;
                return None;
            }
            _ if *line == ServerLine::ask(self.coming.topic) => {
                let asked = self.coming;
                self.coming.choices = Choices::default();
                if repeating && self.question().is_none() {
                    return None;
                }
                self.view.deal.as_mut()?.question = Some(asked);
                Change::Asked
            }
            _ => {
                match *line {
                    ServerLine::Order(topic, _) => self.coming.topic = topic,
                    ServerLine::Deal(..) => self.view.deal = Some(Default::default()),
                    _ => {}
                }
                let change = self.view.deal.as_mut()?.observe(line, self.view.seat)?;
                // A question may have been repeated while its answer was on its way.
                if !matches!(change, Change::TimedOut(..)) {
                    self.forget_question();
                }
                change
            }
        };
        let deal = self.view.deal.as_ref().filter(|_| self.live)?;
        if let (Change::Turn | Change::Ended, Some(clock)) = (change, &mut self.view.clock) {
            clock.ends = now + clock.turn;
        }
        out.emit(PlayerEvent::Deal(change, *deal));
        Some(change)
    }

    fn learn(&mut self, line: &ServerLine<'_>) -> Result<(), Illegal> {
        let TableView { setup, seat: Some(own), deal: Some(deal), .. } = &self.view else {
            return Ok(());
        };
        if let &ServerLine::Hand(hand) = line
            && deal.hand.is_empty()
            && deal.taker.is_none()
        {
            let mut known = Knowledge::new(setup.players, setup.rules, *own, hand)?;
            known.observe_order(Phase::Bid, setup.players.after(deal.dealer))?;
            self.knowledge = Some(known);
        }
        let Some(known) = &mut self.knowledge else { return Ok(()) };
        match *line {
            ServerLine::Deal(..) => self.knowledge = None,
            ServerLine::Order(topic, Some(seat)) => {
                topic.phase().map_or(Ok(()), |phase| known.observe_order(phase, seat))?;
            }
            ServerLine::Board(cards) | ServerLine::EndOfTurn(cards) => {
                known.observe_trick(&cards)?
            }
            ServerLine::PetitSec(seat) => known.observe_petit_sec(seat)?,
            ServerLine::Bids(bids) => known.observe_bids(&bids)?,
            ServerLine::Chien(Chien(cards)) => known.observe_chien(cards)?,
            ServerLine::ChienIsValid(Chien(cards)) => {
                known.observe(*own, Action::Discard(cards))?
            }
            ServerLine::TrumpsInChien(cards) => known.observe_discarded_trumps(cards)?,
            ServerLine::Announce(seat, Announcement::Misere(misere)) => {
                known.observe_misere(seat, misere)?;
            }
            ServerLine::Announce(seat, said) => {
                let topics = [Topic::Call, Topic::Chelem, Topic::Poignee].into_iter();
                let mut actions =
                    topics.filter_map(|topic| ClientLine::Announce(said).action(topic));
                known.observe(seat, actions.next().ok_or(Illegal::Contradiction)?)?;
            }
            _ => {}
        }
        Ok(())
    }
}
