//! `oudler feed watch`.

use std::convert::Infallible;
use std::fmt;
use std::io::Write;
use std::time::Duration;

use anyhow::{Context, bail};
use oudler_runtimes::Node;
use oudler_runtimes::proto::engine::{
    Child, CloseReason, Engine, Input, Machine, Outbox, Printable, Time,
};
use oudler_runtimes::proto::feed::demo::{NAME, SAY, TAGGED};
use oudler_runtimes::proto::feed::wire::{MAX_DATA, Version};
use oudler_runtimes::proto::feed::{
    self, Ending, EntityId, Pose, Replica, ReplicaConfig, ReplicaEvent,
};

use crate::{common, ogc};

const STATUS_INTERVAL: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// The feed's server, or ws://HOST:PORT/feed
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1")]
    server: String,
    /// Ask these registries for a server instead
    #[arg(long, value_name = "HOST:PORT,...", value_delimiter = ',', conflicts_with = "server")]
    registry: Vec<String>,
    /// The credentials to join with: in the demo world, a name
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    name: String,
    /// The version of the protocol to speak
    #[arg(long, value_name = "1|2", default_value = "2", value_parser = version)]
    protocol: Version,
    /// Print where every entity is, each second
    #[arg(long)]
    positions: bool,
    /// Leave after that long [default: at Ctrl-C]
    #[arg(long, value_name = "N")]
    seconds: Option<u32>,
}

fn version(text: &str) -> anyhow::Result<Version> {
    text.trim().parse().ok().and_then(Version::new).context("the versions are 1 and 2")
}

pub fn run(options: &Options) -> anyhow::Result<()> {
    anyhow::ensure!(options.name.len() <= MAX_DATA, "--name is past {MAX_DATA} bytes");
    let server = match &options.registry[..] {
        [] => options.server.clone(),
        registries => ogc::find::server(registries, ogc::FEED_GAME)?,
    };
    let server = common::endpoint(&server, feed::PORT, feed::FRAMING)?;
    let config = ReplicaConfig {
        version: options.protocol,
        credentials: options.name.clone().into(),
        ..ReplicaConfig::new(server.clone())
    };
    let watcher = Watcher {
        replica: Child::new(Replica::new(config)),
        events: Vec::new(),
        next_status: None,
        statuses: 0,
        bytes_reported: 0,
        positions: options.positions,
        seconds: options.seconds,
    };
    let mut outcome = Ok(());
    common::run(Node::new(Engine::new(watcher)), |news, control| {
        let end = match news {
            News::Line(line) => writeln!(common::stdout(), "{line}").err().map(|it| Err(it.into())),
            News::Ended(why) => Some(explain(why).with_context(|| format!("at {server}"))),
        };
        if let Some(end) = end.filter(|_| outcome.is_ok()) {
            outcome = end;
            control.stop();
        }
    })?;
    outcome
}

fn explain(why: Ending) -> anyhow::Result<()> {
    match why {
        Ending::Left => Ok(()),
        Ending::Closed(CloseReason::Unreachable) => {
            bail!("{why}; start `oudler serve` there, or give another --server")
        }
        Ending::Closed(CloseReason::UnknownName) => bail!("{why}; check --server"),
        Ending::Malformed | Ending::Closed(CloseReason::TooLong) | Ending::Silent => {
            bail!("{why}; is that the feed's port?")
        }
        Ending::Version(version) => bail!("{why}; try --protocol {version}"),
        _ => bail!(why),
    }
}

/// A replica that puts what it hears into words, and sums up each second.
struct Watcher {
    replica: Child<Replica>,
    events: Vec<ReplicaEvent>,
    next_status: Option<Time>,
    statuses: u32,
    bytes_reported: u64,
    positions: bool,
    seconds: Option<u32>,
}

enum News {
    Line(String),
    Ended(Ending),
}

impl Watcher {
    fn describe(&self, event: ReplicaEvent) -> Option<String> {
        let replica = self.replica.machine();
        Some(match event {
            ReplicaEvent::Joined { resumed: false } => "joined".into(),
            ReplicaEvent::Joined { resumed: true } => "resumed".into(),
            ReplicaEvent::Reconnecting(why) => format!("{why}; dialling again"),
            ReplicaEvent::Loaded => format!("loaded {} entities", replica.entities().len()),
            ReplicaEvent::Spawned(id) => {
                let entity = replica.entity(id)?;
                format!("spawn {id} template {} at {}", entity.template(), At(entity.pose()))
            }
            ReplicaEvent::Destroyed(id) => format!("destroy {id}"),
            ReplicaEvent::Owned(id, true) => format!("own {id}"),
            ReplicaEvent::Owned(id, false) => format!("lose {id}"),
            ReplicaEvent::Changed(id, property) if property == NAME.id() => {
                format!("name {id} {}", Printable(self.name(id)?))
            }
            ReplicaEvent::Called(id, call) => match call.args(SAY) {
                Some(text) => format!("say {id} {}", Printable(text)),
                None => format!("rpc {id} {} with {} bytes", call.id(), call.bytes().len()),
            },
            ReplicaEvent::Commanded(command) => {
                command.value(TAGGED).map(|(by, target)| format!("tag {target} by {by}"))?
            }
            _ => return None,
        })
    }

    fn name(&self, id: EntityId) -> Option<&str> {
        self.replica.machine().entity(id)?.get(NAME)
    }

    fn status(&mut self, out: &mut Outbox<'_, News>) {
        let replica = self.replica.machine();
        for entity in replica.entities().filter(|_| self.positions) {
            out.emit(News::Line(format!("entity {} at {}", entity.id(), At(entity.pose()))));
        }
        let bytes = replica.bytes_received() - self.bytes_reported;
        let round_trip = replica.round_trip().map(|time| format!(", round trip {time:.1?}"));
        let (count, round_trip) = (replica.entities().len(), round_trip.unwrap_or_default());
        out.emit(News::Line(format!("{count} entities, {bytes} bytes a second{round_trip}")));
        self.bytes_reported += bytes;
        self.statuses += 1;
        if self.seconds.is_some_and(|seconds| self.statuses >= seconds) {
            self.replica.with(out, |replica, _| replica.leave());
        }
    }
}

impl Machine for Watcher {
    type Command = Infallible;
    type Event = News;

    fn handle(&mut self, now: Time, input: Input<'_>, out: &mut Outbox<'_, News>) {
        self.events.extend(self.replica.handle(now, input, out));
        for event in std::mem::take(&mut self.events) {
            match event {
                ReplicaEvent::Ended(why) => out.emit(News::Ended(why)),
                event => self.describe(event).into_iter().for_each(|it| out.emit(News::Line(it))),
            }
        }
        if self.next_status.take_if(|due| *due <= now).is_some() {
            self.status(out);
        }
        if self.replica.machine().is_connected() {
            self.next_status.get_or_insert(now + STATUS_INTERVAL);
        }
    }

    fn command(&mut self, _: Time, _: Infallible, _: &mut Outbox<'_, News>) {}

    fn deadline(&self) -> Option<Time> {
        Time::earliest([self.replica.deadline(), self.next_status])
    }
}

struct At(Pose);

impl fmt::Display for At {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Pose { position: [x, y, z], rotation } = self.0;
        write!(f, "{x:.2} {y:.2} {z:.2} rotation {rotation}")
    }
}
