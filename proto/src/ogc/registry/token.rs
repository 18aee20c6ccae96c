//! Proof of address, with nothing stored for each client.

use core::fmt;
use core::hash::{Hash, Hasher};
use core::net::SocketAddr;
use core::time::Duration;

use rand::RngExt;
use siphasher::sip::SipHasher24;
use subtle::ConstantTimeEq;

use crate::engine::{Seed, Time};
use crate::ogc::wire::extended::{Nonce, Token};

pub(super) struct Notary {
    mac: SipHasher24,
    period_nanos: u64,
}

impl Notary {
    pub fn new(seed: &Seed, token_life: Duration) -> Notary {
        let mac = SipHasher24::new_with_key(&seed.derive("tokens").random().random());
        Notary { mac, period_nanos: Time::from(token_life).as_nanos().max(1) }
    }

    pub fn issue(&self, now: Time, to: SocketAddr) -> Token {
        self.token(now.as_nanos() / self.period_nanos, to)
    }

    /// Accepts a token of this period or the last, and returns that of this period.
    pub fn renew(&self, now: Time, from: SocketAddr, token: Token) -> Option<Token> {
        let current = now.as_nanos() / self.period_nanos;
        // Its first bit says which period to try.
        let period = current.wrapping_sub((current ^ u64::from(token[0])) & 1);
        let valid = u64::from_le_bytes(self.token(period, from)).ct_eq(&u64::from_le_bytes(token));
        bool::from(valid).then(|| if period == current { token } else { self.issue(now, from) })
    }

    /// What two peers know each other by: the same each time that one request is repeated.
    pub fn ticket(&self, browser: SocketAddr, nonce: Nonce, id: u32) -> Nonce {
        self.sign((1u8, browser.ip(), nonce, id)).to_le_bytes()
    }

    fn token(&self, period: u64, peer: SocketAddr) -> Token {
        (self.sign((0u8, period, peer.ip(), peer.port())) << 1 | period & 1).to_le_bytes()
    }

    fn sign(&self, value: impl Hash) -> u64 {
        let mut mac = self.mac;
        value.hash(&mut mac);
        mac.finish()
    }
}

impl fmt::Debug for Notary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Notary(..)")
    }
}
