//! The tarot bots, through their public interface.

mod contract;
mod judgement;
mod strength;
#[allow(dead_code, reason = "the rules' tests use the rest")]
#[path = "../tarot_rules/support.rs"]
mod support;
