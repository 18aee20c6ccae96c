//! The fields that lines are made of: how one is declared, read and written.

use alloc::vec::Vec;

use super::BadName;
use crate::engine::Encode;
use crate::tarot::rules::Card;

/// Why a line cannot be read. It displays as a sentence for its sender.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadLine {
    /// It has no word.
    #[error("the line is empty")]
    Empty,
    /// It is not UTF-8.
    #[error("the line is not UTF-8")]
    NotUtf8,
    /// Its first word is no command.
    #[error("unknown command")]
    Unknown,
    /// A word is missing, or is not this.
    #[error("expected {0}")]
    Expected(&'static str),
    /// It goes on after its last word.
    #[error("too many words")]
    TooManyWords,
    /// A list of cards has this one twice.
    #[error("card {} is named twice", .0.number())]
    Twice(Card),
    /// A nick or an id is unfit.
    #[error(transparent)]
    Name(#[from] BadName),
}

/// What is left of a line.
#[derive(Clone, Copy)]
pub(super) struct Words<'a>(&'a str);

impl<'a> Words<'a> {
    pub fn new(text: &'a str) -> Self {
        Words(text.trim_ascii())
    }

    /// Reads all of `line` as one `T`.
    pub fn whole<T: Field<'a>>(line: &'a [u8]) -> Result<T, BadLine> {
        let text = str::from_utf8(line).map_err(|_| BadLine::NotUtf8)?;
        let mut words = Words::new(text.trim_start_matches('\u{feff}'));
        let value = words.read()?;
        if words.is_empty() { Ok(value) } else { Err(BadLine::TooManyWords) }
    }

    pub fn read<T: Field<'a>>(&mut self) -> Result<T, BadLine> {
        T::read(self)
    }

    /// The next word, as `convert` understands it.
    pub fn convert<T>(
        &mut self,
        expected: &'static str,
        convert: impl FnOnce(&'a str) -> Option<T>,
    ) -> Result<T, BadLine> {
        self.next().and_then(convert).ok_or(BadLine::Expected(expected))
    }

    /// Takes the next word if it is `keyword`.
    pub fn accept(&mut self, keyword: &str) -> bool {
        let mut ahead = *self;
        let found = ahead.next().is_some_and(|word| word.eq_ignore_ascii_case(keyword));
        if found {
            *self = ahead;
        }
        found
    }

    /// Takes all that is left.
    pub fn rest(&mut self) -> &'a str {
        core::mem::take(&mut self.0)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<'a> Iterator for Words<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        let end = self.0.bytes().position(|b| b.is_ascii_whitespace()).unwrap_or(self.0.len());
        let (word, rest) = self.0.split_at(end);
        self.0 = rest.trim_ascii_start();
        (!word.is_empty()).then_some(word)
    }
}

/// A value of any number of words.
pub(super) trait Field<'a>: Sized {
    fn read(words: &mut Words<'a>) -> Result<Self, BadLine>;

    /// Appends each word, after a space.
    fn write(&self, line: &mut Vec<u8>);
}

#[inline]
pub(super) fn write_word(line: &mut Vec<u8>, word: impl Encode) {
    line.push(b' ');
    word.encode(line);
}

/// Defines an enum whose values are keywords, and which displays as and parses from them.
macro_rules! keywords {
    (
        $(#[$meta:meta])*
        pub enum $name:ident, expecting $expected:literal {
            $($(#[$variant_meta:meta])* $variant:ident = $word:literal,)*
        }
    ) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $($(#[$variant_meta])* $variant,)*
        }

        impl $name {
            /// The protocol's word for it.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)*
                }
            }
        }

        impl core::fmt::Display for $name {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                f.pad(self.name())
            }
        }

        impl core::str::FromStr for $name {
            type Err = BadLine;

            fn from_str(text: &str) -> Result<Self, BadLine> {
                let spelt = |value: &Self| value.name().eq_ignore_ascii_case(text);
                [$(Self::$variant),*].into_iter().find(spelt).ok_or(BadLine::Expected($expected))
            }
        }

        impl Field<'_> for $name {
            fn read(words: &mut Words<'_>) -> Result<Self, BadLine> {
                words.next().unwrap_or_default().parse()
            }

            fn write(&self, line: &mut Vec<u8>) {
                write_word(line, self.name());
            }
        }
    };
}

/// Defines a struct whose fields follow each other on the wire.
macro_rules! fields {
    (
        $(#[$meta:meta])*
        pub struct $name:ident {
            $($(#[$field_meta:meta])* pub $field:ident: $type:ty,)*
        }
    ) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct $name {
            $($(#[$field_meta])* pub $field: $type,)*
        }

        impl Field<'_> for $name {
            fn read(words: &mut Words<'_>) -> Result<Self, BadLine> {
                Ok(Self { $($field: words.read()?,)* })
            }

            fn write(&self, line: &mut Vec<u8>) {
                $(self.$field.write(line);)*
            }
        }
    };
}

pub(super) use {fields, keywords};
