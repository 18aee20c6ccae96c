//! The stress command.

#[cfg(target_os = "linux")]
fn main() -> anyhow::Result<()> {
    oudler_tests::stress::run(&clap::Parser::parse())
}

#[cfg(not(target_os = "linux"))]
fn main() -> anyhow::Result<()> {
    anyhow::bail!("this reads /proc, so it needs Linux")
}
