//! `oudler tarot bot`.
