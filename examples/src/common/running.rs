//! Running a node on the program's runtime until a signal stops it.

use std::sync::OnceLock;

use oudler_runtimes::proto::engine::Machine;
use oudler_runtimes::{Control, Handle, Node, Runtime};

use super::on_signal;

static RUNTIME: OnceLock<Runtime> = OnceLock::new();

/// Names the runtime of the whole program, before it runs anything.
pub fn choose(runtime: Runtime) {
    RUNTIME.get_or_init(|| runtime);
}

pub fn runtime() -> Runtime {
    *RUNTIME.get().expect("main has chosen a runtime")
}

/// Runs `node` until it stops itself or a signal stops it cleanly.
///
/// `on_event` must not wait, so it prints with [`report`](super::report) or
/// [`stdout`](super::stdout).
pub fn run<M: Machine<Command: Send + 'static>>(
    node: Node<M>,
    on_event: impl FnMut(M::Event, &mut Control<'_, M>),
) -> anyhow::Result<M> {
    stop_on_signal(node.handle());
    Ok(runtime().run(node, on_event)?)
}

/// Has a signal stop a node.
pub fn stop_on_signal<C: Send + 'static>(handle: Handle<C>) {
    on_signal(move || handle.stop());
}
