//! Settings that stand for flags. clap reads them, so each has one meaning wherever it is given.

use std::collections::BTreeMap;
use std::error::Error;
use std::ffi::OsString;
use std::fmt::Write;

use anyhow::anyhow;
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Command};

use super::source::Entry;
use super::value::{Value, quoted};

/// These say where settings come from, and are none themselves.
const NOT_SETTINGS: [&str; 4] = ["config", "set", "print_config", "help"];

pub struct Flags {
    command: Command,
    args: Vec<OsString>,
    given: ArgMatches,
    added: BTreeMap<String, Vec<String>>,
}

impl Flags {
    pub fn new<A: clap::Args>(args: Vec<OsString>) -> anyhow::Result<Flags> {
        let mut command = A::augment_args(Command::new("serve").no_binary_name(true));
        let given = command.try_get_matches_from_mut(&args)?;
        Ok(Flags { command, args, given, added: BTreeMap::new() })
    }

    /// What the command line alone says.
    pub fn given(&self) -> &ArgMatches {
        &self.given
    }

    pub fn keys(&self) -> impl Iterator<Item = String> {
        self.settings().map(key)
    }

    /// Checks an entry and keeps it, or returns `false` if it is no flag's.
    pub fn take(&mut self, entry: &Entry) -> anyhow::Result<bool> {
        let Some(arg) = self.settings().find(|arg| entry.is_for(&key(arg))) else {
            return Ok(false);
        };
        let (id, words) = (arg.get_id().to_string(), words(arg, &entry.values)?);
        // A bare word must not pass for a flag.
        let guarded = arg.is_positional().then(|| "--".into()).into_iter().chain(words.clone());
        self.command.try_get_matches_from_mut(guarded).map_err(|error| match error.source() {
            Some(cause) => anyhow!("{cause}"),
            None => anyhow!(crate::common::one_line(&error)),
        })?;
        if self.given.value_source(&id) != Some(ValueSource::CommandLine) {
            self.added.insert(id, words);
        }
        Ok(true)
    }

    /// The flags from all sources, parsed and as lines of a file.
    pub fn finish<A: clap::Args>(mut self) -> anyhow::Result<(A, String)> {
        let added = self.added.values().flatten().map(OsString::from);
        let matches = self.command.try_get_matches_from_mut(added.chain(self.args.clone()))?;
        let mut text = String::new();
        for arg in self.settings() {
            let values = matches.get_raw(arg.get_id().as_str()).into_iter().flatten();
            let values: Vec<_> =
                values.map(|value| quoted(value.to_string_lossy().trim())).collect();
            match &values[..] {
                [] => writeln!(text, "# {} =", key(arg))?,
                [value] => writeln!(text, "{} = {value}", key(arg))?,
                _ => writeln!(text, "{} = [{}]", key(arg), values.join(", "))?,
            }
        }
        Ok((A::from_arg_matches(&matches)?, text))
    }

    fn settings(&self) -> impl Iterator<Item = &Arg> {
        self.command.get_arguments().filter(|arg| !NOT_SETTINGS.contains(&arg.get_id().as_str()))
    }
}

fn key(arg: &Arg) -> String {
    arg.get_long().unwrap_or(arg.get_id().as_str()).replace('-', "_")
}

/// What would be typed for these values.
fn words(arg: &Arg, values: &[String]) -> anyhow::Result<Vec<String>> {
    let joined = values.iter().map(|value| value.trim()).collect::<Vec<_>>().join(",");
    Ok(match arg.get_long() {
        _ if joined.is_empty() && matches!(arg.get_action(), ArgAction::Append) => Vec::new(),
        None => joined.split([',', ' ']).filter(|it| !it.is_empty()).map(Into::into).collect(),
        Some(long) if arg.get_action().takes_values() => vec![format!("--{long}={joined}")],
        Some(long) => {
            let mut on = false;
            on.set(values)?;
            on.then(|| format!("--{long}")).into_iter().collect()
        }
    })
}
