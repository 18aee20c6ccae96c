//! Reading keys and values, and remembering where each stood.

use std::ffi::OsString;
use std::fmt;
use std::path::Path;

use anyhow::{Context, anyhow, bail};
use toml::de::{DeTable, DeValue};

use crate::common::read_text;

const PREFIX: &str = "OUDLER_";

/// One key that was set. It displays as its place and name, to start an error with.
pub struct Entry {
    key: String,
    /// One value, or the items of a list.
    pub values: Vec<String>,
    /// `None` for the environment.
    place: Option<String>,
}

impl Entry {
    pub fn is_for(&self, key: &str) -> bool {
        spelling(&self.key).eq(spelling(key))
    }

    pub fn is_from_environment(&self) -> bool {
        self.place.is_none()
    }

    /// How unlike `key` it is. The right name in the wrong section counts as near.
    pub fn distance_to(&self, key: &str) -> usize {
        let distance = |a: &str, b: &str| {
            let [a, b] = [a, b].map(|text| spelling(text).collect::<String>());
            strsim::damerau_levenshtein(&a, &b)
        };
        let [own_name, name] = [&self.key, key].map(|key| key.rsplit('.').next().unwrap_or(key));
        distance(&self.key, key).min(2 + 2 * distance(own_name, name))
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.place {
            Some(place) => write!(f, "{place}: {}", self.key),
            None => write!(f, "{PREFIX}{}", self.key),
        }
    }
}

pub fn file(path: &Path) -> anyhow::Result<Vec<Entry>> {
    let text = read_text(path)?;
    let line = |offset: usize| 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
    let place = |offset| format!("{}, line {}", path.display(), line(offset));
    let table = DeTable::parse(&text).map_err(|error| {
        let offset = error.span().map_or(0, |span| span.start);
        let source = text.lines().nth(line(offset) - 1).unwrap_or_default().trim();
        anyhow!("{}: {}, in `{source}`", place(offset), error.message())
    })?;

    let mut entries: Vec<Entry> = Vec::new();
    let mut tables = vec![(String::new(), table.get_ref())];
    while let Some((section, table)) = tables.pop() {
        for (name, value) in table {
            let (key, place) = (format!("{section}{}", name.get_ref()), place(name.span().start));
            let values = match value.get_ref() {
                DeValue::Table(inner) => {
                    tables.push((key + ".", inner));
                    continue;
                }
                DeValue::Array(items) => items.iter().map(|item| scalar(item.get_ref())).collect(),
                other => scalar(other).map(|value| vec![value]),
            };
            let values = values.with_context(|| format!("{place}: {key}: not a plain value"))?;
            if let Some(twin) = entries.iter().find(|entry| entry.is_for(&key)) {
                bail!("{place}: {key}: set twice, also at {twin}");
            }
            entries.push(Entry { key, values, place: Some(place) });
        }
    }
    Ok(entries)
}

pub fn environment(
    variables: impl IntoIterator<Item = (OsString, OsString)>,
) -> anyhow::Result<Vec<Entry>> {
    let ours = variables
        .into_iter()
        .filter_map(|(name, value)| Some((name.to_str()?.strip_prefix(PREFIX)?.to_owned(), value)));
    let entry = |(key, value): (String, OsString)| {
        let value = value.into_string().map_err(|_| anyhow!("{PREFIX}{key}: not UTF-8"))?;
        Ok(Entry { key, values: vec![value], place: None })
    };
    ours.filter(|(key, value)| key != "CONFIG" && !value.is_empty()).map(entry).collect()
}

pub fn assignment(text: &str) -> anyhow::Result<Entry> {
    let (key, value) = text.split_once('=').with_context(|| format!("--set {text}: no =VALUE"))?;
    Ok(Entry { key: key.trim().into(), values: vec![value.into()], place: Some("--set".into()) })
}

fn scalar(value: &DeValue<'_>) -> Option<String> {
    match value {
        DeValue::String(text) => Some(text.to_string()),
        DeValue::Integer(it) => {
            Some(i128::from_str_radix(it.as_str(), it.radix()).ok()?.to_string())
        }
        DeValue::Float(number) => Some(number.as_str().into()),
        DeValue::Boolean(truth) => Some(truth.to_string()),
        DeValue::Datetime(_) | DeValue::Array(_) | DeValue::Table(_) => None,
    }
}

/// `[ogc] port`, `ogc-port` and `OGC_PORT` are one key.
fn spelling(key: &str) -> impl Iterator<Item = char> {
    key.chars().map(|c| if matches!(c, '.' | '-') { '_' } else { c.to_ascii_lowercase() })
}
