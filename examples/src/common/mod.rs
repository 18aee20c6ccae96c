//! What the subcommands share.

mod address;
mod running;

use std::path::Path;

use anyhow::{Context, ensure};

#[allow(unused_imports)]
pub use address::{endpoint, resolve};
#[allow(unused_imports)]
pub use running::{RUNTIME, run, stop_on_signal};

/// Reads a text file as an editor may have saved it: UTF-8, or UTF-16 with its byte-order mark.
pub fn read_text(path: &Path) -> anyhow::Result<String> {
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    let line = || text.split('\u{fffd}').next().map_or(0, |good| good.split('\n').count());
    ensure!(!malformed, "{}, line {}: not UTF-8; save the file as UTF-8", path.display(), line());
    Ok(text.into_owned())
}
