//! The `oudler` program, run as a user runs it.

#[cfg(target_os = "linux")]
mod console;
mod feed;
mod harness;
mod http;
mod ogc;
mod ogc_names;
mod pauses;
mod serve;
#[cfg(target_os = "linux")]
mod service;
mod settings;
mod state;
mod tarot;
mod tarot_play;
mod tarot_tools;
mod web;
mod websocket;
