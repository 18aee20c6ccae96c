//! Running a node on the program's runtime until a signal stops it.

use std::sync::{Mutex, Once, OnceLock, PoisonError};

use oudler_runtimes::proto::engine::Machine;
use oudler_runtimes::{Control, Handle, Node, Runtime};

/// The status of a program that a signal cut short.
const INTERRUPTED: i32 = 130;

type Stop = Box<dyn FnOnce() + Send>;

static ON_SIGNAL: Mutex<Option<Stop>> = Mutex::new(None);
static RUNTIME: OnceLock<Runtime> = OnceLock::new();

/// Names the runtime of the whole program, before it runs anything.
pub fn choose(runtime: Runtime) {
    RUNTIME.get_or_init(|| runtime);
}

pub fn runtime() -> Runtime {
    *RUNTIME.get().expect("main has chosen a runtime")
}

/// Runs `node` until it stops itself or SIGINT or SIGTERM stops it cleanly.
pub fn run<M: Machine<Command: Send + 'static>>(
    node: Node<M>,
    on_event: impl FnMut(M::Event, &mut Control<'_, M>),
) -> anyhow::Result<M> {
    stop_on_signal(node.handle());
    let machine = runtime().run(node, on_event);
    replace_stop(None);
    Ok(machine?)
}

/// Has the next SIGINT or SIGTERM stop a node. One that finds nothing to stop ends the program.
pub fn stop_on_signal<C: Send + 'static>(handle: Handle<C>) {
    static INSTALL: Once = Once::new();
    replace_stop(Some(Box::new(move || handle.stop())));
    INSTALL.call_once(|| {
        let handler =
            || replace_stop(None).map_or_else(|| std::process::exit(INTERRUPTED), |stop| stop());
        if let Err(error) = on_signal(handler) {
            log::warn!("a signal will not stop this program cleanly: {error}");
        }
    });
}

/// Calls `handler` at each SIGINT and SIGTERM. A program can do this once.
pub fn on_signal(handler: impl Fn() + Clone + Send + 'static) -> anyhow::Result<()> {
    // ctrlc would take SIGHUP along with SIGTERM, and so undo `nohup`.
    #[cfg(unix)]
    {
        let mut signals = signal_hook::iterator::Signals::new([signal_hook::consts::SIGTERM])?;
        let handler = handler.clone();
        std::thread::Builder::new().spawn(move || signals.forever().for_each(|_| handler()))?;
    }
    Ok(ctrlc::set_handler(handler)?)
}

fn replace_stop(stop: Option<Stop>) -> Option<Stop> {
    std::mem::replace(&mut ON_SIGNAL.lock().unwrap_or_else(PoisonError::into_inner), stop)
}
