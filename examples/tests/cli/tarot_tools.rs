//! `oudler tarot score`, `replay` and `arena`.
