//! Ways to make up a message, or to spoil a true one.

use arbitrary::Arbitrary;

/// Bytes made of a format's own words, numbers, and anything else.
#[derive(Arbitrary, Clone, Debug)]
pub struct Text(Vec<Piece>);

#[derive(Arbitrary, Clone, Debug)]
enum Piece {
    Word(u8),
    Small(u8),
    Number(i64),
    Byte(u8),
    Bytes(Vec<u8>),
    Run(u8, u8),
}

impl Text {
    /// Spells it with `words`, the first of which follows each number.
    pub fn spell(&self, words: &[&[u8]]) -> Vec<u8> {
        let mut bytes = Vec::new();
        let number = |number: i64| [number.to_string().as_bytes(), words[0]].concat();
        for piece in &self.0 {
            match *piece {
                Piece::Word(index) => bytes.extend(words[usize::from(index) % words.len()]),
                Piece::Small(small) => bytes.extend(number((small % 80).into())),
                Piece::Number(any) => bytes.extend(number(any >> (any & 63))),
                Piece::Byte(byte) => bytes.push(byte),
                Piece::Bytes(ref raw) => bytes.extend(raw),
                Piece::Run(byte, count) => bytes.resize(bytes.len() + usize::from(count), byte),
            }
        }
        bytes
    }
}

/// A change to some bytes.
#[derive(Arbitrary, Clone, Debug)]
pub enum Edit {
    /// None: a replay.
    Keep,
    /// All of them give way.
    Replace(Text),
    /// Some of them do.
    Splice {
        /// Where, wrapping around.
        at: u16,
        /// How many.
        remove: u8,
        /// To what.
        insert: Text,
    },
    /// One word of a text gives way, counted with wrapping around.
    Word(u16, Text),
    /// One line of a text is copied before another, or dropped if they are the same.
    Line(u8, u8),
}

impl Edit {
    /// The changed bytes.
    pub fn apply(&self, bytes: &[u8], words: &[&[u8]]) -> Vec<u8> {
        let cut = |ends: &[u8]| -> Vec<Vec<u8>> {
            let parts = bytes.split_inclusive(|byte| ends.contains(byte));
            parts.map(Vec::from).chain([Vec::new()]).collect()
        };
        match self {
            Edit::Keep => bytes.into(),
            Edit::Replace(text) => text.spell(words),
            Edit::Splice { at, remove, insert } => {
                let (before, rest) = bytes.split_at(usize::from(*at) % (bytes.len() + 1));
                let after = rest.get(usize::from(*remove)..).unwrap_or_default();
                [before, &insert.spell(words), after].concat()
            }
            Edit::Word(index, text) => {
                let mut parts = cut(b" \t\n");
                let index = usize::from(*index) % parts.len();
                let line_end = parts[index].last().copied().filter(|&end| end == b'\n');
                parts[index] = text.spell(words).into_iter().chain(line_end).collect();
                parts.concat()
            }
            Edit::Line(from, to) => {
                let mut lines = cut(b"\n");
                match [from, to].map(|&index| usize::from(index) % lines.len()) {
                    [from, to] if from == to => _ = lines.remove(from),
                    [from, to] => lines.insert(to, lines[from].clone()),
                }
                lines.concat()
            }
        }
    }
}
