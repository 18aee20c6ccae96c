//! Requests for lists that wait for a later turn, as this one has done its share.

use alloc::collections::VecDeque;

use crate::engine::Route;
use crate::ogc::Refusal;
use crate::ogc::wire::extended::MAX_DATAGRAM;

#[derive(Debug)]
pub(super) struct Waiting {
    /// Each one's sender and length.
    requests: VecDeque<(Route, usize)>,
    bytes: VecDeque<u8>,
    limit: usize,
}

impl Waiting {
    pub fn new(limit: usize) -> Waiting {
        Waiting { requests: VecDeque::new(), bytes: VecDeque::new(), limit }
    }

    pub fn is_empty(&self) -> bool {
        self.requests.is_empty()
    }

    pub fn push(&mut self, from: Route, datagram: &[u8]) -> Result<(), Refusal> {
        if self.requests.len() >= self.limit {
            return Err(Refusal::TooFast);
        }
        self.requests.push_back((from, datagram.len()));
        self.bytes.extend(datagram);
        Ok(())
    }

    /// Moves the oldest into `buffer`.
    pub fn pop<'a>(&mut self, buffer: &'a mut [u8; MAX_DATAGRAM]) -> Option<(Route, &'a [u8])> {
        let (from, len) = self.requests.pop_front()?;
        buffer.iter_mut().zip(self.bytes.drain(..len)).for_each(|(to, byte)| *to = byte);
        Some((from, &buffer[..len]))
    }
}
