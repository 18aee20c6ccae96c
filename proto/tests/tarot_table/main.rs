//! The tarot server and player, in memory.

mod bots;
mod clock;
mod cost;
mod crowds;
mod deal;
mod fairness;
mod limits;
mod lobby;
mod player;
mod resume;
mod rig;
#[allow(dead_code, reason = "the rules' own tests use the rest")]
#[path = "../tarot_rules/support.rs"]
mod rules;
mod saving;
mod seats;
mod secrets;
mod store;
mod time;
mod waiting;
