//! Showing a peer's bytes to a person.

use core::fmt::{self, Write};

/// Displays a peer's bytes as harmless text, for a log or a terminal.
///
/// A byte that is not UTF-8 is read as Latin-1, which old clients send. Whatever could move the
/// cursor, break the line or turn the direction of writing becomes `?`.
///
/// ```
/// use oudler_proto::engine::Printable;
///
/// assert_eq!(Printable(b"Andr\xe9\x1b[2J\n").to_string(), "André?[2J?");
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Printable<T>(pub T);

impl<T: AsRef<[u8]>> fmt::Display for Printable<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bytes = self.0.as_ref();
        if bytes.iter().all(|byte| matches!(byte, b' '..=b'~'))
            && let Ok(text) = str::from_utf8(bytes)
        {
            return f.write_str(text);
        }
        bytes
            .utf8_chunks()
            .flat_map(|run| run.valid().chars().chain(run.invalid().iter().map(|&b| b.into())))
            .try_for_each(|c| f.write_char(if steers_display(c) { '?' } else { c }))
    }
}

fn steers_display(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
