//! `oudler tarot play`.
