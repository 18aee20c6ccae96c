//! What the server needs to know of a request (RFC 9112).

use alloc::string::String;
use alloc::vec::Vec;
use core::net::{IpAddr, SocketAddr};

use tungstenite::handshake::machine::TryParse;
use tungstenite::handshake::server;

use super::authority::{Authority, Origin, default_port};
use super::{Response, Status};
use crate::engine::Trust;

const OTHER_METHODS: [&str; 7] = ["POST", "PUT", "DELETE", "CONNECT", "OPTIONS", "TRACE", "PATCH"];

pub(super) struct Request<'a> {
    method: &'a str,
    target: &'a str,
    is_http_1_1: bool,
    headers: &'a [httparse::Header<'a>],
    head: &'a [u8],
}

/// What a sound request asks for.
pub(super) struct Target<'a> {
    /// With its port, as the client wrote it. Empty if it named none.
    pub host: &'a str,
    pub path: &'a str,
    pub query: &'a str,
}

impl<'a> Request<'a> {
    pub fn parse(head: &'a [u8], headers: &'a mut [httparse::Header<'a>]) -> Option<Request<'a>> {
        let mut parsed = httparse::Request::new(headers);
        parsed.parse(head).ok()?;
        let (method, target, is_http_1_1) = (parsed.method?, parsed.path?, parsed.version? == 1);
        Some(Request { method, target, is_http_1_1, headers: parsed.headers, head })
    }

    /// What it asks for, or why it is not served.
    pub fn check(&self) -> Result<Target<'a>, Response> {
        let host = self.host().ok_or_else(|| bad("a request names one host in its Host header"))?;
        if !matches!(self.method, "GET" | "HEAD") {
            let is_known = OTHER_METHODS.contains(&self.method);
            let status =
                if is_known { Status::METHOD_NOT_ALLOWED } else { Status::NOT_IMPLEMENTED };
            return Err(Response::refusal(status, "only GET and HEAD are served"));
        }
        if self.has_body().ok_or_else(|| bad("the length of the request cannot be known"))? {
            return Err(Response::refusal(Status::PAYLOAD_TOO_LARGE, "a request may have no body"));
        }
        self.target(host).ok_or_else(|| bad("the target is neither a path nor an HTTP address"))
    }

    pub fn is_head(&self) -> bool {
        self.method == "HEAD"
    }

    pub fn has_origin(&self) -> bool {
        self.fields("Origin").next().is_some()
    }

    pub fn keeps_alive(&self) -> bool {
        self.is_http_1_1 && !self.lists("Connection", "close")
    }

    pub fn wants_websocket(&self) -> bool {
        self.is_http_1_1 && self.lists("Upgrade", "websocket")
    }

    /// The head of the answer that opens its WebSocket, without the empty line that ends it.
    pub fn accept_websocket(&self) -> Result<Vec<u8>, Response> {
        if self.values("Sec-WebSocket-Version").any(|version| version != "13") {
            let cause = "only version 13 of WebSocket is spoken";
            return Err(Response::refusal(Status::UPGRADE_REQUIRED, cause));
        }
        let accept = || {
            let (_, request) = server::Request::try_parse(self.head).ok()??;
            let mut head = Vec::new();
            server::write_response(&mut head, &server::create_response(&request).ok()?).ok()?;
            head.truncate(head.len() - "\r\n".len());
            Some(head)
        };
        accept().ok_or_else(|| bad("not a WebSocket handshake of version 13"))
    }

    /// Whether it allows the file to have this entity tag.
    pub fn accepts(&self, tag: u64) -> bool {
        let mut wanted = self.values("If-Match").peekable();
        wanted.peek().is_none() || wanted.any(|quoted| is_tag(quoted, tag))
    }

    pub fn is_cached(&self, tag: u64) -> bool {
        self.values("If-None-Match").any(|quoted| is_tag(quoted.trim_start_matches("W/"), tag))
    }

    /// Whether the page that made it is from `host` or an allowed origin. Only browsers say, and
    /// only they can be made to act for a stranger's page.
    pub fn is_from_allowed_origin(&self, host: &str, allowed: &[String]) -> bool {
        self.values("Origin").all(|text| {
            let origin = Origin::parse(text);
            let own = origin.zip(Authority::parse(host)).is_some_and(|(it, host)| it.is_at(host));
            let listed = |entry: &str| {
                entry == "*"
                    || entry.eq_ignore_ascii_case(text)
                    || origin.zip(Origin::parse(entry)).is_some_and(|(a, b)| a.is_same_as(b))
            };
            own || allowed.iter().any(|entry| listed(entry.trim_end_matches('/')))
        })
    }

    /// Who is really asking: the nearest hop that is not one of our proxies. Whatever stands
    /// before it in the list is that client's own claim.
    pub fn client(&self, peer: IpAddr, proxies: &Trust) -> Result<IpAddr, Response> {
        let mut client = peer;
        for hop in self.values("X-Forwarded-For").rev() {
            if !proxies.contains(client) {
                break;
            }
            let with_port = |_| hop.parse::<SocketAddr>().map(|addr| addr.ip());
            let address = hop.parse::<IpAddr>().or_else(with_port);
            client = address.map_err(|_| bad("X-Forwarded-For holds no address"))?.to_canonical();
        }
        Ok(client)
    }

    fn host(&self) -> Option<&'a str> {
        let mut hosts = self.fields("Host");
        match (hosts.next(), hosts.next()) {
            (Some(host), None) => {
                str::from_utf8(host).ok().filter(|host| Authority::parse(host).is_some())
            }
            (None, _) if !self.is_http_1_1 => Some(""),
            _ => None,
        }
    }

