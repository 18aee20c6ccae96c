//! WebSocket messages (RFC 6455), on tungstenite's frame headers.
//!
//! Its `WebSocket` type would give each connection its own buffers and its own copy of a
//! broadcast, so the joining of fragments is done here.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::ops::Range;
use std::io::Cursor;

use rand::RngExt;
use tungstenite::handshake::derive_accept_key;
use tungstenite::protocol::frame::FrameHeader;
use tungstenite::protocol::frame::coding::{CloseCode, Control, Data, OpCode};

use super::endpoint::Target;
use super::{Content, Frame, MAX_HEADERS, Payload};
use crate::engine::{CloseReason, Random};

const MAX_CONTROL_PAYLOAD: usize = 125;
const MAX_WELCOME: usize = 8 << 10;

#[derive(Debug)]
pub(in crate::engine) struct WebSocket {
    pub payload: Payload,
    /// A message of which only some fragments have come.
    partial: Option<Box<(Payload, Vec<u8>)>>,
    client: Option<Box<Client>>,
    /// The code to close with, where the peer's last frame calls for more than its reason says.
    close_code: Option<u16>,
}

#[derive(Debug)]
struct Client {
    greeting: Option<Vec<u8>>,
    /// The proof that the server has yet to give.
    awaited_accept: Option<String>,
    masks: Random,
}

impl WebSocket {
    pub fn server(payload: Payload) -> WebSocket {
        WebSocket { payload, partial: None, client: None, close_code: None }
    }

    pub(super) fn client(Target { host, path, payload, seed }: &Target, dial: u64) -> WebSocket {
        let mut masks = seed.random();
        masks.set_stream(dial);
        let key = data_encoding::BASE64.encode(&masks.random::<[u8; 16]>());
        let greeting = alloc::format!(
            "GET {path} HTTP/1.1\r\nHost: {host}\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\
             Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: {key}\r\n\r\n"
        );
        let awaited_accept = Some(derive_accept_key(key.as_bytes()));
        let client = Client { greeting: Some(greeting.into()), awaited_accept, masks };
        WebSocket { client: Some(Box::new(client)), ..WebSocket::server(*payload) }
    }

    pub fn take_greeting(&mut self) -> Option<Vec<u8>> {
        self.client.as_mut()?.greeting.take()
    }

