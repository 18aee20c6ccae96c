//! Multiplayer protocols as pure state machines: no socket, clock, thread, file or OS randomness.

#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;
#[cfg(feature = "web")]
extern crate std;

#[cfg(feature = "web")]
pub mod bundle;
pub mod engine;
pub mod feed;
pub mod ogc;
pub mod sim;
pub mod tarot;
#[cfg(feature = "web")]
pub mod web;
