//! The settings of `oudler serve`: its flags and every machine's limits, from a TOML file, the
//! environment and the command line, each over the one before.

mod flags;
mod limits;
mod source;
mod value;

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, bail};
use clap::FromArgMatches;

use self::flags::Flags;
pub use self::limits::Section;
use self::source::Entry;

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Settings")]
pub struct Options {
    /// A TOML file with any of these flags, and any limit or timer; OUDLER_KEY=VALUE overrides it
    #[arg(long, value_name = "FILE", env = "OUDLER_CONFIG")]
    config: Option<PathBuf>,
    /// Set a limit or timer, such as tarot.max_tables=100
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Print every setting as it stands, in the file's form, and end
    #[arg(long)]
    pub print_config: bool,
}

/// The limits and timers that were set. Each has been checked.
#[derive(Default)]
pub struct Settings {
    limits: Vec<Entry>,
    /// The flags as they stand, as lines of a file.
    flags: String,
}

impl Settings {
    /// Parses `args`, with the flags that the file and the environment add. `A` has [`Options`].
    pub fn read<A: clap::Args>(
        args: Vec<OsString>,
        environment: impl IntoIterator<Item = (OsString, OsString)>,
    ) -> anyhow::Result<(A, Self)> {
        let mut flags = Flags::new::<A>(args)?;
        let options = Options::from_arg_matches(flags.given())?;
        let mut entries = options.config.as_deref().map_or(Ok(Vec::new()), source::file)?;
        entries.extend(source::environment(environment)?);
        for assignment in &options.set {
            entries.push(source::assignment(assignment)?);
        }

        let (mut defaults, mut limits) = (limits::Defaults::default(), Vec::new());
        let mut fields = defaults.fields();
        for entry in entries {
            if let Some((_, value)) = fields.iter_mut().find(|(key, _)| entry.is_for(key)) {
                value.set(&entry.values).with_context(|| entry.to_string())?;
                limits.push(entry);
            } else if !flags.take(&entry).with_context(|| entry.to_string())? {
                let keys = fields.iter().map(|(key, _)| key.clone()).chain(flags.keys());
                refuse_unknown(&entry, keys)?;
            }
        }
        let (parsed, flags) = flags.finish()?;
        Ok((parsed, Settings { limits, flags }))
    }

    /// Puts what was set into a machine's configuration.
    pub fn apply<C: Section>(&self, mut config: C) -> C {
        for (key, mut value) in config.fields() {
            self.set(&key, &mut *value);
        }
        config
    }

    /// Every setting, as a file that gives the same again.
    pub fn print(&self) -> String {
        let (mut text, mut section) = (self.flags.clone(), String::new());
        for (key, mut value) in limits::Defaults::default().fields() {
            self.set(&key, &mut *value);
            let (head, name) = key.split_once('.').expect("a limit has a section");
            if section != head {
                section = head.into();
                text += &format!("\n[{section}]\n");
            }
            text += &format!("{name} = {}\n", value.show());
        }
        text
    }

    fn set(&self, key: &str, value: &mut dyn value::Value) {
        if let Some(entry) = self.limits.iter().rfind(|entry| entry.is_for(key)) {
            value.set(&entry.values).expect("it was checked against the same type");
        }
    }
}

fn refuse_unknown(entry: &Entry, keys: impl Iterator<Item = String>) -> anyhow::Result<()> {
    let nearest = keys.min_by_key(|key| entry.distance_to(key)).unwrap_or_default();
    let message = format!("{entry}: no such setting; the nearest is {nearest}");
    if !entry.is_from_environment() {
        bail!("{message}, and --print-config lists all");
    }
    // Others set variables with our prefix too: Kubernetes does, for a service of our name.
    log::warn!("{message}");
    Ok(())
}
