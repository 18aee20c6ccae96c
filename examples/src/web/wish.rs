//! What a request for the list asks for, read from its query string.

use std::cmp::Ordering;
use std::fmt::{self, Write};

use anyhow::{Context, anyhow, bail, ensure};
use oudler_runtimes::proto::engine::Printable;
use oudler_runtimes::proto::ogc::{Family, Filter, Game};
use unicode_normalization::char::{decompose_canonical, is_combining_mark};

use crate::ogc::split_tag;

const MAX_TAGS: usize = 8;
const MAX_VALUE: usize = 256;

#[derive(Default)]
pub struct Wish {
    pub filter: Filter,
    /// How many tags the filter asks for.
    pub tags: usize,
    pub order: Order,
    /// Where its page starts. Without it, the whole list is wanted.
    pub after: Option<u64>,
    /// Folded words that must all be in a game's kind or name.
    words: String,
}

#[derive(Clone, Copy, Default)]
pub enum Order {
    #[default]
    Game,
    Name,
    Players,
}

impl Wish {
    pub fn parse(query: &str) -> anyhow::Result<Wish> {
        form_urlencoded::parse(query.as_bytes()).try_fold(Wish::default(), |wish, (key, value)| {
            wish.with(&key.trim().to_ascii_lowercase(), value.trim())
                .map_err(|cause| anyhow!("{}: {cause}", Printable(key.as_bytes())))
        })
    }

    /// Whether a game has the words searched for.
    pub fn is_met_by(&self, game: &Game<&[u8]>, scratch: &mut String) -> bool {
        if self.words.is_empty() {
            return true;
        }
        fold(format_args!("{} {}", Printable(game.game), Printable(game.name)), scratch);
        self.words.split_whitespace().all(|word| scratch.contains(word))
    }

    /// The work of [`is_met_by`](Self::is_met_by), counted as bytes of text.
    pub fn search_cost(&self, game: &Game<&[u8]>) -> usize {
        if self.words.is_empty() { 0 } else { self.words.len() + game.game.len() + game.name.len() }
    }

    fn with(mut self, key: &str, value: &str) -> anyhow::Result<Wish> {
        ensure!(value.len() <= MAX_VALUE, "a value has at most {MAX_VALUE} bytes");
        let (text, keyword) =
            ((!value.is_empty()).then(|| value.into()), value.to_ascii_lowercase());
        match (key, keyword.as_str()) {
            ("game", _) => self.filter.game = text,
            ("version", _) => self.filter.version = text,
            ("search", _) => fold(value, &mut self.words),
            ("not_full", word) => self.filter.not_full = flag(word)?,
            ("not_empty", word) => self.filter.not_empty = flag(word)?,
            ("tag", _) => {
                ensure!(self.tags < MAX_TAGS, "at most {MAX_TAGS} may be asked for");
                let (key, value) = split_tag(value);
                (self.filter, self.tags) = (self.filter.with_tag(key, value), self.tags + 1);
            }
            ("family", "4") => self.filter.family = Some(Family::V4),
            ("family", "6") => self.filter.family = Some(Family::V6),
            ("family", _) => bail!("use 4 or 6"),
            ("sort", "game") => self.order = Order::Game,
            ("sort", "name") => self.order = Order::Name,
            ("sort", "players") => self.order = Order::Players,
            ("sort", _) => bail!("use game, name or players"),
            ("after", _) => self.after = Some(value.parse().context("use 0, or a page's `next`")?),
            _ => bail!(
                "no such parameter; there are game, version, search, not_full, not_empty, tag, \
                 family, sort and after"
            ),
        }
        Ok(self)
    }
}

impl Order {
    /// Among equals, the game with more players comes first.
    pub fn compare(self, a: &Game<&[u8]>, b: &Game<&[u8]>) -> Ordering {
        let alphabetical = |a: &[u8], b: &[u8]| {
            a.iter().map(u8::to_ascii_lowercase).cmp(b.iter().map(u8::to_ascii_lowercase))
        };
        let first = match self {
            Order::Game if a.game != b.game => alphabetical(a.game, b.game),
            Order::Name => alphabetical(a.name, b.name),
            _ => Ordering::Equal,
        };
        first.then(b.players.cmp(&a.players))
    }
}

fn flag(word: &str) -> anyhow::Result<bool> {
    match word {
        "" | "1" | "true" | "on" => Ok(true),
        "0" | "false" | "off" => Ok(false),
        _ => bail!("use true or false"),
    }
}

/// Replaces `into` with the text in small letters and without accents.
fn fold(text: impl fmt::Display, into: &mut String) {
    into.clear();
    write!(Folding(into), "{text}").expect("a string takes any text");
}

struct Folding<'a>(&'a mut String);

impl Write for Folding<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        text.chars().try_for_each(|c| self.write_char(c))
    }

    fn write_char(&mut self, c: char) -> fmt::Result {
        if c.is_ascii() {
            self.0.push(c.to_ascii_lowercase());
        } else {
            decompose_canonical(c, |part| {
                self.0.extend(part.to_lowercase().filter(|&part| !is_combining_mark(part)));
            });
        }
        Ok(())
    }
}
