//! `oudler serve`.

use oudler_runtimes::proto::engine::Trust;

/// The flags that more than one service reads.
#[derive(clap::Args)]
pub struct Shared {
    /// Addresses and ranges that are free of per-address limits, or `none` [default: loopback]
    #[arg(
        long,
        value_name = "CIDR,...",
        default_value = "127.0.0.0/8,::1",
        hide_default_value = true
    )]
    pub trust: Trust,
    /// Make deals and the demo world repeatable; secrets never come from it
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// The host of this server's own listings [default: the address that the browser asked]
    #[arg(long, value_name = "HOST")]
    pub public_host: Option<String>,
}

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    shared: Shared,
}

pub fn run(_: &Options) -> anyhow::Result<()> {
    anyhow::bail!("no service is built yet")
}
