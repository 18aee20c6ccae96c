//! The names of entities, clients and rooms.

use core::fmt;
use core::hash::{BuildHasherDefault, Hasher};

use serde::{Deserialize, Serialize};

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident($number:ty);)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize)]
        pub struct $name(pub $number);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    )*};
}

ids! {
    /// Names an entity on both sides, and never a second one. It is from 1 to 2³¹ − 1.
    EntityId(u32);
    /// Names a client from its joining to its leaving, across reconnections, and never another.
    ClientId(u64);
    /// A space of its own on a server. It needs no creating; everything starts in room 0.
    Room(u32);
}

/// A map whose keys the server counts out, so that no peer can steer them into collisions.
pub(super) type IdMap<K, V> = hashbrown::HashMap<K, V, BuildHasherDefault<IdHasher>>;

#[derive(Default)]
pub(super) struct IdHasher(u64);

impl Hasher for IdHasher {
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u64(byte.into()));
    }

    #[inline]
    fn write_u32(&mut self, number: u32) {
        self.write_u64(number.into());
    }

    #[inline]
    fn write_u64(&mut self, number: u64) {
        self.0 = self.0.rotate_left(8) ^ number;
    }

    /// Each eight ids in a row land side by side, so that going through them reads little memory.
    /// The table takes its index from the low bits, and its tag from the top seven.
    #[inline]
    fn finish(&self) -> u64 {
        let (block, within) = ((self.0 >> 3).wrapping_mul(0x9e37_79b9_7f4a_7c15), self.0 & 7);
        ((block ^ block >> 32) & !7 | within) ^ within << 57
    }
}
