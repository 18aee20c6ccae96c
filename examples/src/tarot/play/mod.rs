//! `oudler tarot play`.

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {}

pub fn run(_: Options) -> anyhow::Result<()> {
    anyhow::bail!("not built yet")
}
