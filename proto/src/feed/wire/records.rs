//! Writing the records of Moves packets: each is encoded once a tick, and copied for each view.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::array;

use super::moves::{ABSOLUTE, GAP, LONG, ROTATION, X};
use super::{MAX_DATA, MAX_PACKET, Placement};

/// The flags, three numbers and a rotation, rounded up.
const CODE_BYTES: usize = 19;
/// A code, and the gap after it.
const RECORD_BYTES: usize = CODE_BYTES + 5;

/// How many slots a word of a bit set holds.
const WORD: usize = usize::BITS as usize;

/// A record without its slot.
#[derive(Clone, Copy, Debug, Default)]
pub struct Code {
    bytes: [u8; CODE_BYTES],
    len: u8,
}

/// Each entity's last move.
#[derive(Debug, Default)]
pub struct Codes {
    /// The short form with its rotation, or [`LONG`]. A large world's fit the processor's cache.
    short: Vec<u32>,
    /// The long form, or nothing for a move too small to send.
    long: Vec<Code>,
}

/// Gathers records into packets.
#[derive(Debug)]
pub struct MovesWriter(Box<Buffer>);

type Buffer = [u8; MAX_PACKET];

/// A packet's records so far.
struct Draft<'a> {
    buf: &'a mut Buffer,
    len: usize,
    next_slot: usize,
}

impl Code {
    pub fn absolute(to: Placement) -> Code {
        let mut code = Code::default();
        code.set_long(ABSOLUTE, to.coordinates, Some(to.rotation));
        code
    }

    pub fn len(&self) -> usize {
        self.len.into()
    }

    /// Written in place, as copying bytes that were just stored one by one stalls the processor.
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

impl Codes {
    /// Makes room for an entity.
    pub fn add(&mut self, entity: usize) {
        if entity >= self.short.len() {
            self.short.resize(entity + 1, LONG.into());
            self.long.resize(entity + 1, Code::default());
        }
    }

    #[inline(always)]
    pub fn set(&mut self, entity: usize, from: Placement, to: Placement) {
        let deltas: [i32; 3] =
            array::from_fn(|axis| to.coordinates[axis].wrapping_sub(from.coordinates[axis]));
        let turned = from.rotation != to.rotation;
        let [x, y, z] = deltas.map(|delta| delta.cast_unsigned() & 0x7f);
        let rotation = u32::from(turned) * (u32::from(ROTATION) | u32::from(to.rotation) << 24);
        let mut short = rotation | x << 3 | y << 10 | z << 17;
        if !deltas.iter().all(|delta| (-64..64).contains(delta)) {
            self.long[entity].set_long(0, deltas, turned.then_some(to.rotation));
            short = LONG.into();
        } else if short == 0 {
            (self.long[entity].len, short) = (0, LONG.into());
        }
        self.short[entity] = short;
    }

    #[inline]
    pub fn get(&self, entity: usize) -> Code {
        let short = self.short[entity];
        if !is_short(short) {
            return self.long[entity];
        }
        let mut code = Code { len: short_len(short) as u8, ..Code::default() };
        code.bytes[..4].copy_from_slice(&short.to_le_bytes());
        code
    }
}

impl Default for MovesWriter {
    fn default() -> Self {
        MovesWriter(Box::new([0; _]))
    }
}

impl MovesWriter {
    /// Gives `packet` the records of each packet in turn. Slots that rise make the fewest packets.
    pub fn write(
        &mut self,
        records: impl Iterator<Item = (usize, Code)>,
        mut packet: impl FnMut(&[u8]),
    ) {
        let mut draft = Draft { buf: &mut self.0, len: 0, next_slot: 0 };
        for (slot, code) in records {
            if slot < draft.next_slot || draft.len + RECORD_BYTES > MAX_DATA {
                draft.finish(&mut packet);
            }
            draft.push(slot, &code);
        }
        draft.finish(&mut packet);
    }

    /// Does the same for the last moves of the `members` in `slots`, which is a bit set.
    #[inline(never)]
    pub fn write_deltas(
        &mut self,
        slots: &[usize],
        members: &[impl Copy + Into<usize>],
        codes: &Codes,
        mut packet: impl FnMut(&[u8]),
    ) {
        let (mut draft, shorts) = (Draft { buf: &mut self.0, len: 0, next_slot: 0 }, &*codes.short);
        for (at, (mut bits, members)) in slots.iter().copied().zip(members.chunks(WORD)).enumerate()
        {
            if draft.len + WORD * RECORD_BYTES > MAX_DATA {
                draft.finish(&mut packet);
            }
            if bits == usize::MAX && draft.next_slot == at * WORD && draft.push_run(members, shorts)
            {
                continue;
            }
            while bits != 0 {
                let bit = bits.trailing_zeros() as usize;
                let (slot, member) = (at * WORD + bit, members[bit].into());
                match shorts[member] {
                    short if is_short(short) => draft.push_short(slot, short),
                    _ => draft.push(slot, &codes.long[member]),
                }
                bits &= bits - 1;
            }
        }
        draft.finish(&mut packet);
    }
}

// Each of these stores a fixed size, which is a move or two where an exact size is a call.
impl Draft<'_> {
    #[inline(always)]
    fn push(&mut self, slot: usize, code: &Code) {
        if code.len > 0 {
            self.buf[self.len..][..CODE_BYTES].copy_from_slice(&code.bytes);
            self.end_record(slot, code.len());
        }
    }

    #[inline(always)]
    fn push_short(&mut self, slot: usize, short: u32) {
        self.buf[self.len..][..4].copy_from_slice(&short.to_le_bytes());
        self.end_record(slot, short_len(short));
    }

    /// Adds the gap, if there is one, to the `len` bytes that have just been written.
    #[inline(always)]
    fn end_record(&mut self, slot: usize, mut len: usize) {
        if slot > self.next_slot {
            let record = &mut self.buf[self.len..];
            record[0] |= GAP;
            len += write_var((slot - self.next_slot) as u32, &mut record[len..]);
        }
        (self.len, self.next_slot) = (self.len + len, slot + 1);
    }

    /// Adds a whole word's slots, unless one of them has no short form. Without this, a tick in
    /// which all moves and each client has its own view takes up to 1.8 times as long.
    #[inline(always)]
    fn push_run(&mut self, members: &[impl Copy + Into<usize>], shorts: &[u32]) -> bool {
        let (Some(members), Some(room)) =
            (members.first_chunk::<WORD>(), self.buf[self.len..].first_chunk_mut::<260>())
        else {
            return false;
        };
        // A byte holds where each record starts, so that needs no bounds check.
        let (mut start, mut len, mut flags) = (0u8, 0, 0);
        for &member in members {
            let short = shorts[member.into()];
            start = start.wrapping_add(len);
            room[usize::from(start)..][..4].copy_from_slice(&short.to_le_bytes());
            (len, flags) = (short_len(short) as u8, flags | short);
        }
        if is_short(flags) {
            self.len += usize::from(start) + usize::from(len);
            self.next_slot += members.len();
        }
        is_short(flags)
    }

    #[inline(always)]
    fn finish(&mut self, packet: &mut impl FnMut(&[u8])) {
        if self.len > 0 {
            packet(&self.buf[..self.len]);
        }
        (self.len, self.next_slot) = (0, 0);
    }
}

#[inline]
fn is_short(short: u32) -> bool {
    short & u32::from(LONG) == 0
}

#[inline]
fn short_len(short: u32) -> usize {
    3 + usize::from(short & u32::from(ROTATION) != 0)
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
