//! The tarot table: French Tarot over the Maitretarot protocol.

pub mod bot;
pub mod rules;
