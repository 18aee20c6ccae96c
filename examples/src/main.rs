//! The `oudler` program, on the runtime that its features choose.

use std::process::ExitCode;

use oudler_runtimes::Runtime;

/// Chosen by this crate's features, whatever else in the build turns other runtimes on.
#[cfg(feature = "smol")]
const RUNTIME: Runtime = Runtime::Smol;
#[cfg(all(feature = "async-io", not(feature = "smol")))]
const RUNTIME: Runtime = Runtime::AsyncIo;
#[cfg(all(feature = "mio", not(any(feature = "smol", feature = "async-io"))))]
const RUNTIME: Runtime = Runtime::Mio;
#[cfg(not(any(feature = "mio", feature = "smol", feature = "async-io")))]
compile_error!("choose a runtime with --features mio, smol or async-io");

fn main() -> ExitCode {
    oudler::main(RUNTIME)
}