    pub fn decode<'a>(
        &mut self,
        input: &'a [u8],
        max: usize,
        scratch: &'a mut Vec<u8>,
    ) -> Result<Option<Frame<'a>>, CloseReason> {
        if let Some(client) = self.client.as_mut().filter(|client| client.awaited_accept.is_some())
        {
            return client.read_welcome(input);
        }
        let Some((header, span)) = parse_header(input)? else { return Ok(None) };
        self.check(&header, span.len(), max)?;
        let Some(mut bytes) = input.get(span.clone()) else { return Ok(None) };

        scratch.clear();
        let content = match header.opcode {
            OpCode::Control(Control::Close) => {
                append_unmasked(header.mask, bytes, scratch);
                return Err(self.read_close(scratch));
            }
            OpCode::Control(Control::Ping) => {
                let pong = write_frame(OpCode::Control(Control::Pong), bytes, scratch);
                apply_mask(header.mask, &mut scratch[pong]);
                Content::Reply(scratch)
            }
            OpCode::Control(_) => Content::Nothing,
            OpCode::Data(kind) => {
                let mut kind = if kind == Data::Text { Payload::Text } else { Payload::Binary };
                if !header.is_final || self.partial.is_some() {
                    let partial = self.partial.get_or_insert_with(|| Box::new((kind, Vec::new())));
                    append_unmasked(header.mask, bytes, &mut partial.1);
                    let Some(whole) = self.partial.take_if(|_| header.is_final) else {
                        return Ok(Some(Frame { content: Content::Nothing, len: span.end }));
                    };
                    (kind, *scratch) = *whole;
                    bytes = scratch;
                } else if header.mask.is_some() {
                    append_unmasked(header.mask, bytes, scratch);
                    bytes = scratch;
                }
                Content::Message(self.finish_message(kind, bytes)?)
            }
        };
        Ok(Some(Frame { content, len: span.end }))
    }

    /// A client must mask what it sends, so it cannot share frames: this copies them, masked.
    #[inline]
    pub fn mask(&mut self, frames: Range<usize>, buf: &mut Vec<u8>) -> Range<usize> {
        match &mut self.client {
            Some(client) if client.awaited_accept.is_none() => client.mask(frames, buf),
            _ => frames,
        }
    }

    pub fn close_frame(&mut self, why: CloseReason, buf: &mut Vec<u8>) -> Range<usize> {
        let code = self.close_code.unwrap_or_else(|| close_code(why).into());
        let start = buf.len();
        write_frame(OpCode::Control(Control::Close), &code.to_be_bytes(), buf);
        self.mask(start..buf.len(), buf)
    }

    fn check(&self, header: &FrameHeader, len: usize, max: usize) -> Result<(), CloseReason> {
        let in_order = match header.opcode {
            OpCode::Control(_) => header.is_final && len <= MAX_CONTROL_PAYLOAD,
            OpCode::Data(kind) => (kind == Data::Continue) == self.partial.is_some(),
        };
        let extended = header.rsv1 || header.rsv2 || header.rsv3;
        if !in_order || extended || header.mask.is_some() == self.client.is_some() {
            return Err(CloseReason::Malformed);
        }
        let joined = self.partial.as_ref().map_or(0, |partial| partial.1.len());
        match header.opcode {
            OpCode::Data(_) if len.saturating_add(joined) > max => Err(CloseReason::TooLong),
            _ => Ok(()),
        }
    }

    /// A sound Close has its code echoed.
    fn read_close(&mut self, payload: &[u8]) -> CloseReason {
        let Some((&code, reason)) = payload.split_first_chunk() else {
            return if payload.is_empty() {
                CloseReason::PeerClosed
            } else {
                CloseReason::Malformed
            };
        };
        // The others are unassigned, or stand for a close that had no frame.
        let code @ (1000..=1003 | 1007..=1014 | 3000..=4999) = u16::from_be_bytes(code) else {
            return CloseReason::Malformed;
        };
        self.close_code = Some(code);
        self.check_text(reason).err().unwrap_or(CloseReason::PeerClosed)
    }

    fn check_text(&mut self, bytes: &[u8]) -> Result<(), CloseReason> {
        if str::from_utf8(bytes).is_err() {
            self.close_code = Some(CloseCode::Invalid.into());
            return Err(CloseReason::Malformed);
        }
        Ok(())
    }

    fn finish_message<'a>(
        &mut self,
        kind: Payload,
        bytes: &'a [u8],
    ) -> Result<&'a [u8], CloseReason> {
        if kind == Payload::Text {
            self.check_text(bytes)?;
        }
        Ok(match (self.payload, bytes) {
            (Payload::Text, [line @ .., b'\r', b'\n'] | [line @ .., b'\n']) => line,
            _ => bytes,
        })
    }
}

impl Client {
    fn read_welcome<'a>(&mut self, input: &[u8]) -> Result<Option<Frame<'a>>, CloseReason> {
        let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let mut response = httparse::Response::new(&mut headers);
        let len = match response.parse(input) {
            Ok(httparse::Status::Complete(len)) if len <= MAX_WELCOME => len,
            Ok(httparse::Status::Partial) if input.len() < MAX_WELCOME => return Ok(None),
            _ => return Err(CloseReason::Malformed),
        };
        // A busy server, or the proxy of one that is down, says nothing about the path.
        if matches!(response.code, Some(429 | 500..)) {
            return Err(CloseReason::Unreachable);
        }
        let values = |name: &'static str| {
            let named =
                response.headers.iter().filter(move |it| it.name.eq_ignore_ascii_case(name));
            named.flat_map(|it| it.value.split(|&byte| byte == b',')).map(<[u8]>::trim_ascii)
        };
        let proof = self.awaited_accept.take().unwrap_or_default();
        let mut unasked =
            values("Sec-WebSocket-Extensions").chain(values("Sec-WebSocket-Protocol"));
        let is_upgrade = response.code == Some(101)
            && values("Upgrade").any(|it| it.eq_ignore_ascii_case(b"websocket"))
            && values("Connection").any(|it| it.eq_ignore_ascii_case(b"upgrade"))
            && values("Sec-WebSocket-Accept").eq([proof.as_bytes()])
            && unasked.all(<[u8]>::is_empty);
        if !is_upgrade {
            return Err(CloseReason::Rejected);
        }
        Ok(Some(Frame { content: Content::Welcome, len }))
    }

    fn mask(&mut self, mut frames: Range<usize>, buf: &mut Vec<u8>) -> Range<usize> {
        let start = buf.len();
        while let Ok(Some((header, payload))) = parse_header(&buf[frames.clone()]) {
            let mask = Some(self.masks.random());
            write_header(header.opcode, mask, payload.len(), buf);
            let copy = buf.len();
            buf.extend_from_within(frames.start + payload.start..frames.start + payload.end);
            apply_mask(mask, &mut buf[copy..]);
            frames.start += payload.end;
        }
        start..buf.len()
    }
}

