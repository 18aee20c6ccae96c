//! The kinds of value that a limit can have.

use std::time::Duration;

use anyhow::{Context, anyhow, bail, ensure};
use oudler_runtimes::proto::engine::{ConnectionCaps, Rate};
use oudler_runtimes::proto::ogc::Quota;

/// No timer needs more, and sums of such spans cannot overflow.
const LONGEST: Duration = Duration::from_hours(10 * 366 * 24);

pub trait Value {
    /// Takes one value, or the items of a list.
    fn set(&mut self, values: &[String]) -> anyhow::Result<()>;
    /// In TOML.
    fn show(&self) -> String;
}

impl<V: Value> Value for &mut V {
    fn set(&mut self, values: &[String]) -> anyhow::Result<()> {
        V::set(self, values)
    }

    fn show(&self) -> String {
        V::show(self)
    }
}

/// In TOML: a number or a truth value bare, and anything else as a string.
pub fn quoted(text: &str) -> String {
    let is_number = text.parse::<i64>().is_ok_and(|number| number.to_string() == text);
    if is_number || matches!(text, "true" | "false") {
        text.into()
    } else {
        toml_writer::ToTomlValue::to_toml_value(text)
    }
}

fn only(values: &[String]) -> anyhow::Result<&str> {
    let [value] = values else { bail!("one value is wanted, not a list") };
    Ok(value.trim())
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl Value for $number {
            fn set(&mut self, values: &[String]) -> anyhow::Result<()> {
                let text = only(values)?;
                let most = u64::from(u32::MAX).min(<$number>::MAX as u64);
                let number = text.parse().ok().filter(|&number| number as u64 <= most);
                *self = number.with_context(|| format!("{text:?} is no number from 0 to {most}"))?;
                Ok(())
            }

            fn show(&self) -> String {
                self.to_string()
            }
        }
    )*};
}

numbers!(u8, u16, u32, usize);

/// A cap for one address: a number, or `share`.
pub struct PerAddress<'a, N>(pub &'a mut N);

/// A kind of number of which one value stands for a share.
pub trait Cap: Value + PartialEq {
    const SHARE: Self;
}

impl Cap for usize {
    const SHARE: usize = ConnectionCaps::SHARE;
}

impl Cap for u32 {
    const SHARE: u32 = Quota::SHARE;
}

impl<N: Cap> Value for PerAddress<'_, N> {
    fn set(&mut self, values: &[String]) -> anyhow::Result<()> {
        if only(values)?.eq_ignore_ascii_case("share") {
            *self.0 = N::SHARE;
            return Ok(());
        }
        self.0.set(values).map_err(|why| anyhow!("{why}, nor \"share\""))
    }

    fn show(&self) -> String {
        if *self.0 == N::SHARE { quoted("share") } else { self.0.show() }
    }
}

impl Value for bool {
    fn set(&mut self, values: &[String]) -> anyhow::Result<()> {
        *self = match only(values)?.to_ascii_lowercase().as_str() {
            "true" | "yes" | "on" | "1" => true,
            "false" | "no" | "off" | "0" => false,
            other => bail!("{other:?} is neither true nor false"),
        };
        Ok(())
    }

    fn show(&self) -> String {
        self.to_string()
    }
}

impl Value for Duration {
    fn set(&mut self, values: &[String]) -> anyhow::Result<()> {
        let text = only(values)?;
        // humantime reads `M` as months, where a person who holds shift means minutes.
        ensure!(!text.ends_with('M'), "{text:?} could be minutes or months; write min");
        let span = humantime::parse_duration(&text.to_ascii_lowercase());
        *self =
            span.ok().with_context(|| format!("{text:?} is no time such as \"90s\" or \"2h\""))?;
        ensure!(*self >= Duration::from_millis(1) && *self <= LONGEST, "not from 1ms to 10years");
        Ok(())
    }

    fn show(&self) -> String {
        quoted(&humantime::format_duration(*self).to_string())
    }
}

impl Value for Option<Duration> {
    fn set(&mut self, values: &[String]) -> anyhow::Result<()> {
        if only(values)?.eq_ignore_ascii_case("never") {
            *self = None;
            return Ok(());
        }
        self.get_or_insert_default().set(values)
    }

    fn show(&self) -> String {
        self.map_or_else(|| quoted("never"), |span| span.show())
    }
}

impl Value for Rate {
    fn set(&mut self, values: &[String]) -> anyhow::Result<()> {
        let items = values.iter().flat_map(|value| value.trim_matches(['[', ']']).split(','));
        let numbers: Vec<_> = items.map(|item| item.trim().parse().ok()).collect();
        let [Some(burst @ 1..), Some(per_second @ 1..)] = numbers[..] else {
            bail!("write a burst, then how many each second, both above 0: [64, 40]");
        };
        *self = Rate::new(burst, per_second);
        Ok(())
    }

    fn show(&self) -> String {
        format!("[{}, {}] # at once, then each second", self.burst(), self.per_second())
    }
}
