//! The engine, as a loop and a machine see it.

mod backpressure;
mod cost;
mod crowds;
mod datagrams;
mod framing;
mod lifecycle;
mod names;
mod pausing;
mod rig;
mod saving;
mod shares;
mod timers;
mod world;
