//! Cutting a stream into messages, and joining messages into a stream.

use alloc::vec::Vec;
use core::net::SocketAddr;
use core::ops::Range;

use super::CloseReason;

/// How a stream marks its messages. It belongs to the connection: a machine never sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Framing {
    /// A message is a line. LF and CRLF are read and LF is written. A line break inside a message
    /// is written as a space, so that no text can forge a line.
    Lines,
    /// A message follows its length: a little-endian `u16` that does not count itself.
    LengthPrefixed,
    /// None: a message is whatever bytes have arrived.
    Raw,
}

/// A server to dial, and how to speak to it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Endpoint {
    addr: SocketAddr,
    framing: Framing,
}

impl Endpoint {
    /// A plain TCP server.
    pub fn tcp(addr: SocketAddr, framing: Framing) -> Endpoint {
        Endpoint { addr, framing }
    }

    /// The server's address.
    pub fn addr(&self) -> SocketAddr {
        self.addr
    }

    pub(super) fn codec(&self) -> Codec {
        Codec::new(self.framing)
    }
}

/// One connection's framing, with whatever state it needs.
#[derive(Debug)]
pub(super) enum Codec {
    Lines,
    LengthPrefixed,
    Raw,
}

/// The first message of some input.
pub(super) struct Frame {
    pub payload: Range<usize>,
    pub len: usize,
}

impl Codec {
    pub fn new(framing: Framing) -> Codec {
        match framing {
            Framing::Lines => Codec::Lines,
            Framing::LengthPrefixed => Codec::LengthPrefixed,
            Framing::Raw => Codec::Raw,
        }
    }

    /// `None` until the frame is whole. One that is too long is refused without waiting for it.
    pub fn decode(&mut self, input: &[u8], max: usize) -> Result<Option<Frame>, CloseReason> {
        let (payload, len) = match self {
            Codec::Lines => {
                let end = memchr::memchr(b'\n', input).unwrap_or(input.len());
                (0..end - usize::from(input[..end].ends_with(b"\r")), end + 1)
            }
            Codec::LengthPrefixed => {
                let Some(&prefix) = input.first_chunk() else { return Ok(None) };
                let end = 2 + usize::from(u16::from_le_bytes(prefix));
                (2..end, end)
            }
            Codec::Raw => {
                let end = input.len().min(max).max(1);
                (0..end, end)
            }
        };
        if payload.len() > max {
            return Err(CloseReason::TooLong);
        }
        Ok((len <= input.len()).then_some(Frame { payload, len }))
    }

    pub fn envelope(&self) -> Envelope {
        match self {
            Codec::Lines => Envelope::Line,
            Codec::LengthPrefixed => Envelope::LengthPrefix,
            Codec::Raw => Envelope::Bare,
        }
    }
}

/// What goes around an outgoing message. Connections with the same envelope share its bytes.
#[derive(Clone, Copy, Debug)]
pub(super) enum Envelope {
    Line,
    LengthPrefix,
    Bare,
}

impl Envelope {
    pub const COUNT: usize = 3;

    /// Appends the framed message and returns its span, or `None` if it cannot be framed.
    pub fn wrap(self, payload: &[u8], buf: &mut Vec<u8>) -> Option<Range<usize>> {
        let start = buf.len();
        match self {
            Envelope::Line => {
                buf.extend(
                    payload.iter().map(|&b| if b == b'\n' || b == b'\r' { b' ' } else { b }),
                );
                buf.push(b'\n');
            }
            Envelope::LengthPrefix => {
                buf.extend_from_slice(&u16::try_from(payload.len()).ok()?.to_le_bytes());
                buf.extend_from_slice(payload);
            }
            Envelope::Bare => buf.extend_from_slice(payload),
        }
        Some(start..buf.len())
    }
}
