//! The feed's server and replica, in memory.

mod admission;
mod allocation;
mod bursts;
mod calls;
mod client;
mod declarations;
mod demo;
mod faults;
mod random;
mod readers;
mod redial;
mod saving;
mod support;
mod turns;
mod vectors;
mod views;
