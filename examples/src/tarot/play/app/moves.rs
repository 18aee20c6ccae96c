//! The user's moves in a deal.

use oudler_runtimes::proto::tarot::bot::{self, Level};
use oudler_runtimes::proto::tarot::rules::{Action, Card, Cards, Suit};
use oudler_runtimes::proto::tarot::wire::Topic;
use oudler_runtimes::proto::tarot::{DealView, PlayerCommand};
use ratatui::crossterm::event::KeyCode;

use super::{App, Choice};

impl App {
    /// Whether the user can still ask to be asked about a chelem.
    pub fn may_plan_chelem(&self) -> bool {
        let (Some(deal), Some(own)) = (self.deal(), self.seat()) else { return false };
        let in_time = matches!(deal.turn, Some((Topic::Bid | Topic::Call | Topic::Chien, _)));
        in_time && deal.taker.is_none_or(|(taker, _)| taker == own)
    }

    pub(super) fn choose(&mut self, key: KeyCode) {
        let Some(choice) = &mut self.choice else {
            if key == KeyCode::Char(' ') {
                self.pacer.hurry();
            }
            return;
        };
        let size = self.table.as_ref().map_or(0, |table| table.setup.players.chien_size());
        match key {
            KeyCode::Left => choice.step(-1),
            KeyCode::Right => choice.step(1),
            KeyCode::Up | KeyCode::BackTab => choice.jump(-1),
            KeyCode::Down | KeyCode::Tab => choice.jump(1),
            KeyCode::Home => choice.cursor = 0,
            KeyCode::End => choice.cursor = choice.options.len().saturating_sub(1),
            KeyCode::Char(' ') if choice.picks() => choice.toggle(),
            KeyCode::Enter if choice.topic == Topic::Chien && choice.picked.len() < size => {
                choice.toggle();
            }
            KeyCode::Enter => self.answer(),
            KeyCode::Char('p') | KeyCode::Esc if choice.topic == Topic::Poignee => {
                self.choice = self.open_choice();
            }
            KeyCode::Char('p') => self.choice = choice.poignee().or(self.choice.take()),
            KeyCode::Char('h') if choice.topic != Topic::PlayAgain => {
                self.commands.push(PlayerCommand::Hint);
            }
            _ => {}
        }
    }

    /// A first click points at a card, so that a stray one plays nothing.
    pub(super) fn click(&mut self, option: Action) {
        let Some(choice) = &mut self.choice else { return };
        let pointed_at = choice.action() == Some(option);
        if !choice.point_at(option) {
            return;
        }
        if choice.picks() {
            choice.toggle();
        } else if pointed_at {
            self.answer();
        }
    }

    /// Answers a question that would only nag, and returns whether it did.
    pub(super) fn answer_unasked(&mut self, deal: &DealView) -> bool {
        let action = match (deal.question.map(|open| open.topic), self.after_poignee.take()) {
            (Some(Topic::Card), Some(card)) => Action::Card(card),
            (Some(Topic::Chelem), _) if !self.wants_chelem && !could_sweep(deal) => {
                Action::Chelem(false)
            }
            _ => return false,
        };
        self.commands.push(PlayerCommand::Act(action));
        true
    }

    /// Says the hint, and makes it the answer that Enter gives.
    pub(super) fn take_hint(&mut self, mut action: Action) {
        let Some(choice) = &mut self.choice else { return };
        match action {
            Action::Discard(cards) => choice.picked = cards,
            Action::Poignee(Some(cards)) => {
                self.choice = choice.poignee().map(|poignee| Choice { picked: cards, ..poignee });
            }
            // The server will not be asked about the card until it has been chosen.
            Action::Poignee(None) if choice.topic == Topic::Card => {
                let think = |known| bot::decide(&known, Level::Hard, Level::Hard.budget(), 0);
                action = choice.known.and_then(think).unwrap_or(action);
                choice.point_at(action);
            }
            _ => _ = choice.point_at(action),
        }
        let (lang, advice) = (self.settings.lang, self.settings.lang.action(action));
        self.remark = Some(say!(lang, "Hint: {advice}", "Conseil : {advice}"));
    }

    fn answer(&mut self) {
        let Some(choice) = &self.choice else { return };
        let command = match choice.action() {
            None => PlayerCommand::PlayAgain(true),
            Some(Action::Card(card)) if !choice.showable.is_empty() => {
                self.after_poignee = Some(card);
                PlayerCommand::Act(Action::Poignee(None))
            }
            Some(action) => {
                if let Some(Err(why)) = self.player().knowledge().map(|known| known.check(action)) {
                    self.remark = Some(self.settings.lang.rule(why));
                    return;
                }
                PlayerCommand::Act(action)
            }
        };
        self.commands.push(command);
        self.pacer.acknowledge();
        (self.choice, self.remark) = (None, None);
    }
}

/// Whether a chelem is worth a question: the hand has the 21, and at most two plain cards that
/// another could beat in their suit.
fn could_sweep(deal: &DealView) -> bool {
    let others = Cards::ALL - deal.hand - deal.discard;
    let beatable = |card: &Card| {
        let suit = card.suit().map_or(Cards::EMPTY, Suit::cards);
        others.intersects(suit & Cards::above(*card))
    };
    deal.hand.contains(Card::TWENTY_ONE) && deal.hand.iter().filter(beatable).count() <= 2
}
