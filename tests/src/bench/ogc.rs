//! The ogc rows.

pub fn run(_: &super::Options) -> anyhow::Result<()> {
    Ok(())
}