    /// A target in absolute form names its own host, which then counts in place of the header's.
    fn target(&self, mut host: &'a str) -> Option<Target<'a>> {
        let (mut path, query) = self.target.split_once('?').unwrap_or((self.target, ""));
        if !path.starts_with('/') {
            let (scheme, rest) = path.split_once("://")?;
            default_port(scheme)?;
            (host, path) = rest.find('/').map_or((rest, "/"), |slash| rest.split_at(slash));
            Authority::parse(host).filter(|authority| authority.has_host())?;
        }
        Some(Target { host, path, query })
    }

    /// `None` if its headers leave that in doubt.
    fn has_body(&self) -> Option<bool> {
        if let Some(coding) = self.values("Transfer-Encoding").next_back() {
            return coding.eq_ignore_ascii_case("chunked").then_some(true);
        }
        let mut lengths = self.values("Content-Length");
        let Some(len) = lengths.next() else { return Some(false) };
        let is_number = !len.is_empty() && len.bytes().all(|byte| byte.is_ascii_digit());
        (is_number && lengths.all(|other| other == len)).then(|| len.bytes().any(|it| it != b'0'))
    }

    fn lists(&self, name: &'static str, token: &str) -> bool {
        self.values(name).any(|value| value.eq_ignore_ascii_case(token))
    }

    /// The comma-separated values of all headers of that name. One that is not text is empty.
    fn values(&self, name: &'static str) -> impl DoubleEndedIterator<Item = &'a str> {
        self.fields(name)
            .flat_map(|field| field.split(|&byte| byte == b','))
            .map(|value| str::from_utf8(value).unwrap_or_default().trim())
    }

    fn fields(&self, name: &'static str) -> impl DoubleEndedIterator<Item = &'a [u8]> {
        let named =
            self.headers.iter().filter(move |header| header.name.eq_ignore_ascii_case(name));
        named.map(|header| header.value)
    }
}

fn is_tag(quoted: &str, tag: u64) -> bool {
    quoted == "*" || u64::from_str_radix(quoted.trim_matches('"'), 16) == Ok(tag)
}

fn bad(cause: &str) -> Response {
    Response::refusal(Status::BAD_REQUEST, cause)
}
