//! What every protocol stands on.
//!
//! A [`Machine`] holds a protocol's logic: it takes whole messages, commands and the time, and
//! writes to an [`Outbox`]. An [`Engine`] wraps any machine and owns what each loop would
//! otherwise get wrong: buffers, framing, backpressure, limits and timers. A loop tells the engine
//! what its sockets did, then calls [`Engine::flush`] with a [`Wire`] to learn what they must do.
//!
//! ```
//! use core::convert::Infallible;
//! use oudler_proto::engine::{Engine, Framing, Input, Machine, Outbox, Service, Time, Wait};
//! use oudler_proto::sim::Recorder;
//!
//! struct Echo;
//!
//! impl Machine for Echo {
//!     type Command = Infallible;
//!     type Event = Infallible;
//!
//!     fn handle(&mut self, _: Time, input: Input<'_>, out: &mut Outbox<'_, Infallible>) {
//!         if let Input::Message { conn, payload } = input {
//!             out.send(conn, payload);
//!         }
//!     }
//!
//!     fn command(&mut self, _: Time, _: Infallible, _: &mut Outbox<'_, Infallible>) {}
//! }
//!
//! let (mut engine, mut wire, now) = (Engine::new(Echo), Recorder::default(), Time::ZERO);
//! let conn = engine.accept(now, Service::MAIN, "127.0.0.1:5000".parse()?, Framing::Lines)?;
//! engine.receive(now, conn, b"hel");
//! engine.receive(now, conn, b"lo\r\n");
//! assert_eq!(engine.flush(now, &mut wire), Wait::Idle);
//! assert_eq!(wire.written(conn), b"hello\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod address;
mod backoff;
mod batch;
mod candidates;
mod child;
mod config;
mod connection;
mod driver;
mod encode;
mod framing;
mod gate;
mod holdings;
mod lookups;
mod machine;
mod outbox;
mod output;
mod rate;
mod saver;
mod saving;
mod seed;
mod share;
mod stats;
mod text;
mod time;
mod timers;
mod transport;
mod wire;

pub use address::{
    Network, NotANetwork, Route, Trust, canonical, host_block, parse_network, site_block,
};
pub use backoff::Backoff;
pub use batch::Batch;
pub use child::Child;
pub use config::{EngineConfig, Limits};
pub use driver::Engine;
pub use encode::{Encode, EncodeWith};
#[cfg(feature = "web")]
pub(crate) use framing::MAX_HEADERS;
#[cfg(feature = "web")]
pub use framing::{BadUrl, Payload};
pub use framing::{Endpoint, Framing};
pub use gate::{ConnectionCaps, Gate, Refusal};
pub use holdings::{Claim, Holdings};
pub use lookups::HostName;
pub use machine::{CloseReason, ConnId, ConnMap, Input, Machine, Service};
pub use outbox::Outbox;
pub use rate::{Bucket, Rate};
pub use saver::{Checkpoint, Saver, WallClock};
pub use saving::{Receipt, Restore, RestoreError, Save, Stored};
pub use seed::{KeyedHasher, KeyedMap, Random, Seed};
pub use share::fair_share;
pub use stats::Stats;
pub use text::Printable;
pub use time::Time;
pub use timers::Timers;
pub use wire::{Broken, Datagram, Datagrams, Wait, Wire};
