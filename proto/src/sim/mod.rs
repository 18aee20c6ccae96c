//! Test machines with no socket and no waiting.
//!
//! A [`Recorder`] is a wire for one engine. A [`World`] joins many engines by a virtual network,
//! on a clock that jumps to the next deadline, with [`Faults`] drawn from a seed. A [`Probe`] is a
//! machine that says what a test tells it to.
//!
//! ```
//! use core::time::Duration;
//! use oudler_proto::engine::{Endpoint, Engine, Framing, Service};
//! use oudler_proto::sim::{Probe, World};
//!
//! let mut world = World::new(7);
//! let server = world.add("10.0.0.1".parse()?, Engine::new(Probe::default()));
//! let client = world.add("10.0.0.2".parse()?, Engine::new(Probe::default()));
//! let addr = world.listen(server, 4000, Service::MAIN, Framing::Lines);
//!
//! let conn = world.with(client, |_, _, out| out.dial(&Endpoint::tcp(addr, Framing::Lines)));
//! world.run_for(Duration::from_secs(1));
//! world.with(client, |_, _, out| out.send(conn, "hello"));
//! world.run_for(Duration::from_secs(1));
//! assert_eq!(world.machine(server).messages, [b"hello"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod fabric;
mod probe;
mod process;
mod recorder;
mod world;

pub use fabric::{Faults, Traffic};
pub use probe::Probe;
pub use recorder::Recorder;
pub use world::{Host, World};
