//! One suite over real sockets, written once and run on each runtime.

mod feed;
mod ogc;
mod runtime;
mod same_bytes;
mod tarot;
