//! The server of someone who plays alone, on a thread of this process.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::{Context, anyhow};
use oudler_runtimes::proto::engine::{Engine, Seed, Service};
use oudler_runtimes::proto::tarot::rules::Layout;
use oudler_runtimes::proto::tarot::{
    self, FinishedDeal, Server, ServerCommand, ServerConfig, ServerEvent,
};
use oudler_runtimes::{Handle, Node, os_seed};

use super::errands::Errands;
use crate::common::runtime;
use crate::tarot::thinkers::Thinkers;

/// Nobody else waits for this table, and a bot that was hurried would not be repeatable.
const NO_LIMIT: Duration = Duration::from_hours(24 * 365);

pub struct LocalServer {
    addr: SocketAddr,
    handle: Handle<ServerCommand>,
    thread: JoinHandle<anyhow::Result<Option<PathBuf>>>,
}

impl LocalServer {
    pub fn start(
        deals: Vec<Layout>,
        seed: Option<u64>,
        records: Option<&Path>,
    ) -> anyhow::Result<LocalServer> {
        let mut records = records.map(Records::open).transpose()?;
        let mut config = ServerConfig {
            idle_table: NO_LIMIT,
            lobby_stay: NO_LIMIT,
            lobby_silence: NO_LIMIT,
            thinking_timeout: NO_LIMIT,
            bot_pace: Duration::ZERO,
            shuffle_seed: seed.map(Seed::from_number),
            deals,
            ..ServerConfig::default()
        };
        // Keeps out the machine's other users.
        config.connections.total = 1;
        let thinkers = config.thinkers;
        let mut node = Node::new(Engine::new(Server::new(config, os_seed()?)));
        let addr = node
            .listen((Ipv4Addr::LOCALHOST, 0).into(), Service::MAIN, tarot::FRAMING)
            .context("cannot open a table on 127.0.0.1; is the loopback interface up?")?;
        let (handle, answers) = (node.handle(), node.handle());
        let thinkers = Thinkers::start(thinkers, move |answer| answers.answer(answer))?;
        let recorder = Errands::start("records", move |deals| {
            deals.iter().try_fold(None, |_, deal| Records::add(&mut records, &deal).map(Some))
        })?;
        let thread = thread::Builder::new().name("table".into()).spawn(move || {
            runtime().run(node, |event, _| match event {
                ServerEvent::Think(thought) => thinkers.think(thought),
                ServerEvent::Finished(deal) => recorder.send(deal),
                _ => {}
            })?;
            recorder
                .finish()
                .map_err(|why| anyhow!("{why:#}; save the deals elsewhere with --records"))
        })?;
        Ok(LocalServer { addr, handle, thread })
    }

    pub fn addr(&self) -> SocketAddr {
        self.addr
    }

    /// Stops the server, and returns the file of records if any deal went into it.
    pub fn finish(self) -> anyhow::Result<Option<PathBuf>> {
        self.handle.stop();
        self.thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

struct Records {
    path: PathBuf,
    file: File,
}

impl Records {
    fn open(path: &Path) -> anyhow::Result<Records> {
        let file = OpenOptions::new().append(true).create(true).open(path);
        let file = file.with_context(|| format!("cannot write to {}", path.display()))?;
        Ok(Records { path: path.into(), file })
    }

    /// Saves a deal, in a new file if there is none yet, and returns where.
    fn add(records: &mut Option<Records>, finished: &FinishedDeal) -> anyhow::Result<PathBuf> {
        let Records { path, file } = match records {
            Some(records) => records,
            None => records.insert(Records::create()?),
        };
        let record = finished.record().context("the deal is not over")?;
        // The line break first, as an editor may have left the file without its last one.
        file.write_all(format!("\n{}\n", record.to_string().trim_end()).as_bytes())
            .with_context(|| format!("cannot write to {}", path.display()))?;
        Ok(path.clone())
    }

    fn create() -> anyhow::Result<Records> {
        let folder =
            dirs::data_local_dir().context("you have no data folder")?.join("oudler/games");
        let failure = || format!("cannot write in {}", folder.display());
        fs::create_dir_all(&folder).with_context(failure)?;
        let mut number = fs::read_dir(&folder).with_context(failure)?.count();
        loop {
            number += 1;
            let path = folder.join(format!("{number:04}.txt"));
            match File::create_new(&path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                file => return Ok(Records { path, file: file.with_context(failure)? }),
            }
        }
    }
}
