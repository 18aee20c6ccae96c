//! `oudler serve`: all the servers as one machine, on one thread.

mod listen;
mod monitor;
mod options;
mod stores;

use std::io::Write;

use oudler_runtimes::proto::bundle::{self, Bundle, Command, Event, Parts};
use oudler_runtimes::proto::engine::{ConnectionCaps, Engine, EngineConfig};
use oudler_runtimes::proto::ogc::{HostEvent, RegistryEvent};
use oudler_runtimes::proto::web::{Answer, Query};
use oudler_runtimes::{Control, Node};

use self::options::Part;
pub use self::options::{Options, Shared};
use self::stores::Stores;
use crate::{common, feed, ogc, tarot, web};

pub fn run(options: &Options) -> anyhow::Result<()> {
    if options.settings.print_config {
        return Ok(write!(std::io::stdout(), "{}", options.shared.limits.print()?)?);
    }
    // The usual soft limit of 1,024 would be the server's true size.
    if let Err(error) = rlimit::increase_nofile_limit(u64::MAX) {
        log::warn!("cannot raise the limit on open files: {error}");
    }
    let mut parts = parts(options)?;
    let stores = Stores::restore(&mut parts, options);
    let mut node = Node::new(Engine::with_config(Bundle::new(parts), limits(options)));
    // A second server finds both its port and its store in use, and the port says more.
    let listeners = listen::open(&mut node, options)?;
    let mut writers = stores?.start(options, &node.handle())?;
    let handle = node.handle();
    let workers = tarot::serve::Workers::start(&options.tarot, move |command| {
        // A server that has stopped needs no answer.
        let _ = handle.send(Command::Tarot(command));
    })?;

    // Whoever reads `ready` may send a signal at once.
    common::stop_on_signal(node.handle());
    writeln!(std::io::stdout(), "{}\nready", listeners.join("\n"))?;
    common::run(node, |event, control| match writers.take(event) {
        None => {}
        Some(Event::Registry(event)) => report_listing(event),
        Some(Event::Announcer(event)) => report_announcement(event),
        Some(Event::Tarot(event)) => workers.handle(event),
        Some(Event::Feed(_)) => {}
        Some(Event::Web(query)) => answer(&query, control),
        Some(Event::Monitor(query)) => monitor::answer(&query, control),
    })?;
    Ok(())
}

fn parts(options: &Options) -> anyhow::Result<Parts> {
    let Options { shared, .. } = options;
    let upgrades = [(Part::Tarot, bundle::TAROT), (Part::Feed, bundle::FEED)];
    let upgrades: Vec<_> =
        upgrades.into_iter().filter(|&(part, _)| options.runs(part)).map(|(_, it)| it).collect();
    Ok(Parts {
        registry: options
            .runs(Part::Ogc)
            .then(|| ogc::serve::machine(&options.ogc, shared))
            .transpose()?,
        announcer: ogc::serve::announcer(&options.ogc, shared)?,
        tarot: options
            .runs(Part::Tarot)
            .then(|| tarot::serve::machine(&options.tarot, shared))
            .transpose()?,
        feed: options
            .runs(Part::Feed)
            .then(|| feed::serve::machine(&options.feed, shared))
            .transpose()?,
        web: options.runs(Part::Web).then(|| web::machine(&options.web, shared, &upgrades)),
        monitor: options.metrics.map(|_| monitor::machine()),
    })
}

fn limits(options: &Options) -> EngineConfig {
    let defaults = options.shared.limits.apply(EngineConfig::default());
    // A proxy's connections are many clients', and each service counts those itself.
    let trust = options.shared.trust.union(&options.web.proxies(&options.shared));
    EngineConfig { connections: ConnectionCaps { trust, ..defaults.connections }, ..defaults }
}

fn answer(query: &Query, control: &mut Control<'_, Bundle>) {
    let response = web::answer(query, control.machine().registry());
    control.command(Command::Web(Answer { conn: query.conn, response }));
}

fn report_listing(event: RegistryEvent) {
    let RegistryEvent::Refused { why, .. } = event else { return };
    log::warn!("this server cannot list itself: {why}");
}

fn report_announcement(event: HostEvent) {
    match event {
        HostEvent::Listed { registry, id, .. } => log::info!("listed at {registry} as game {id}"),
        HostEvent::Refused { registry: Some(registry), why, .. } => {
            log::warn!("the registry at {registry} refuses this server: {why}");
        }
        HostEvent::Refused { why, .. } => log::warn!("this server cannot be announced: {why}"),
        HostEvent::FellBack { registry } => {
            log::warn!("the registry at {registry} is down, or too old to list this server");
        }
        HostEvent::Met { .. } => {}
    }
}
