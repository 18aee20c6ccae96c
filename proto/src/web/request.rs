//! What the server needs to know of a request.

use alloc::string::String;
use alloc::vec::Vec;
use core::net::{IpAddr, SocketAddr};

use tungstenite::handshake::machine::TryParse;
use tungstenite::handshake::server;

use crate::engine::Trust;

pub(super) struct Request<'a> {
    pub method: &'a str,
    pub path: &'a str,
    pub query: &'a str,
    is_http_1_1: bool,
    headers: &'a [httparse::Header<'a>],
    head: &'a [u8],
}

impl<'a> Request<'a> {
    pub fn parse(head: &'a [u8], headers: &'a mut [httparse::Header<'a>]) -> Option<Request<'a>> {
        let mut parsed = httparse::Request::new(headers);
        parsed.parse(head).ok()?;
        let (path, query) = parsed.path?.split_once('?').unwrap_or((parsed.path?, ""));
        let (method, is_http_1_1) = (parsed.method?, parsed.version? == 1);
        Some(Request { method, path, query, is_http_1_1, headers: parsed.headers, head })
    }

    pub fn host(&self) -> Option<&'a str> {
        self.values("Host").next()
    }

    pub fn origin(&self) -> Option<&'a str> {
        self.values("Origin").next()
    }

    pub fn has_body(&self) -> bool {
        self.values("Transfer-Encoding").next().is_some()
            || self.values("Content-Length").any(|len| len != "0")
    }

    pub fn keeps_alive(&self) -> bool {
        self.is_http_1_1
            && !self.values("Connection").any(|token| token.eq_ignore_ascii_case("close"))
    }

    pub fn wants_websocket(&self) -> bool {
        self.values("Upgrade").any(|protocol| protocol.eq_ignore_ascii_case("websocket"))
    }

    /// The answer that opens its WebSocket, if it asks for one correctly.
    pub fn upgrade_response(&self) -> Option<Vec<u8>> {
        let (_, request) = server::Request::try_parse(self.head).ok()??;
        let mut bytes = Vec::new();
        server::write_response(&mut bytes, &server::create_response(&request).ok()?).ok()?;
        Some(bytes)
    }

    pub fn is_cached(&self, tag: u64) -> bool {
        let number = |quoted: &str| {
            u64::from_str_radix(quoted.trim_start_matches("W/").trim_matches('"'), 16)
        };
        self.values("If-None-Match").any(|quoted| number(quoted) == Ok(tag))
    }

    /// Whether the page that made it is this server's own or an allowed one. Only browsers say,
    /// and only they can be made to act for a stranger's page.
    pub fn is_from_allowed_origin(&self, allowed: &[String]) -> bool {
        self.values("Origin").all(|origin| {
            let place = origin.split_once("://").map(|(_, place)| place);
            let own = place.zip(self.host()).is_some_and(|(a, b)| a.eq_ignore_ascii_case(b));
            let listed = |entry: &String| {
                entry == "*" || entry.trim_end_matches('/').eq_ignore_ascii_case(origin)
            };
            own || allowed.iter().any(listed)
        })
    }

    /// Who is really asking: the nearest hop that is not one of our proxies. Whatever stands
    /// before it in the list is that client's own claim. `None` if a proxy wrote nonsense.
    pub fn client(&self, peer: IpAddr, proxies: &Trust) -> Option<IpAddr> {
        let mut client = peer;
        for hop in self.values("X-Forwarded-For").rev() {
            if !proxies.contains(client) {
                break;
            }
            let with_port = |_| hop.parse::<SocketAddr>().map(|addr| addr.ip());
            client = hop.parse::<IpAddr>().or_else(with_port).ok()?.to_canonical();
        }
        Some(client)
    }

    /// The comma-separated values of all headers of that name. One that is not text is empty.
    fn values(&self, name: &'static str) -> impl DoubleEndedIterator<Item = &'a str> {
        let named =
            self.headers.iter().filter(move |header| header.name.eq_ignore_ascii_case(name));
        named
            .flat_map(|header| header.value.split(|&byte| byte == b','))
            .map(|value| str::from_utf8(value).unwrap_or_default().trim())
    }
}
