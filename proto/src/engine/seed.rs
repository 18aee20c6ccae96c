//! All of a machine's randomness, from one value that it is given.

use core::fmt;
use core::hash::BuildHasher;

use rand::{Rng, RngExt, SeedableRng};
use siphasher::sip::SipHasher13;

/// A cryptographic generator, fit for cards and tokens.
pub type Random = rand_chacha::ChaCha12Rng;

/// A hash map whose keys a peer may choose. Never iterate one into output.
pub type KeyedMap<K, V> = hashbrown::HashMap<K, V, KeyedHasher>;

/// The root of a machine's randomness. A server takes it from the OS, and a test from a number.
#[derive(Clone, PartialEq, Eq)]
pub struct Seed([u8; 32]);

impl Seed {
    /// A seed that is as secret as its bytes.
    pub const fn new(bytes: [u8; 32]) -> Seed {
        Seed(bytes)
    }

    /// A repeatable seed that anyone can guess: not for secrets.
    pub fn from_number(number: u64) -> Seed {
        Seed(Random::seed_from_u64(number).random())
    }

    /// A seed for one purpose, which tells nothing of this one or of any other purpose's.
    pub fn derive(&self, purpose: &str) -> Seed {
        let mut random = self.random();
        // Stream 0 is `random`'s own.
        random.set_stream(SipHasher13::new().hash(purpose.as_bytes()) | 1);
        Seed(random.random())
    }

    /// The generator that this seed starts.
    pub fn random(&self) -> Random {
        Random::from_seed(self.0)
    }

    /// A keyed hash, for a [`KeyedMap`].
    pub fn hasher(&self) -> KeyedHasher {
        let mut key = [0; 16];
        self.derive("hasher").random().fill_bytes(&mut key);
        KeyedHasher(SipHasher13::new_with_key(&key))
    }
}

impl fmt::Debug for Seed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Seed(..)")
    }
}

/// A hash that a peer cannot steer into collisions.
#[derive(Clone)]
pub struct KeyedHasher(SipHasher13);

impl BuildHasher for KeyedHasher {
    type Hasher = SipHasher13;

    fn build_hasher(&self) -> SipHasher13 {
        self.0
    }
}

impl fmt::Debug for KeyedHasher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("KeyedHasher(..)")
    }
}
