//! Bit arithmetic for sets of cards, with no shift of 128 bits and no loop.

use core::hint::select_unpredictable;

/// Each bit by itself.
pub(super) const ALONE: &[u128; 128] = &shifted(1, u128::MAX);
/// The cards above each bit.
pub(super) const ABOVE: &[u128; 128] = &shifted(!1, super::Cards::ALL.0);

const EACH_BYTE: u64 = 0x0101_0101_0101_0101;

/// The bit that lies `fraction` ÷ 2³² of the way through the set bits, of which there must be one.
#[inline]
pub(super) fn pick(bits: u128, fraction: u32) -> u8 {
    let (low, high) = (bits as u64, (bits >> 64) as u64);
    let word = low | high;
    let start = word.trailing_zeros() % 64;
    // The cards that can follow to a trick nearly always lie within two bytes.
    if (low.min(high) | word >> start >> 16) != 0 {
        return pick_from_any(low, high, fraction);
    }
    let [first, second] =
        ((word >> start) as u16).to_le_bytes().map(|byte| &BYTES[usize::from(byte)]);
    let rank = ((u64::from(first.count + second.count) * u64::from(fraction)) >> 32) as u8;
    let at = |byte: &Byte, rank: u8| byte.set_bits[usize::from(rank % 8)];
    let within = select_unpredictable(
        rank < first.count,
        at(first, rank),
        8 + at(second, rank.wrapping_sub(first.count)),
    );
    u8::from(low == 0) * 64 + start as u8 + within
}

#[inline]
fn pick_from_any(low: u64, high: u64, fraction: u32) -> u8 {
    let (low_counts, high_counts) = (running_counts(low), running_counts(high));
    let in_low = low_counts >> 56;
    let rank = ((in_low + (high_counts >> 56)) * u64::from(fraction)) >> 32;

    let is_low = rank < in_low;
    let word = select_unpredictable(is_low, low, high);
    let counts = select_unpredictable(is_low, low_counts, high_counts);
    let rank = select_unpredictable(is_low, rank, rank.wrapping_sub(in_low));
    // A byte's top bit gets set where its count has passed the rank.
    let passed = (counts + (0x7f - rank) * EACH_BYTE) & (0x80 * EACH_BYTE);
    let shift = passed.trailing_zeros() & 56;
    let rank = rank - (counts << 8 >> shift & 0xff);
    let within = BYTES[usize::from((word >> shift) as u8)].set_bits[rank as usize % 8];
    u8::from(!is_low) * 64 + shift as u8 + within
}

/// In each byte, how many bits are set in it and in the bytes below.
#[inline]
fn running_counts(word: u64) -> u64 {
    let pairs = word - (word >> 1 & (0x55 * EACH_BYTE));
    let nibbles = (pairs & (0x33 * EACH_BYTE)) + (pairs >> 2 & (0x33 * EACH_BYTE));
    ((nibbles + (nibbles >> 4)) & (0x0f * EACH_BYTE)).wrapping_mul(EACH_BYTE)
}

#[derive(Clone, Copy)]
struct Byte {
    count: u8,
    set_bits: [u8; 8],
}

static BYTES: [Byte; 256] = {
    let (mut table, mut value) = ([Byte { count: 0, set_bits: [0; 8] }; 256], 0_usize);
    while value < 256 {
        let (byte, mut left) = (&mut table[value], value);
        while left != 0 {
            byte.set_bits[byte.count as usize] = left.trailing_zeros() as u8;
            (left, byte.count) = (left & (left - 1), byte.count + 1);
        }
        value += 1;
    }
    table
};

const fn shifted(pattern: u128, mask: u128) -> [u128; 128] {
    let (mut table, mut bit) = ([0; 128], 0);
    while bit < 128 {
        table[bit] = pattern << bit & mask;
        bit += 1;
    }
    table
}
