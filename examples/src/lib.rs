//! The `oudler` program: the bundled servers and clients.
//!
//! It is a library so that the benchmark can run it on each runtime, and the fuzzer read its files.
//! To embed a server, use `oudler-runtimes` or `oudler-proto`.

mod common;
mod feed;
mod ogc;
mod serve;
mod settings;
mod state;
mod tarot;
mod web;

use std::io;
use std::process::ExitCode;

use anyhow::Context;
use clap::error::ErrorKind;
use clap::{Parser, Subcommand};
use oudler_runtimes::Runtime;
use oudler_runtimes::proto::engine::Printable;

pub use self::serve::Options as ServeOptions;
pub use self::state::{Closing, Retention, Store, Writer, read_deals, restore};

/// A game registry, French Tarot tables and an entity feed: servers and clients
#[derive(Parser)]
#[command(version = version(), after_help = "Logs go to standard error; RUST_LOG=debug shows more.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the servers
    Serve(Box<serve::Options>),
    /// Find and announce games in a registry
    #[command(subcommand)]
    Ogc(ogc::Command),
    /// Play and score French Tarot
    #[command(subcommand)]
    Tarot(tarot::Command),
    /// Follow a live world
    #[command(subcommand)]
    Feed(feed::Command),
}

/// Does what this process's command line asks, on `runtime`.
pub fn main(runtime: Runtime) -> ExitCode {
    common::choose(runtime);
    let command = match Cli::try_parse() {
        Ok(cli) => cli.command,
        Err(error) => return report_usage(&error),
    };
    let is_server = matches!(command, Command::Serve(_));
    common::start_logging(if is_server { "warn,oudler=info" } else { "warn" });
    let result = match command {
        Command::Serve(_) => serve::run(),
        Command::Ogc(command) => ogc::run(command),
        Command::Tarot(command) => tarot::run(command),
        Command::Feed(command) => feed::run(command),
    };
    let printed = common::finish_output().context("cannot write to standard output");
    let failure = result.and(printed).err().filter(|error| !reader_left(error));
    common::finish_log(failure.as_ref().map(explain));
    if failure.is_some() { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}

/// A failure and its causes, as the one line that the program prints.
pub fn explain(error: &anyhow::Error) -> String {
    Printable(format!("{error:#}")).to_string()
}

fn version() -> &'static str {
    format!("{} ({})", env!("CARGO_PKG_VERSION"), common::runtime()).leak()
}

/// Prints help as it is, and a mistake as one line.
fn report_usage(error: &clap::Error) -> ExitCode {
    if !error.use_stderr() || error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand {
        error.exit();
    }
    common::finish_log(Some(format_args!("{}; see --help", Printable(common::one_line(error)))));
    ExitCode::from(2)
}

/// Output piped into `head` is no failure.
fn reader_left(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
