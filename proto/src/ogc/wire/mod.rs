//! The messages of both dialects, read and written by one codec for both sides.

pub mod extended;
pub mod plain;
