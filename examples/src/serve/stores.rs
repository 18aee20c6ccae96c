//! Joining the services of `oudler serve` to their stores.

use std::path::PathBuf;

use anyhow::Context;
use oudler_runtimes::Handle;
use oudler_runtimes::proto::bundle::{Command, Event, Parts};
use oudler_runtimes::proto::engine::Receipt;
use oudler_runtimes::proto::ogc::RegistryEvent;
use oudler_runtimes::proto::tarot::ServerEvent;

use super::Options;
use crate::state::{self, Closing, Retention, Store, Writer};

/// The stores, taken and read, and not yet written to.
pub struct Stores {
    registry: Option<Store>,
    tarot: Option<Store>,
}

/// The stores' threads.
pub struct Writers {
    registry: Option<Writer>,
    tarot: Option<Writer>,
    node: Handle<Command>,
}

impl Stores {
    pub fn restore(parts: &mut Parts, options: &Options) -> anyhow::Result<Stores> {
        Ok(Stores {
            registry: restore(&mut parts.registry, options.ogc_store(), state::restore)?,
            tarot: restore(&mut parts.tarot, options.tarot_store(None), state::restore_index)?,
        })
    }

    pub fn start(self, options: &Options, node: &Handle<Command>) -> anyhow::Result<Writers> {
        let retention = Some(options.tarot.retention());
        Ok(Writers {
            registry: start(self.registry, None, node, Command::Registry)?,
            tarot: start(self.tarot, retention, node, Command::Tarot)?,
            node: node.clone(),
        })
    }
}

impl Writers {
    /// Takes an event that is for a store, and gives any other back.
    pub fn take(&mut self, event: Event) -> Option<Event> {
        match event {
            Event::Registry(RegistryEvent::Save(save)) => self.registry.as_mut()?.save(save),
            Event::Tarot(ServerEvent::Finished(deal)) => self.tarot.as_mut()?.record(deal),
            Event::Tarot(ServerEvent::Save(save)) => self.tarot.as_mut()?.save(save),
            Event::Tarot(ServerEvent::Fetch(fetch)) => {
                let node = self.node.clone();
                self.tarot.as_ref()?.fetch(fetch, move |it| node.answer(Command::Tarot(it)));
            }
            other => return Some(other),
        }
        None
    }

    pub fn registry_fails(&self) -> bool {
        self.registry.as_ref().is_some_and(Writer::is_failing)
    }

    pub fn tarot_fails(&self) -> bool {
        self.tarot.as_ref().is_some_and(Writer::is_failing)
    }

    /// Waits for the last saves, and fails if any is not on disk.
    pub fn finish(self) -> anyhow::Result<()> {
        let closing = [self.tarot, self.registry].map(|writer| writer.map(Writer::close));
        let [tarot, registry] = closing.map(|it| it.map_or(Ok(()), Closing::wait));
        if let (Err(_), Err(also)) = (&tarot, &registry) {
            log::error!("{also:#}");
        }
        tarot.and(registry)
    }
}

fn restore<M>(
    part: &mut Option<M>,
    path: anyhow::Result<Option<PathBuf>>,
    read: fn(&mut M, PathBuf) -> anyhow::Result<Store>,
) -> anyhow::Result<Option<Store>> {
    let Some(machine) = part else { return Ok(None) };
    path?.map(|path| read(machine, path)).transpose()
}

fn start<C: From<Receipt> + 'static>(
    store: Option<Store>,
    retention: Option<Retention>,
    node: &Handle<Command>,
    wrap: fn(C) -> Command,
) -> anyhow::Result<Option<Writer>> {
    let node = node.clone();
    let answer = move |receipt: Receipt| node.answer(wrap(receipt.into()));
    let writer = store.map(|store| Writer::start(store, retention, answer));
    writer.transpose().context("cannot start the thread that saves")
}
