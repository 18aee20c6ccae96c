//! Cards as people write them, in English and French.

use alloc::string::String;
use core::str::FromStr;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::{Card, Rank, Suit};

/// Text that names no one card.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadCard {
    /// It is neither a number nor a name.
    #[error("{0:?} is no card: write a number from 0 to 77, or a name such as KH, R♥, T21 or EX")]
    Unknown(String),
    /// It is one card in English and another in French.
    #[error("that is {0} in English and {1} in French: write the suit in full")]
    Ambiguous(Card, Card),
}

impl FromStr for Card {
    type Err = BadCard;

    fn from_str(text: &str) -> Result<Self, BadCard> {
        let name: String = fold(text.trim()).collect();
        match [Reading::ENGLISH, Reading::FRENCH].map(|reading| reading.card(&name)) {
            [Some(english), Some(french)] if english != french => {
                Err(BadCard::Ambiguous(english, french))
            }
            [english, french] => english.or(french).ok_or_else(|| BadCard::Unknown(excerpt(text))),
        }
    }
}

/// A way to read what is ambiguous: one-letter suits, and bare numbers.
#[derive(Clone, Copy)]
pub(super) struct Reading {
    /// Suits are T, P, C, K rather than C, S, H, D.
    pub french: bool,
    /// A bare 21 is the trump, rather than card number 21.
    pub bare_trumps: bool,
}

impl Reading {
    pub const ENGLISH: Self = Self { french: false, bare_trumps: false };
    pub const FRENCH: Self = Self { french: true, bare_trumps: false };

    /// Reads a list of cards, calling `found` with each. A name can run over several words.
    pub fn cards<E: From<BadCard>>(
        self,
        text: &str,
        mut found: impl FnMut(Card) -> Result<(), E>,
    ) -> Result<(), E> {
        for item in text.split([',', ';']) {
            let mut words = item.split_whitespace();
            while let Some(first) = words.next() {
                let mut name: String = fold(first).collect();
                let mut card = self.card(&name);
                let mut ahead = words.clone();
                for _ in 0..2 {
                    let Some(word) = ahead.next() else { break };
                    // Only a word that is no card itself continues one that is.
                    let word: String = fold(word).collect();
                    if card.is_some() && self.card(&word).is_some() {
                        break;
                    }
                    name.extend([" ", &word]);
                    if let Some(longer) = self.card(&name) {
                        (card, words) = (Some(longer), ahead.clone());
                        break;
                    }
                }
                found(card.ok_or_else(|| BadCard::Unknown(excerpt(first)))?)?;
            }
        }
        Ok(())
    }

    /// Reads one folded name.
    fn card(self, name: &str) -> Option<Card> {
        if name.bytes().all(|byte| byte.is_ascii_digit()) {
            let number = name.parse().ok()?;
            return if self.bare_trumps { Card::trump(number) } else { Card::new(number) };
        }
        if name.len() > 32 || !name.starts_with(|c: char| c.is_alphanumeric() || !c.is_ascii()) {
            return None;
        }
        let mut parts = name.split([' ', '-', '_', '\'', '’']);
        let parts = match [(); 4].map(|()| parts.next()) {
            [Some("l" | "le" | "the"), Some(name), None, _] | [Some(name), None, ..] => {
                return self.compact(name);
            }
            [Some(rank), Some("of" | "de" | "d"), Some(suit), None]
            | [Some(rank), Some(suit), None, _] => (rank, suit),
            _ => return None,
        };
        self.pair(parts.0, parts.1)
    }

    fn compact(self, name: &str) -> Option<Card> {
        match name {
            "ex" | "exc" | "excuse" | "e" | "fool" | "*" | "★" => Some(Card::EXCUSE),
            "petit" => Some(Card::PETIT),
            _ => name.char_indices().find_map(|(at, _)| self.pair(&name[..at], &name[at..])),
        }
    }

    fn pair(self, first: &str, second: &str) -> Option<Card> {
        let plain = |rank, suit| Some(Card::plain(self.suit(suit)?, self.rank(rank)?));
        let trump = |value: &str, word| {
            let words = ["t", "a", "trump", "trumps", "atout", "atouts"];
            Card::trump(value.parse().ok().filter(|_| words.contains(&word))?)
        };
        // `T5` is a trump in both languages, while `5T` is a club in French.
        trump(second, first)
            .or_else(|| plain(first, second))
            .or_else(|| trump(first, second))
            .or_else(|| plain(second, first).filter(|_| !first.is_ascii()))
    }

    fn rank(self, name: &str) -> Option<Rank> {
        match name {
            "a" | "ace" | "as" => Rank::new(1),
            "j" | "jack" | "v" | "valet" => Some(Rank::JACK),
            "c" | "n" | "kn" | "knight" | "cav" | "cavalier" => Some(Rank::KNIGHT),
            "q" | "queen" | "d" | "dame" | "reine" => Some(Rank::QUEEN),
            "k" | "king" | "r" | "roi" => Some(Rank::KING),
            _ => Rank::new(name.parse().ok().filter(|&pips| pips <= 10)?),
        }
    }

    fn suit(self, name: &str) -> Option<Suit> {
        Some(match (name, self.french) {
            ("c", false) | ("t", true) => Suit::Clubs,
            ("s", false) | ("p", true) => Suit::Spades,
            ("h", false) | ("c", true) => Suit::Hearts,
            ("d", false) | ("k", true) => Suit::Diamonds,
            _ => match name.strip_suffix(['s', 'x']).unwrap_or(name) {
                "♣" | "♧" | "club" | "tr" | "trefle" => Suit::Clubs,
                "♠" | "♤" | "spade" | "pi" | "pique" => Suit::Spades,
                "♥" | "♡" | "❤" | "heart" | "co" | "coeur" | "cœur" => Suit::Hearts,
                "♦" | "♢" | "diamond" | "ca" | "carreau" => Suit::Diamonds,
                _ => return None,
            },
        })
    }
}

/// `text` in lower case, without accents or the marks that ask for an emoji.
pub(super) fn fold(text: &str) -> impl Iterator<Item = char> {
    // Nearly all text is ASCII, which needs none of Unicode's tables.
    let (ascii, rest) = text.split_at(text.bytes().take_while(u8::is_ascii).count());
    let rest = rest.nfkd().filter(|&c| !is_combining_mark(c)).flat_map(char::to_lowercase);
    ascii.bytes().map(|byte| byte.to_ascii_lowercase().into()).chain(rest)
}

/// Enough of `text` to find it again.
pub(super) fn excerpt(text: &str) -> String {
    text.trim().chars().take(32).collect()
}
