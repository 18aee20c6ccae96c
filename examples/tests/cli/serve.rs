//! `oudler serve`.
