//! English and French. Each sentence stands beside its translation, where it is used.

use std::str::FromStr;

use oudler_runtimes::proto::engine::CloseReason;
use oudler_runtimes::proto::tarot::bot::Level;
use oudler_runtimes::proto::tarot::rules::{Action, Bid, Card, Cards, Contract, Illegal, Rank};
use oudler_runtimes::proto::tarot::wire::{Closure, ErrorCode};
use oudler_runtimes::proto::tarot::{Departure, Stop};

/// Formats the English sentence or the French one.
macro_rules! say {
    ($lang:expr, $english:literal, $french:literal $(,)?) => {
        match $lang {
            $crate::tarot::play::words::Lang::English => format!($english),
            $crate::tarot::play::words::Lang::French => format!($french),
        }
    };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lang {
    English,
    French,
}

impl FromStr for Lang {
    type Err = &'static str;

    /// Also reads a locale, such as `fr_CA.UTF-8`.
    fn from_str(text: &str) -> Result<Lang, Self::Err> {
        match text.trim().to_lowercase().split(['_', '-', '.']).next() {
            Some("en" | "english" | "anglais") => Ok(Lang::English),
            Some("fr" | "french" | "français" | "francais") => Ok(Lang::French),
            _ => Err("expected en or fr"),
        }
    }
}

impl Lang {
    pub fn of_locale() -> Lang {
        sys_locale::get_locale().and_then(|locale| locale.parse().ok()).unwrap_or(Lang::English)
    }

    pub fn pick<T>(self, english: T, french: T) -> T {
        if self == Lang::English { english } else { french }
    }

    pub fn rank(self, rank: Rank) -> String {
        match (self, rank.value().checked_sub(Rank::JACK.value())) {
            (Lang::French, Some(court)) => ["V", "C", "D", "R"][usize::from(court)].into(),
            _ => rank.to_string(),
        }
    }

    pub fn card(self, card: Card) -> String {
        match (card.rank().zip(card.suit()), card.trump_value()) {
            (Some((rank, suit)), _) => format!("{}{}", self.rank(rank), suit.symbol()),
            (_, Some(value)) if self == Lang::French => format!("A{value}"),
            _ => card.to_string(),
        }
    }

    pub fn cards(self, cards: Cards) -> String {
        cards.iter().map(|card| self.card(card)).collect::<Vec<_>>().join(" ")
    }

    pub fn bid(self, bid: Bid) -> &'static str {
        match bid {
            Bid::Pass => self.pick("Pass", "Passe"),
            Bid::Take(contract) => self::contract(contract),
        }
    }

    pub fn action(self, action: Action) -> String {
        match action {
            Action::Bid(bid) => self.bid(bid).into(),
            Action::Call(card) | Action::Card(card) => self.card(card),
            Action::Discard(cards) => self.cards(cards),
            Action::Chelem(true) => "Chelem".into(),
            Action::Chelem(false) => self.pick("No chelem", "Pas de chelem").into(),
            Action::Poignee(Some(_)) => self.pick("show the poignée", "montrer la poignée").into(),
            Action::Poignee(None) => self.pick("no poignée", "pas de poignée").into(),
        }
    }

    pub fn level(self, level: Level) -> String {
        self.pick(level.to_string(), ["facile", "moyen", "difficile"][level as usize].into())
    }

    /// A count with its noun: 0 is plural in English only.
    pub fn count(self, count: usize, english: &str, french: &str) -> String {
        let plural = if self.pick(count != 1, count > 1) { "s" } else { "" };
        format!("{count} {}{plural}", self.pick(english, french))
    }

    /// The rule that forbids a move.
    pub fn rule(self, why: Illegal) -> String {
        sentence(&match why {
            _ if self == Lang::English => why.to_string(),
            Illegal::DiscardSize(size) => format!("il faut écarter {size} cartes"),
            Illegal::DiscardKept(_) => "on n'écarte ni roi ni bout".into(),
            Illegal::DiscardTrump(card) => {
                format!("on n'écarte pas d'atout en gardant {}", self.card(card))
            }
            Illegal::PoigneeSize([single, double, triple]) => {
                format!("une poignée compte {single}, {double} ou {triple} atouts")
            }
            Illegal::NotATrump(_) => "une poignée ne compte que des atouts".into(),
            Illegal::ExcuseHidesTrump => "on ne montre l'Excuse qu'avec tous ses atouts".into(),
            Illegal::CalledSuit(card) => {
                format!("on n'entame pas dans la couleur appelée, sauf du {}", self.card(card))
            }
            Illegal::MustFollow(suit) => {
                let suit = ["trèfle", "pique", "cœur", "carreau"][suit as usize];
                format!("il faut fournir à {suit}")
            }
            Illegal::MustTrump => "il faut jouer atout".into(),
            Illegal::MustOvertrump(value) => format!("il faut monter sur le {value}"),
            _ => "les règles l'interdisent".into(),
        })
    }

    /// What the server refused. Its own `text` is in English.
    pub fn refusal(self, code: ErrorCode, text: &str) -> String {
        sentence(&match code {
            _ if self == Lang::English => text.into(),
            ErrorCode::NameTaken => "ce nom est déjà pris".into(),
            ErrorCode::NoTable => "cette table n'existe pas, ou n'existe plus".into(),
            ErrorCode::TableFull => "toutes les places sont prises".into(),
            _ => format!("le serveur refuse : {text}"),
        })
    }

    pub fn departure(self, why: Departure) -> String {
        sentence(&match why {
            _ if self == Lang::English => why.to_string(),
            Departure::Chosen => "vous avez quitté la table".into(),
            Departure::TimedOut => "vous avez trop souvent dépassé le temps".into(),
            Departure::GameStopped(seat) => format!("le départ de la place {seat} arrête le jeu"),
            Departure::Closed(Closure::Idle) => "la table a fermé : personne ne jouait".into(),
            Departure::Closed(_) => "la table a fermé : il ne reste aucun joueur".into(),
            Departure::Lost => "la connexion est perdue, et votre place avec elle".into(),
        })
    }

    /// Why the program ends, as the line of its failure.
    pub fn stop(self, why: &Stop) -> String {
        match why {
            Stop::Unreachable(CloseReason::Rejected) if self == Lang::French => {
                "le serveur n'a pas de WebSocket à ce chemin".into()
            }
            Stop::Unreachable(CloseReason::UnknownName) => say!(
                self,
                "no address was found for that name; check --server",
                "aucune adresse ne correspond à ce nom ; vérifiez --server",
            ),
            Stop::Unreachable(why) => say!(
                self,
                "{why}; start `oudler serve` there, or leave out --server to play bots",
                "le serveur ne répond pas ; lancez-y `oudler serve`, ou jouez sans --server",
            ),
            _ if self == Lang::English => why.to_string(),
            Stop::Dismissed(why) => format!("le serveur a fermé la connexion : {why}"),
            _ => "votre place a été reprise depuis une autre connexion".into(),
        }
    }
}

/// Contracts keep their French names in English.
pub fn contract(contract: Contract) -> &'static str {
    ["Prise", "Garde", "Garde sans", "Garde contre"][contract as usize]
}

/// A score with its sign.
pub fn signed(score: i32) -> String {
    if score == 0 { "0".into() } else { format!("{score:+}") }
}

fn sentence(clause: &str) -> String {
    let mut letters = clause.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect()
}
