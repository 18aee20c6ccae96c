//! What was said and announced at a table.

use std::collections::VecDeque;

const MAX_ENTRIES: usize = 200;

#[derive(Default)]
pub struct Journal(VecDeque<(Voice, String)>);

/// Each is drawn its own way, so that chat cannot pass for the table's word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Voice {
    Heading,
    Table,
    Chat,
}

impl Journal {
    pub fn heading(&mut self, text: String) {
        self.add(Voice::Heading, text);
    }

    pub fn note(&mut self, text: String) {
        self.add(Voice::Table, text);
    }

    pub fn chat(&mut self, text: String) {
        self.add(Voice::Chat, text);
    }

    /// Oldest first.
    pub fn entries(&self) -> impl DoubleEndedIterator<Item = &(Voice, String)> {
        self.0.iter()
    }

    fn add(&mut self, voice: Voice, text: String) {
        if self.0.len() == MAX_ENTRIES {
            self.0.pop_front();
        }
        self.0.push_back((voice, text));
    }
}
