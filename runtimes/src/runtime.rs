//! Any runtime, as a blocking call.

use std::{fmt, io};

use oudler_proto::engine::Machine;

use crate::{Control, Node};

/// One of the runtimes that this build has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Runtime {
    /// One `mio::Poll`.
    #[cfg(feature = "mio")]
    Mio,
    /// One future on async-io's reactor.
    #[cfg(feature = "async-io")]
    AsyncIo,
    /// Tasks on a smol executor.
    #[cfg(feature = "smol")]
    Smol,
}

impl Runtime {
    /// All that this build has.
    pub const ALL: &[Runtime] = &[
        #[cfg(feature = "mio")]
        Runtime::Mio,
        #[cfg(feature = "async-io")]
        Runtime::AsyncIo,
        #[cfg(feature = "smol")]
        Runtime::Smol,
    ];

    /// smol over async-io over mio, so that adding a feature to the default one switches to it.
    pub const PREFERRED: Runtime = Runtime::ALL[Runtime::ALL.len() - 1];

    /// The name of its cargo feature.
    pub const fn name(self) -> &'static str {
        match self {
            #[cfg(feature = "mio")]
            Runtime::Mio => "mio",
            #[cfg(feature = "async-io")]
            Runtime::AsyncIo => "async-io",
            #[cfg(feature = "smol")]
            Runtime::Smol => "smol",
        }
    }

    /// Runs `node` on this thread until it is stopped, and gives its machine back.
    pub fn run<M: Machine>(
        self,
        node: Node<M>,
        on_event: impl FnMut(M::Event, &mut Control<'_, M>),
    ) -> io::Result<M> {
        match self {
            #[cfg(feature = "mio")]
            Runtime::Mio => crate::mio::run(node, on_event),
            #[cfg(feature = "async-io")]
            Runtime::AsyncIo => async_io::block_on(crate::async_io::run(node, on_event)),
            #[cfg(feature = "smol")]
            Runtime::Smol => crate::smol::block_on(node, on_event),
        }
    }
}

impl fmt::Display for Runtime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
