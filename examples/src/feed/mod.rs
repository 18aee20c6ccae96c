//! `oudler feed`.

pub mod serve;
mod watch;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Join a server's world, and print what happens in it
    Watch(watch::Options),
}

pub fn run(command: Command) -> anyhow::Result<()> {
    match command {
        Command::Watch(options) => watch::run(&options),
    }
}
