//! Answers to requests.

use alloc::borrow::Cow;
use alloc::vec::Vec;
use core::time::Duration;
use std::time::UNIX_EPOCH;

use httpdate::HttpDate;
/// An HTTP status.
pub use tungstenite::http::StatusCode as Status;

use crate::engine::Encode;

/// Nothing inline and nothing from elsewhere, so that no user's text can ever run.
const SAFETY_HEADERS: &str = "Content-Security-Policy: default-src 'none'; script-src 'self'; \
    style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; \
    frame-ancestors 'none'\r\n\
    X-Content-Type-Options: nosniff\r\n\
    Referrer-Policy: no-referrer\r\n\
    Cache-Control: no-cache\r\n";
/// From then on, no date can be written.
const YEAR_10000: Duration = Duration::from_secs(253_402_300_800);

/// What a request gets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Response {
    /// Its status.
    pub status: Status,
    /// Its media type.
    pub content_type: &'static str,
    /// Its body.
    pub body: Cow<'static, [u8]>,
}

impl Response {
    /// A JSON document.
    pub fn json(body: Vec<u8>) -> Response {
        Response { status: Status::OK, content_type: "application/json", body: body.into() }
    }

    /// A refusal, with its cause as a line of plain text.
    pub fn refusal(status: Status, cause: impl core::fmt::Display) -> Response {
        let body = alloc::format!("{cause}\n").into_bytes().into();
        Response { status, content_type: "text/plain; charset=utf-8", body }
    }

    /// The answer for a path that nobody serves.
    pub fn not_found() -> Response {
        Response::refusal(Status::NOT_FOUND, "there is nothing at this path")
    }
}

/// How a request wants its answer.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct ResponseOptions {
    pub head_only: bool,
    pub keep_alive: bool,
    pub cross_origin: bool,
    pub tag: Option<u64>,
}

/// The `Date` header of a time since the Unix epoch. A server that has no clock sends none.
#[derive(Clone, Copy)]
pub(super) struct DateHeader(pub Option<Duration>);

impl Encode for DateHeader {
    fn encode(&self, buf: &mut Vec<u8>) {
        if let Some(wall) = self.0.filter(|&wall| wall < YEAR_10000) {
            format_args!("Date: {}\r\n", HttpDate::from(UNIX_EPOCH + wall)).encode(buf);
        }
    }
}

impl Encode for (&Response, ResponseOptions, DateHeader) {
    fn encode(&self, buf: &mut Vec<u8>) {
        let (Response { status, content_type, body }, options, date) = self;
        let len = body.len();
        format_args!(
            "HTTP/1.1 {status}\r\nContent-Type: {content_type}\r\nContent-Length: {len}\r\n"
        )
        .encode(buf);
        date.encode(buf);
        SAFETY_HEADERS.encode(buf);
        status_headers(*status).encode(buf);
        if let Some(tag) = options.tag {
            format_args!("ETag: \"{tag:x}\"\r\n").encode(buf);
        }
        if options.cross_origin {
            "Access-Control-Allow-Origin: *\r\nVary: Origin\r\n".encode(buf);
        }
        if !options.keep_alive {
            "Connection: close\r\n".encode(buf);
        }
        "\r\n".encode(buf);
        if !options.head_only && *status != Status::NOT_MODIFIED {
            body.encode(buf);
        }
    }
}

/// What tells a client how to do better.
fn status_headers(status: Status) -> &'static str {
    match status {
        Status::METHOD_NOT_ALLOWED => "Allow: GET, HEAD\r\n",
        Status::UPGRADE_REQUIRED => {
            "Upgrade: websocket\r\nSec-WebSocket-Version: 13\r\nConnection: Upgrade\r\n"
        }
        Status::TOO_MANY_REQUESTS | Status::SERVICE_UNAVAILABLE => "Retry-After: 5\r\n",
        _ => "",
    }
}
