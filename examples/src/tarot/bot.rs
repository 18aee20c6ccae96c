//! `oudler tarot bot`.

use std::num::NonZeroU32;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use oudler_runtimes::proto::engine::{CloseReason, Engine};
use oudler_runtimes::proto::tarot::wire::{Entry, ErrorCode, Kind, Name, Setup};
use oudler_runtimes::proto::tarot::{
    self, Autoplay, Change, DealView, Departure, Destination, Player, PlayerCommand, PlayerConfig,
    PlayerEvent, Stop,
};
use oudler_runtimes::{Control, Node, os_seed};

use super::setup::TableFlags;
use crate::{common, ogc};

/// For how long a lost server is dialled again. Nobody is watching a bot wait.
const GIVE_UP_AFTER: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
#[group(skip)]
#[command(after_help = "Run it four times with no flags, and the four play each other.")]
pub struct Options {
    /// The tarot server
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1")]
    server: String,
    /// Ask this registry for a tarot server instead; may be repeated
    #[arg(long, value_name = "HOST:PORT", conflicts_with = "server")]
    registry: Vec<String>,
    /// The bot's nick [default: bot-, and a number]
    #[arg(long)]
    nick: Option<Name>,
    /// The table to join, which is created if need be [default: one for bots that has a free seat]
    #[arg(long, value_name = "ID", value_parser = Name::id)]
    table: Option<Name>,
    /// How many deals to play, not counting void ones; 0 for no end
    #[arg(long, value_name = "N", default_value_t = 5)]
    deals: u32,
    /// The type of a table that it creates: tarot, casual or solo
    #[arg(long = "type", value_name = "TYPE", default_value_t = Kind::Tarot)]
    kind: Kind,
    /// The time that each move takes among other players, which hides how hard it was; 0 for none
    #[arg(long, value_name = "MILLISECONDS", default_value_t = 25)]
    pace: u16,
    #[command(flatten)]
    new_table: TableFlags,
}

pub fn run(options: &Options) -> anyhow::Result<()> {
    let address = match &options.registry[..] {
        [] => options.server.clone(),
        registries => ogc::find::server(registries, ogc::TAROT_GAME)?,
    };
    let server = common::endpoint(&address, tarot::PORT, tarot::FRAMING)?;
    let mut session = Session { options, attempts: 0 };
    let config = PlayerConfig {
        destination: Some(session.destination()?),
        autoplay: Some(Autoplay {
            level: options.new_table.level,
            deals: NonZeroU32::new(options.deals),
        }),
        autoplay_pace: Duration::from_millis(options.pace.into()),
        give_up_after: GIVE_UP_AFTER,
        ..PlayerConfig::new(server.clone(), session.nick()?)
    };
    let mut outcome = None;
    common::run(Node::new(Engine::new(Player::new(config, os_seed()?))), |event, control| {
        if outcome.is_none() {
            outcome = session.react(event, control).map(|done| done.then_some(())).transpose();
            outcome.iter().for_each(|_| control.stop());
        }
    })?;
    outcome.unwrap_or(Ok(())).with_context(|| format!("at {server}"))
}

struct Session<'a> {
    options: &'a Options,
    /// How often a default nick or table was taken.
    attempts: u32,
}

impl Session<'_> {
    /// Returns whether the bot has finished.
    fn react(
        &mut self,
        event: PlayerEvent,
        control: &mut Control<'_, Player>,
    ) -> anyhow::Result<bool> {
        let (options, player) = (self.options, control.machine());
        match event {
            PlayerEvent::Arrived => print_arrival(player),
            PlayerEvent::Deal(Change::Ended, deal) => print_result(&deal),
            PlayerEvent::Refused(ErrorCode::TableFull, _) if options.table.is_none() => {
                self.attempts += 1;
                control.command(PlayerCommand::Go(self.destination()?));
            }
            PlayerEvent::Refused(ErrorCode::NameTaken, _) if options.nick.is_none() => {
                control.command(PlayerCommand::Nick(self.nick()?));
                control.command(PlayerCommand::Go(self.destination()?));
            }
            PlayerEvent::Refused(_, why) => bail!("the server refused: {why}"),
            PlayerEvent::Left(why) => {
                let played = player.deals_played();
                let endless = options.deals == 0 && matches!(why, Departure::GameStopped(_));
                let done = endless || (options.deals > 0 && played >= options.deals);
                ensure!(done, "{why}; {played} deals were played");
                common::report(format_args!("played {played} deals"));
                return Ok(true);
            }
            PlayerEvent::Reconnecting { why, .. } => {
                let seat_is_kept = player.ticket().is_some();
                ensure!(seat_is_kept, "{why}, after {} deals", player.deals_played());
                log::warn!("{why}; dialling again");
            }
            PlayerEvent::Stopped(Stop::Quit) => return Ok(true),
            PlayerEvent::Stopped(Stop::Unreachable(why @ CloseReason::UnknownName)) => {
                bail!("{why}; check --server")
            }
            PlayerEvent::Stopped(Stop::Unreachable(why)) => {
                bail!("{why}; start `oudler serve` there, or give another --server")
            }
            PlayerEvent::Stopped(why) => bail!(why),
            _ => {}
        }
        Ok(false)
    }

    fn nick(&self) -> anyhow::Result<Name> {
        use rand::RngExt;
        let number: u32 = os_seed()?.random().random_range(1000..10_000);
        Ok(self.options.nick.unwrap_or(format!("bot-{number}").parse()?))
    }

    fn destination(&self) -> anyhow::Result<Destination> {
        let &Options { kind, table, .. } = self.options;
        let setup = self.options.new_table.setup(kind);
        let id = format!("bots-{kind}{}-{}", setup.players, self.attempts + 1).parse()?;
        Ok(match table {
            None if kind == Kind::Solo => {
                Entry::Create(id, Setup { private: true, ..setup }).into()
            }
            _ => Destination::JoinOrCreate(table.unwrap_or(id), setup),
        })
    }
}

fn print_arrival(player: &Player) {
    let Some((table, seat)) = player.table().and_then(|table| Some((table, table.seat?))) else {
        return;
    };
    let free = table.setup.players.count() - table.nicks.iter().flatten().count();
    let waiting = if free > 0 { format!("; waiting for {free} more") } else { String::new() };
    let (id, players) = (table.id, table.setup.players);
    common::report(format_args!("table {id}, place {seat} of {players}{waiting}"));
}

fn print_result(deal: &DealView) {
    let verdict = deal.ending.and_then(|ending| ending.verdict);
    let Some((verdict, (taker, contract))) = verdict.zip(deal.taker) else {
        return common::report(format_args!("deal {}: void", deal.number));
    };
    let scores: Vec<_> = verdict.scores.iter().flatten().map(i32::to_string).collect();
    common::report(format_args!(
        "deal {}: place {taker} {} {contract} with {} points; scores {}",
        deal.number,
        if verdict.made { "made" } else { "lost" },
        verdict.points,
        scores.join(" ")
    ));
}
