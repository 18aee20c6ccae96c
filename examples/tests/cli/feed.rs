//! `oudler feed`.
