//! What the subcommands share.

mod address;
mod console;
mod logging;
mod running;
mod signals;
mod spool;

use std::path::Path;

use anyhow::{Context, ensure};

pub use address::{Place, endpoint, resolve};
pub use console::{Stdout, dropped_log_lines, finish_log, finish_output, report, stdout};
pub use logging::start_logging;
pub use running::{choose, run, runtime, stop_on_signal};
pub use signals::on_signal;

/// Reads a text file as an editor may have saved it: UTF-8, or UTF-16 with its byte-order mark.
pub fn read_text(path: &Path) -> anyhow::Result<String> {
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    let line = || text.split('\u{fffd}').next().map_or(0, |good| good.split('\n').count());
    ensure!(!malformed, "{}, line {}: not UTF-8; save the file as UTF-8", path.display(), line());
    Ok(text.into_owned())
}

/// What clap has against some arguments, without its advice.
pub fn one_line(error: &clap::Error) -> String {
    let text = error.to_string();
    let lines = text.trim_start_matches("error:").lines();
    let cause =
        lines.take_while(|line| !line.starts_with("Usage:") && !line.starts_with("For more"));
    cause.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
}
