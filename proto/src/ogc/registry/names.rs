//! Games' names as numbers, by which a search passes over most games unread.

/// In place of a name's [tag](Name::tag), for a game that has had several.
pub(super) const ANY_NAME: u16 = u16::MAX;

/// The keyed hash of a game's name, in the spelling in which names are compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Name(pub u64);

impl Name {
    /// As much of it as a record's mark keeps.
    pub fn tag(self) -> u16 {
        (self.0 as u16).min(ANY_NAME - 1)
    }
}

/// A Bloom filter of tags, with a bit for each of their two bytes.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tags([[u64; 4]; 2]);

impl Tags {
    pub fn insert(&mut self, tag: u16) {
        for (bits, byte) in self.0.iter_mut().zip(tag.to_le_bytes()) {
            match tag {
                ANY_NAME => bits.fill(u64::MAX),
                _ => bits[usize::from(byte / 64)] |= 1 << (byte % 64),
            }
        }
    }

    pub fn may_hold(&self, tag: u16) -> bool {
        let bit = |(bits, byte): (&[u64; 4], u8)| bits[usize::from(byte / 64)] >> (byte % 64);
        self.0.iter().zip(tag.to_le_bytes()).map(bit).fold(1, |all, bit| all & bit) == 1
    }
}
