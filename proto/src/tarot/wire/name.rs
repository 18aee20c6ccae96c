//! Nicks and table ids.

use core::fmt;
use core::str::FromStr;

use tinyvec::ArrayVec;
use unicode_normalization::UnicodeNormalization;

const MAX_CHARS: usize = 32;

/// A nick or a table's id: one word of 1 to 32 characters that is safe to print, held inline.
///
/// ```
/// use oudler_proto::tarot::wire::Name;
///
/// let typed: Name = "Andre\u{301}".parse()?;
/// assert_eq!(typed.as_str(), "André");
/// assert!(typed.matches(&"ANDRé".parse()?));
/// assert!("two words".parse::<Name>().is_err());
/// assert!("Ann\u{feff}".parse::<Name>().is_err());
/// # Ok::<(), oudler_proto::tarot::wire::BadName>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name(ArrayVec<[u8; 4 * MAX_CHARS]>);

impl Name {
    /// A table's id, which unlike a nick has no `:`.
    pub fn id(text: &str) -> Result<Name, BadName> {
        if text.contains(':') { Err(BadName::Colon) } else { text.parse() }
    }

    /// Its text.
    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.0).expect("a name is built from whole characters")
    }

    /// Whether the two are the same but for ASCII case.
    pub fn matches(&self, other: &Name) -> bool {
        self.0.eq_ignore_ascii_case(&other.0)
    }

    /// The form that all names which [match](Self::matches) it share.
    pub(crate) fn folded(mut self) -> Name {
        self.0.make_ascii_lowercase();
        self
    }

    /// The start of a name, which may be empty or `-`.
    pub(crate) fn prefix(chars: impl Iterator<Item = char>) -> Result<Name, BadName> {
        let mut bytes = ArrayVec::new();
        for (count, c) in chars.nfc().enumerate() {
            let turns_writing = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
            // These would let two names look the same, and a line's reader drops the last.
            let invisible =
                matches!(c, '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2060}' | '\u{feff}');
            if c.is_whitespace() || c.is_control() || turns_writing || invisible {
                return Err(BadName::Character);
            }
            if count == MAX_CHARS {
                return Err(BadName::Length);
            }
            bytes.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes());
        }
        Ok(Name(bytes))
    }

    /// The name that [`as_bytes`](Self::as_bytes) gave these.
    pub(crate) fn from_bytes(bytes: &[u8]) -> Name {
        Name(bytes.iter().copied().collect())
    }

    pub(crate) fn as_bytes(&self) -> &[u8] {
        &self.0
    }
}

impl FromStr for Name {
    type Err = BadName;

    fn from_str(text: &str) -> Result<Name, BadName> {
        match text.trim() {
            "" => Err(BadName::Length),
            "-" => Err(BadName::Dash),
            text => Name::prefix(text.chars()),
        }
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

/// Why some text is no [`Name`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadName {
    /// It is empty or too long.
    #[error("a name has 1 to {MAX_CHARS} characters")]
    Length,
    /// It is not one printable word.
    #[error("a name has no space, and no control or invisible character")]
    Character,
    /// It is the word for an empty slot.
    #[error("a name cannot be `-`")]
    Dash,
    /// It is an id with the game list's separator.
    #[error("a table's id has no `:`")]
    Colon,
}
