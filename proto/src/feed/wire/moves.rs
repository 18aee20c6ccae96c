//! Quantized positions, and the records of a Moves packet.

use alloc::boxed::Box;
use core::array;
use core::borrow::Borrow;

use serde::{Deserialize, Serialize};

use super::fields::Fields;
use super::{MAX_DATA, Malformed};
use crate::feed::Pose;

const GAP: u8 = 1;
const ROTATION: u8 = 1 << 1;
const LONG: u8 = 1 << 2;
const ABSOLUTE: u8 = 1 << 3;
/// The flag that says x follows. Those of y and z are the next two.
const X: u8 = 1 << 4;

/// The flags, three numbers and a rotation, rounded up.
const CODE_BYTES: usize = 19;
/// A code, and the gap after it.
const RECORD_BYTES: usize = CODE_BYTES + 5;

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

/// A record without its slot: encoded once a tick, and copied into each view's packet.
#[derive(Clone, Copy, Debug, Default)]
pub struct Code {
    bytes: [u8; CODE_BYTES],
    len: u8,
}

impl Code {
    /// Becomes the change from one placement to another, which is empty if there is none. Written
    /// in place, as copying bytes that were just stored one by one stalls the processor.
    #[inline]
    pub fn set(&mut self, from: Placement, to: Placement) {
        let deltas: [i32; 3] =
            array::from_fn(|axis| to.coordinates[axis].wrapping_sub(from.coordinates[axis]));
        let turned = from.rotation != to.rotation;
        if !deltas.iter().all(|delta| (-64..64).contains(delta)) {
            return self.set_long(0, deltas, turned.then_some(to.rotation));
        }
        let [x, y, z] = deltas.map(|delta| delta.cast_unsigned() & 0x7f);
        let flags = u32::from(turned) * u32::from(ROTATION);
        let word = flags | x << 3 | y << 10 | z << 17 | u32::from(to.rotation) << 24;
        self.bytes[..4].copy_from_slice(&word.to_le_bytes());
        self.len = u8::from(x | y | z != 0 || turned) * 3 + u8::from(turned);
    }

    pub fn absolute(to: Placement) -> Code {
        let mut code = Code::default();
        code.set_long(ABSOLUTE, to.coordinates, Some(to.rotation));
        code
    }

    pub fn len(&self) -> usize {
        self.len.into()
    }

    fn set_long(&mut self, mut flags: u8, numbers: [i32; 3], rotation: Option<u8>) {
        let (bytes, mut len) = (&mut self.bytes, 1);
        for (axis, number) in numbers.into_iter().enumerate().filter(|&(_, number)| number != 0) {
            flags |= X << axis;
            len += write_var((number << 1 ^ number >> 31).cast_unsigned(), &mut bytes[len..]);
        }
        if let Some(rotation) = rotation {
            flags |= ROTATION;
            bytes[len] = rotation;
            len += 1;
        }
        bytes[0] = flags | LONG;
        self.len = len as u8;
    }
}

/// Gathers records into packets.
#[derive(Debug)]
pub struct MovesWriter(Box<[u8; MAX_DATA]>);

impl Default for MovesWriter {
    fn default() -> Self {
        MovesWriter(Box::new([0; MAX_DATA]))
    }
}

impl MovesWriter {
    /// Gives `packet` the records of each packet in turn. Slots that rise make the fewest packets.
    #[inline]
    pub fn write<C: Borrow<Code>>(
        &mut self,
        records: impl Iterator<Item = (usize, C)>,
        mut packet: impl FnMut(&[u8]),
    ) {
        let mut records = records.filter(|(_, code)| code.borrow().len > 0);
        let mut first = records.next();
        while let Some(record) = first {
            let len;
            (len, first) = self.fill(record, &mut records);
            packet(&self.0[..len]);
        }
    }

    /// Returns the packet's length, and the record that did not fit.
    #[inline(never)]
    fn fill<C: Borrow<Code>>(
        &mut self,
        mut record: (usize, C),
        rest: &mut impl Iterator<Item = (usize, C)>,
    ) -> (usize, Option<(usize, C)>) {
        let (buf, mut len, mut next_slot) = (&mut *self.0, 0, 0);
        loop {
            let (slot, code) = (record.0, record.1.borrow());
            let room = buf.get_mut(len..).and_then(<[u8]>::first_chunk_mut::<RECORD_BYTES>);
            let (Some(room), Some(gap)) = (room, slot.checked_sub(next_slot)) else {
                return (len, Some(record));
            };
            // Copying a fixed size is two moves, where an exact one is a call.
            room[..CODE_BYTES].copy_from_slice(&code.bytes);
            len += code.len();
            if gap > 0 {
                room[0] = code.bytes[0] | GAP;
                len += write_var(gap as u32, &mut room[code.len()..]);
            }
            next_slot = slot + 1;
            let Some(next) = rest.next() else { return (len, None) };
            record = next;
        }
    }
}

#[inline]
fn write_var(mut number: u32, buf: &mut [u8]) -> usize {
    let mut len = 0;
    while number >= 0x80 {
        buf[len] = number as u8 | 0x80;
        (number, len) = (number >> 7, len + 1);
    }
    buf[len] = number as u8;
    len + 1
}
