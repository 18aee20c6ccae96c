//! An answer while the user makes it up.

use oudler_runtimes::proto::tarot::Question;
use oudler_runtimes::proto::tarot::rules::{Action, Card, Cards, Knowledge, Poignee, Suit};
use oudler_runtimes::proto::tarot::wire::Topic;

/// Black and red alternate, and the trumps follow.
const SUITS: [Suit; 4] = [Suit::Spades, Suit::Hearts, Suit::Clubs, Suit::Diamonds];

pub fn in_display_order(cards: Cards) -> impl Iterator<Item = Card> {
    let groups = SUITS.map(Suit::cards).into_iter().chain([Cards::ALL - Cards::PLAIN]);
    groups.flat_map(move |group| cards & group)
}

pub struct Choice {
    /// What the user is doing. A poignée is offered beside the first card, so that one who wants
    /// none has nothing to answer.
    pub topic: Topic,
    /// What the cursor can be on. A card of the hand is an `Action::Card`, whatever the topic.
    pub options: Vec<Action>,
    pub cursor: usize,
    /// The discard or the poignée so far.
    pub picked: Cards,
    /// The cards that a poignée can be made of, while one is on offer.
    pub showable: Cards,
    /// What the seat knows, as it will be once any poignée is declined.
    pub known: Option<Knowledge>,
}

impl Choice {
    pub fn new(question: Question, known: Option<&Knowledge>) -> Choice {
        let (Question { mut topic, choices }, mut known) = (question, known.copied());
        let (mut cards, mut showable) = (choices.cards(), Cards::EMPTY);
        if let (Topic::Poignee, Some(known)) = (topic, &mut known)
            && known.observe(known.seat(), Action::Poignee(None)).is_ok()
        {
            (topic, showable, cards) = (Topic::Card, cards, known.choices());
        }
        let options: Vec<_> = match topic {
            Topic::Bid => choices.bids().map(Action::Bid).collect(),
            Topic::Call => in_display_order(cards).map(Action::Call).collect(),
            Topic::Chelem => vec![Action::Chelem(false), Action::Chelem(true)],
            _ => in_display_order(cards).map(Action::Card).collect(),
        };
        // Nobody should call their own king by pressing Enter.
        let hand = known.map_or(Cards::EMPTY, |known| known.hand());
        let own = |option: &Action| matches!(*option, Action::Call(card) if hand.contains(card));
        let cursor = options.iter().position(|option| !own(option)).unwrap_or(0);
        Choice { topic, options, cursor, picked: Cards::EMPTY, showable, known }
    }

    /// The choice of a poignée, starting from the largest.
    pub fn poignee(&self) -> Option<Choice> {
        let (_, picked) = Poignee::largest(self.known?.board().players(), self.showable)?;
        Some(Choice {
            topic: Topic::Poignee,
            options: self.showable.iter().map(Action::Card).collect(),
            cursor: 0,
            picked,
            ..*self
        })
    }

    pub fn largest_poignee(&self) -> Option<Poignee> {
        Some(Poignee::largest(self.known?.board().players(), self.showable)?.0)
    }

    /// Whether the answer is several cards.
    pub fn picks(&self) -> bool {
        matches!(self.topic, Topic::Chien | Topic::Poignee)
    }

    /// The cards of the hand that can be chosen.
    pub fn cards(&self) -> Cards {
        self.options.iter().copied().filter_map(card).collect()
    }

    /// The card under the cursor.
    pub fn card(&self) -> Option<Card> {
        card(*self.options.get(self.cursor)?)
    }

    /// The answer, as it stands.
    pub fn action(&self) -> Option<Action> {
        match self.topic {
            Topic::Chien => Some(Action::Discard(self.picked)),
            Topic::Poignee => Some(Action::Poignee(Some(self.picked).filter(|it| !it.is_empty()))),
            _ => self.options.get(self.cursor).copied(),
        }
    }

    pub fn step(&mut self, by: isize) {
        let count = self.options.len().max(1);
        self.cursor = (self.cursor + count).saturating_add_signed(by) % count;
    }

    /// Steps to the nearest card of another suit, or by one if there is none.
    pub fn jump(&mut self, by: isize) {
        let suit = self.card().map(Card::suit);
        for _ in 0..=self.options.len() {
            self.step(by);
            if self.card().map(Card::suit) != suit {
                break;
            }
        }
    }

    /// Moves the cursor to `option`, and returns whether there is one.
    pub fn point_at(&mut self, option: Action) -> bool {
        let found = self.options.iter().position(|&other| other == option);
        self.cursor = found.unwrap_or(self.cursor);
        found.is_some()
    }

    pub fn toggle(&mut self) {
        let card = self.card().map_or(Cards::EMPTY, Cards::of);
        self.picked = (self.picked - card) | (card - self.picked);
    }
}

fn card(option: Action) -> Option<Card> {
    if let Action::Card(card) = option { Some(card) } else { None }
}
