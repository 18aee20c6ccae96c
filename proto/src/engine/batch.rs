//! Many messages for many connections.

use alloc::vec::Vec;
use core::ops::Range;

use super::Encode;
use super::framing::Envelope;
use super::output::{Output, Turn};

/// Messages that are encoded once and framed once, however many connections get them.
///
/// Sending a run of them with [`Outbox::send_batch`](super::Outbox::send_batch) costs the same
/// whatever its length. Keep a batch and [`clear`](Self::clear) it, and it allocates nothing.
#[derive(Debug, Default)]
pub struct Batch {
    payloads: Vec<u8>,
    ends: Vec<usize>,
    framed: [Framed; Envelope::COUNT],
}

/// Where a batch lies in one turn's output, in one kind of envelope.
#[derive(Debug, Default)]
struct Framed {
    turn: Option<Turn>,
    /// Each message's start, then the last one's end.
    bounds: Vec<usize>,
}

impl Batch {
    /// Appends a message, and returns its index.
    pub fn push(&mut self, message: impl Encode) -> usize {
        message.encode(&mut self.payloads);
        self.ends.push(self.payloads.len());
        self.ends.len() - 1
    }

    /// Forgets the messages. What was already sent still goes out.
    pub fn clear(&mut self) {
        self.payloads.clear();
        self.ends.clear();
        self.framed.iter_mut().for_each(|framed| framed.turn = None);
    }

    /// How many messages it holds.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Whether it holds none.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// The message at `index`, as encoded.
    ///
    /// # Panics
    ///
    /// If there is none.
    pub fn get(&self, index: usize) -> &[u8] {
        &self.payloads[index.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[index]]
    }

    /// Where `messages` lie in `output`, framing all that are not there yet. `None` if one of
    /// them is too long for the envelope.
    pub(super) fn span(
        &mut self,
        messages: Range<usize>,
        envelope: Envelope,
        output: &mut Output,
    ) -> Option<Range<usize>> {
        let framed = &self.framed[envelope as usize];
        if framed.turn != Some(output.turn()) || framed.bounds.len() <= messages.end {
            let mut bounds = core::mem::take(&mut self.framed[envelope as usize].bounds);
            bounds.clear();
            bounds.push(output.bytes.len());
            bounds.extend((0..self.len()).map_while(|index| {
                envelope.wrap(self.get(index), &mut output.bytes).map(|span| span.end)
            }));
            self.framed[envelope as usize] = Framed { turn: Some(output.turn()), bounds };
        }
        let bounds = &self.framed[envelope as usize].bounds;
        Some(*bounds.get(messages.start)?..*bounds.get(messages.end)?)
    }
}
