//! Cutting a stream into messages, and joining messages into a stream.

// Only the web framings have handshakes, replies and state.
#![cfg_attr(not(feature = "web"), allow(dead_code, unused_variables, clippy::ptr_arg))]

mod endpoint;
#[cfg(feature = "web")]
mod http;
#[cfg(feature = "web")]
mod websocket;

use alloc::vec::Vec;
use core::ops::Range;

#[cfg(feature = "web")]
pub use endpoint::BadUrl;
pub use endpoint::Endpoint;
#[cfg(feature = "web")]
use websocket::WebSocket;

use super::CloseReason;

/// The most header lines in the head of an HTTP request or answer.
pub(crate) const MAX_HEADERS: usize = 64;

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
    /// An incoming message is the head of an HTTP request, and an outgoing one is sent as it is.
    #[cfg(feature = "web")]
    Http,
    /// A WebSocket whose handshake is over, as [`web::Server`](crate::web::Server) hands it on.
    #[cfg(feature = "web")]
    WebSocket(Payload),
}

/// What a WebSocket's outgoing messages are. Both kinds are read.
#[cfg(feature = "web")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Payload {
    /// Text, for a protocol of lines. A line end that closes an incoming message is dropped.
    Text,
    /// Bytes.
    Binary,
}

/// One connection's framing, with whatever state it needs.
#[derive(Debug)]
pub(super) enum Codec {
    Lines,
    LengthPrefixed,
    Raw,
    #[cfg(feature = "web")]
    Http(http::Decoder),
    #[cfg(feature = "web")]
    WebSocket(WebSocket),
}

/// The first frame of some input, `len` bytes long.
pub(super) struct Frame<'a> {
    pub content: Content<'a>,
    pub len: usize,
}

pub(super) enum Content<'a> {
    Message(&'a [u8]),
    /// The framing's own answer, already framed.
    Reply(&'a [u8]),
    /// The server accepted our [greeting](Codec::greeting).
    Welcome,
    Nothing,
}

impl Codec {
    pub fn new(framing: Framing) -> Codec {
        match framing {
            Framing::Lines => Codec::Lines,
            Framing::LengthPrefixed => Codec::LengthPrefixed,
            Framing::Raw => Codec::Raw,
            #[cfg(feature = "web")]
            Framing::Http => Codec::Http(http::Decoder::default()),
            #[cfg(feature = "web")]
            Framing::WebSocket(payload) => Codec::WebSocket(WebSocket::server(payload)),
        }
    }

    /// `None` until the frame is whole. One that is too long is refused without waiting for it.
    pub fn decode<'a>(
        &mut self,
        input: &'a [u8],
        max: usize,
        scratch: &'a mut Vec<u8>,
    ) -> Result<Option<Frame<'a>>, CloseReason> {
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
            #[cfg(feature = "web")]
            Codec::Http(decoder) => return decoder.decode(input, max),
            #[cfg(feature = "web")]
            Codec::WebSocket(socket) => return socket.decode(input, max, scratch),
        };
        if payload.len() > max {
            return Err(CloseReason::TooLong);
        }
        Ok(input.get(..len).map(|frame| Frame { content: Content::Message(&frame[payload]), len }))
    }

    pub fn envelope(&self) -> Envelope {
        match self {
            Codec::Lines => Envelope::Line,
            Codec::LengthPrefixed => Envelope::LengthPrefix,
            Codec::Raw => Envelope::Bare,
            #[cfg(feature = "web")]
            Codec::Http(_) => Envelope::Bare,
            #[cfg(feature = "web")]
            Codec::WebSocket(socket) => match socket.payload {
                Payload::Text => Envelope::TextFrame,
                Payload::Binary => Envelope::BinaryFrame,
            },
        }
    }

    /// What a dialled connection must say, and have answered, before it is open.
    pub fn greeting(&mut self) -> Option<Vec<u8>> {
        #[cfg(feature = "web")]
        if let Codec::WebSocket(socket) = self {
            return socket.take_greeting();
        }
        None
    }

    /// Makes this connection a copy of shared frames if it cannot send them as they are.
    #[inline]
    pub fn personalise(&mut self, frames: Range<usize>, buf: &mut Vec<u8>) -> Range<usize> {
        #[cfg(feature = "web")]
        if let Codec::WebSocket(socket) = self {
            return socket.mask(frames, buf);
        }
        frames
    }

    /// Appends what this framing says at a close, if anything.
    pub fn farewell(&mut self, why: CloseReason, buf: &mut Vec<u8>) -> Option<Range<usize>> {
        #[cfg(feature = "web")]
        if let Codec::WebSocket(socket) = self {
            return Some(socket.close_frame(why, buf));
        }
        None
    }
}

/// What goes around an outgoing message. Connections with the same envelope share its bytes.
#[derive(Clone, Copy, Debug)]
pub(super) enum Envelope {
    Line,
    LengthPrefix,
    Bare,
    #[cfg(feature = "web")]
    TextFrame,
    #[cfg(feature = "web")]
    BinaryFrame,
}

impl Envelope {
    pub const COUNT: usize = if cfg!(feature = "web") { 5 } else { 3 };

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
            #[cfg(feature = "web")]
            Envelope::TextFrame => websocket::write_message(Payload::Text, payload, buf),
            #[cfg(feature = "web")]
            Envelope::BinaryFrame => websocket::write_message(Payload::Binary, payload, buf),
        }
        Some(start..buf.len())
    }
}
