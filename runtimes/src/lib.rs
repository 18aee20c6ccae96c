//! Drives Oudler's sans-io machines on real sockets.
//!
//! A [`Node`] is an engine with its sockets. One shared module does all of its non-blocking I/O,
//! and a runtime adds only the waiting:
//!
//! | feature | module | what you get |
//! |---|---|---|
//! | `mio` (default) | `mio` | a blocking `run`, and a `Driver` to poll from a frame loop |
//! | `async-io` | `async_io` | one future, for any executor |
//! | `smol` | `smol` | tasks on your smol executor |
//!
//! [`Runtime`] runs a node on any of them as a blocking call.
//!
//! ```
//! use oudler_runtimes::proto::engine::{Engine, Framing, Service};
//! use oudler_runtimes::proto::sim::Probe;
//! use oudler_runtimes::{Node, Runtime};
//!
//! let mut node = Node::new(Engine::new(Probe::default()));
//! let addr = node.listen("127.0.0.1:0".parse()?, Service::MAIN, Framing::Lines)?;
//! assert_ne!(addr.port(), 0);
//!
//! let handle = node.handle();
//! std::thread::spawn(move || handle.stop());
//! let probe = Runtime::PREFERRED.run(node, |_event, _control| {})?;
//! assert!(probe.messages.is_empty());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// With no runtime, nothing turns the shared module.
#![cfg_attr(not(any(feature = "mio", feature = "smol", feature = "async-io")), allow(dead_code))]

#[cfg(feature = "async-io")]
pub mod async_io;
#[cfg(feature = "mio")]
pub mod mio;
#[cfg(feature = "smol")]
pub mod smol;

mod control;
#[cfg(any(feature = "smol", feature = "async-io"))]
mod future;
mod handle;
mod io;
mod node;
#[cfg(any(feature = "mio", feature = "smol", feature = "async-io"))]
mod runtime;

pub use control::Control;
pub use handle::{Handle, SendError};
pub use node::Node;
pub use oudler_proto as proto;
#[cfg(any(feature = "mio", feature = "smol", feature = "async-io"))]
pub use runtime::Runtime;

/// How many sockets of quiet peers a turn reads before it flushes: few enough that the same turn can
/// write all that they lead to.
pub const READS_PER_TURN: usize = 64;

/// A secret seed from the operating system, for a machine that faces real peers.
pub fn os_seed() -> std::io::Result<proto::engine::Seed> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes)?;
    Ok(proto::engine::Seed::new(bytes))
}
