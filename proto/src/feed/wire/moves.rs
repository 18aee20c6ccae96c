//! Quantized positions, and the records of a Moves packet.

use core::array;

use serde::{Deserialize, Serialize};

use super::Malformed;
use super::fields::Fields;
use crate::feed::Pose;

pub const GAP: u8 = 1;
pub const ROTATION: u8 = 1 << 1;
pub const LONG: u8 = 1 << 2;
pub const ABSOLUTE: u8 = 1 << 3;
/// The flag that says x follows. Those of y and z are the next two.
pub const X: u8 = 1 << 4;

/// How many steps of a coordinate make a unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scale(pub u32);

impl Scale {
    /// A coordinate is the bits of an `f32`.
    pub const EXACT: Scale = Scale(0);

    /// The nearest placement to `pose`.
    #[inline]
    pub fn place(self, pose: Pose) -> Placement {
        let coordinate = |value: f32| match self {
            Scale::EXACT => value.to_bits().cast_signed(),
            Scale(steps) => {
                (f64::from(value) * f64::from(steps) + 0.5f64.copysign(value.into())) as i32
            }
        };
        let Pose { position: [x, y, z], rotation } = pose;
        Placement { coordinates: [coordinate(x), coordinate(y), coordinate(z)], rotation }
    }

    /// What `placement` stands for.
    #[inline]
    pub fn pose(self, placement: Placement) -> Pose {
        let value = |coordinate: i32| match self {
            Scale::EXACT => f32::from_bits(coordinate.cast_unsigned()),
            Scale(steps) => (f64::from(coordinate) / f64::from(steps)) as f32,
        };
        Pose { position: placement.coordinates.map(value), rotation: placement.rotation }
    }
}

/// A pose in whole numbers, to which deltas add without error.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Placement {
    /// x, y and z, in steps of the [`Scale`].
    pub coordinates: [i32; 3],
    /// In 256ths of a turn.
    pub rotation: u8,
}

/// One entity's movement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Record {
    /// Whose it is.
    pub slot: u32,
    /// Whether the coordinates replace the old ones, rather than add to them.
    pub absolute: bool,
    /// x, y and z.
    pub coordinates: [i32; 3],
    /// The rotation, if it is sent.
    pub rotation: Option<u8>,
}

impl Record {
    /// Where this takes an entity.
    #[inline]
    pub fn apply(&self, old: Placement) -> Placement {
        let base = if self.absolute { [0; 3] } else { old.coordinates };
        let coordinates = array::from_fn(|axis| base[axis].wrapping_add(self.coordinates[axis]));
        Placement { coordinates, rotation: self.rotation.unwrap_or(old.rotation) }
    }
}

/// Reads the records of a [Moves](super::ToClient::Moves) packet, up to the first error.
#[derive(Clone, Debug)]
pub struct Records<'a> {
    fields: Fields<'a>,
    next_slot: u64,
}

impl<'a> Records<'a> {
    /// The records in `bytes`.
    pub fn new(bytes: &'a [u8]) -> Self {
        Records { fields: Fields(bytes), next_slot: 0 }
    }

    #[inline]
    fn read(&mut self) -> Result<Record, Malformed> {
        let it = &mut self.fields;
        let flags: u8 = it.take()?;
        let mut coordinates = [0; 3];
        if flags & LONG == 0 {
            let word = i32::from_le_bytes([flags, it.take()?, it.take()?, 0]);
            coordinates = [22, 15, 8].map(|to_the_top| word << to_the_top >> 25);
        } else {
            for axis in (0..3).filter(|axis| flags & X << axis != 0) {
                coordinates[axis] = it.take()?;
            }
        }
        let rotation = (flags & ROTATION != 0).then(|| it.take()).transpose()?;
        let gap: u32 = if flags & GAP != 0 { it.take()? } else { 0 };
        let slot = u32::try_from(self.next_slot + u64::from(gap)).or(Err(Malformed))?;
        self.next_slot = u64::from(slot) + 1;
        let absolute = flags & (LONG | ABSOLUTE) == LONG | ABSOLUTE;
        Ok(Record { slot, absolute, coordinates, rotation })
    }
}

impl Iterator for Records<'_> {
    type Item = Result<Record, Malformed>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let more = !self.fields.0.is_empty();
        more.then(|| self.read().inspect_err(|_| self.fields.0 = &[]))
    }
}