pub(super) fn write_message(kind: Payload, payload: &[u8], buf: &mut Vec<u8>) {
    match kind {
        // A browser drops the connection over text that is not UTF-8.
        Payload::Text => {
            write_frame(OpCode::Data(Data::Text), String::from_utf8_lossy(payload).as_bytes(), buf)
        }
        Payload::Binary => write_frame(OpCode::Data(Data::Binary), payload, buf),
    };
}

fn close_code(why: CloseReason) -> CloseCode {
    match why {
        CloseReason::Local | CloseReason::PeerClosed | CloseReason::HandedOver => CloseCode::Normal,
        CloseReason::Stopping => CloseCode::Away,
        CloseReason::Malformed => CloseCode::Protocol,
        CloseReason::TooLong | CloseReason::TargetTooLong => CloseCode::Size,
        CloseReason::Overflow
        | CloseReason::Stalled
        | CloseReason::OverLimit
        | CloseReason::Rejected => CloseCode::Policy,
        CloseReason::Lost | CloseReason::Unreachable | CloseReason::UnknownName => CloseCode::Error,
    }
}

/// The header that `input` starts with, and where its payload will lie.
fn parse_header(input: &[u8]) -> Result<Option<(FrameHeader, Range<usize>)>, CloseReason> {
    let mut cursor = Cursor::new(input);
    let Some((header, len)) = FrameHeader::parse(&mut cursor).or(Err(CloseReason::Malformed))?
    else {
        return Ok(None);
    };
    let start = cursor.position() as usize;
    // A length has 63 bits, and is written in the fewest bytes that hold it.
    if len >> 63 != 0 || header.len(len) != start {
        return Err(CloseReason::Malformed);
    }
    let end = usize::try_from(len).ok().and_then(|len| len.checked_add(start));
    Ok(Some((header, start..end.ok_or(CloseReason::TooLong)?)))
}

/// Appends an unmasked frame, and returns where its payload lies.
fn write_frame(opcode: OpCode, payload: &[u8], buf: &mut Vec<u8>) -> Range<usize> {
    write_header(opcode, None, payload.len(), buf);
    buf.extend_from_slice(payload);
    buf.len() - payload.len()..buf.len()
}

fn write_header(opcode: OpCode, mask: Option<[u8; 4]>, len: usize, buf: &mut Vec<u8>) {
    let header = FrameHeader { opcode, mask, ..FrameHeader::default() };
    header.format(len as u64, buf).expect("writing to a Vec cannot fail");
}

fn append_unmasked(mask: Option<[u8; 4]>, bytes: &[u8], buf: &mut Vec<u8>) {
    let start = buf.len();
    buf.extend_from_slice(bytes);
    apply_mask(mask, &mut buf[start..]);
}

fn apply_mask(mask: Option<[u8; 4]>, bytes: &mut [u8]) {
    if let Some(mask) = mask {
        bytes.iter_mut().enumerate().for_each(|(index, byte)| *byte ^= mask[index % 4]);
    }
}
