//! The benchmark's program is its own servers too, so that one build has them on every runtime.

use std::env;
use std::process::{Command, ExitCode};

use oudler_runtimes::Runtime;

const OUDLER: &str = "BENCH_OUDLER_ON";
const SWARM: &str = "BENCH_SWARM_ON";

/// The `oudler` program on `runtime`.
pub fn oudler(runtime: Runtime) -> Command {
    command(OUDLER, runtime)
}

/// A feed server with the benchmark's game, on `runtime`.
pub fn swarm(runtime: Runtime) -> Command {
    command(SWARM, runtime)
}

/// Plays the role that this process was started in, if it has one.
pub fn play() -> Option<anyhow::Result<ExitCode>> {
    let swarm = |runtime| super::feed::serve(runtime).map(|()| ExitCode::SUCCESS);
    runtime_of(OUDLER)
        .map(|runtime| Ok(oudler::main(runtime)))
        .or_else(|| runtime_of(SWARM).map(swarm))
}

fn command(role: &str, runtime: Runtime) -> Command {
    let mut command = Command::new("/proc/self/exe");
    command.env(role, runtime.name());
    command
}

fn runtime_of(role: &str) -> Option<Runtime> {
    let name = env::var(role).ok()?;
    Runtime::ALL.iter().copied().find(|runtime| runtime.name() == name)
}
