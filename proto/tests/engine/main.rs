//! The engine, as a loop and a machine see it.

mod backpressure;
mod cost;
mod crowds;
mod datagrams;
mod framing;
mod lifecycle;
mod rig;
mod saving;
mod timers;
mod world;
