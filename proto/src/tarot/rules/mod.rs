//! French Tarot for 3, 4 or 5 players, by the rules of the Fédération Française de Tarot.
//!
//! A [`Deal`] is the whole truth, a [`Board`] the part that everyone sees, and [`Knowledge`] what
//! one seat has seen. All three are plain values: they are `Copy`, and playing allocates nothing.

mod action;
mod bits;
mod board;
mod card;
mod cards;
mod deal;
mod files;
mod knowledge;
mod lane;
mod layout;
mod legal;
mod names;
mod possible;
mod record;
mod score;
mod seat;
mod trick;

pub use action::{Action, Bid, Contract, HouseRules, Misere, Phase, Poignee, UnknownWord};
pub use board::Board;
pub use card::{Card, Rank, Suit};
pub use cards::{Cards, CardsIter};
pub use deal::Deal;
pub use files::{BadLine, Fault, parse_deals, parse_records};
pub use knowledge::Knowledge;
pub use layout::{BadLayout, Layout};
pub use legal::Illegal;
pub use names::BadCard;
pub use possible::Impossible;
pub use record::Record;
pub use score::{BadPoints, Outcome, Points, Score, Settlement, Side};
pub use seat::{Players, Seat};
pub use trick::Trick;

pub(crate) use action::word;
pub(crate) use lane::Lane;
pub(crate) use trick::Contest;
