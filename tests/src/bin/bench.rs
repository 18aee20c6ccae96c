//! The benchmark command.

#[cfg(target_os = "linux")]
fn main() -> anyhow::Result<std::process::ExitCode> {
    anyhow::ensure!(!cfg!(debug_assertions), "a debug build measures nothing; add --release");
    oudler_tests::bench::main()
}

#[cfg(not(target_os = "linux"))]
fn main() -> anyhow::Result<()> {
    anyhow::bail!("this reads /proc, so it needs Linux")
}
