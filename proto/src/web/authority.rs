//! Hosts and origins, as headers and targets spell them (RFC 3986, section 3.2).

use core::net::Ipv6Addr;

/// A host, and perhaps a port.
#[derive(Clone, Copy)]
pub(super) struct Authority<'a> {
    host: &'a str,
    port: Option<u16>,
}

impl<'a> Authority<'a> {
    pub fn parse(text: &'a str) -> Option<Authority<'a>> {
        let (host, port) = match text.rsplit_once(':') {
            Some(parts) if !text.ends_with(']') => parts,
            _ => (text, ""),
        };
        let is_name = |b: u8| b.is_ascii_alphanumeric() || b"-._~%!$&'()*+,;=".contains(&b);
        let is_host = match host.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            // A zone, after the `%`, means something only to the client.
            Some(address) => address.split('%').next()?.parse::<Ipv6Addr>().is_ok(),
            None => host.bytes().all(is_name),
        };
        if !is_host || !port.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let port = if port.is_empty() { None } else { Some(port.parse().ok()?) };
        Some(Authority { host, port })
    }

    pub fn has_host(self) -> bool {
        !self.host.is_empty()
    }
}

/// Where a page came from (RFC 6454).
#[derive(Clone, Copy)]
pub(super) struct Origin<'a> {
    scheme: &'a str,
    authority: Authority<'a>,
}

impl<'a> Origin<'a> {
    pub fn parse(text: &'a str) -> Option<Origin<'a>> {
        let (scheme, authority) = text.split_once("://")?;
        Some(Origin { scheme, authority: Authority::parse(authority).filter(|it| it.has_host())? })
    }

    /// Whether it has that host and port. No port stands for the default of its scheme.
    pub fn is_at(self, other: Authority<'_>) -> bool {
        let default = default_port(self.scheme);
        self.authority.host.eq_ignore_ascii_case(other.host)
            && self.authority.port.or(default) == other.port.or(default)
    }

    pub fn is_same_as(self, other: Origin<'_>) -> bool {
        self.scheme.eq_ignore_ascii_case(other.scheme) && self.is_at(other.authority)
    }
}

/// `None` for a scheme that is not HTTP's.
pub(super) fn default_port(scheme: &str) -> Option<u16> {
    let mut schemes = [("http", 80), ("https", 443)].into_iter();
    schemes.find(|(name, _)| name.eq_ignore_ascii_case(scheme)).map(|(_, port)| port)
}
