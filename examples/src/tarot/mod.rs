//! `oudler tarot`.

mod arena;
mod bot;
mod play;
mod records;
mod replay;
mod score;
pub mod serve;
mod setup;
pub mod thinkers;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Play in this terminal, against bots or with friends
    Play(Box<play::Options>),
    /// Seat a bot at a server's table
    Bot(Box<bot::Options>),
    /// Work out the scores of a deal that was played with real cards
    Score(score::Options),
    /// Print the deals that a server on this machine has recorded, for `replay`
    Records(records::Options),
    /// Check a recorded deal and step through it
    Replay(replay::Options),
    /// Play duplicate matches between bots
    Arena(arena::Options),
}

pub fn run(command: Command) -> anyhow::Result<()> {
    match command {
        Command::Play(options) => play::run(&options),
        Command::Bot(options) => bot::run(&options),
        Command::Score(options) => score::run(options),
        Command::Records(options) => records::run(&options),
        Command::Replay(options) => replay::run(options),
        Command::Arena(options) => arena::run(options),
    }
}
