//! `oudler ogc`.
