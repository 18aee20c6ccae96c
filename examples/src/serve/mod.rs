//! `oudler serve`: all the servers as one machine, on one thread.

mod listen;
mod monitor;
mod options;
mod parts;
mod stores;

use std::env;
use std::io::Write;

use oudler_runtimes::proto::bundle::{Bundle, Command, Event};
use oudler_runtimes::proto::engine::Engine;
use oudler_runtimes::proto::ogc::RegistryEvent;
use oudler_runtimes::proto::web::{Answer, Query};
use oudler_runtimes::{Control, Node};

pub use self::options::{Options, Shared};
use self::stores::Stores;
use crate::ogc::serve::report_announcement;
use crate::{common, tarot, web};

/// Serves as this process's command line, its file and its environment say.
pub fn run() -> anyhow::Result<()> {
    let options = &Options::read(env::args_os().skip(2), env::vars_os())?;
    if options.settings.print_config {
        return Ok(write!(std::io::stdout(), "{}", options.print())?);
    }
    // The usual soft limit of 1,024 would be the server's true size.
    if let Err(error) = rlimit::increase_nofile_limit(u64::MAX) {
        log::warn!("cannot raise the limit on open files: {error}");
    }
    let mut parts = options.parts()?;
    let stores = Stores::restore(&mut parts, options);
    let mut node = Node::new(Engine::with_config(Bundle::new(parts), options.engine_config()));
    // A second server finds both its port and its store in use, and the port says more.
    let listeners = listen::open(&mut node, options)?;
    let mut writers = stores?.start(options, &node.handle())?;
    let handle = node.handle();
    handle.answer(web::wall_clock());
    let reply = move |command| handle.answer(Command::Tarot(command));
    let workers = tarot::serve::Workers::start(&options.tarot, reply)?;

    // Whoever reads `ready` may send a signal at once.
    common::stop_on_signal(node.handle());
    common::report(format_args!("{}\nready", listeners.join("\n")));
    let served = common::run(node, |event, control| match writers.take(event) {
        None => {}
        Some(Event::Registry(event)) => report_listing(event),
        Some(Event::Announcer(event)) => report_announcement(event, &options.ogc, &options.shared),
        Some(Event::Tarot(event)) => workers.handle(event),
        Some(Event::Feed(_)) => {}
        Some(Event::Web(query)) => answer(&query, control),
        Some(Event::Monitor(query)) => monitor::answer(&query, &writers, control),
        Some(Event::ReadWallClock) => control.command(web::wall_clock()),
    });
    let saved = writers.finish();
    served.and(saved)
}

fn answer(query: &Query, control: &mut Control<'_, Bundle>) {
    let response = web::answer(query, control.machine().registry());
    control.command(Command::Web(Answer { conn: query.conn, response }));
}

fn report_listing(event: RegistryEvent) {
    let RegistryEvent::Refused { why, .. } = event else { return };
    log::warn!("this server cannot list itself: {why}");
}
