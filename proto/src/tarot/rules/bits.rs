//! Bit arithmetic for sets of cards, with no shift of 128 bits and no loop.

use core::hint::select_unpredictable;

use super::{Card, Cards};

/// Each bit by itself.
pub(super) const ALONE: &[u128; 128] = &shifted(1, u128::MAX);
/// The cards above each bit.
pub(super) const ABOVE: &[u128; 128] = &shifted(!1, Cards::ALL.0);

const EACH_BYTE: u64 = 0x0101_0101_0101_0101;
/// The trumps, in the high word.
const TRUMPS: u64 = (Cards::TRUMPS.0 >> 64) as u64;
/// Half the bits that the high word uses.
const HALF: u8 = 11;

/// The bit that lies `fraction` ÷ 2³² of the way through the set bits, of which there must be one.
#[inline]
pub(super) fn pick(bits: u128, fraction: u32) -> u8 {
    let (low, high) = (bits as u64, (bits >> 64) as u64);
    let start = low.trailing_zeros() % 64;
    let suit = low >> start;
    // The cards that can follow to a trick are nearly always one suit or trumps, and the Excuse.
    if (suit >> 14 | low.min(high & TRUMPS)) != 0 {
        return pick_from_any(low, high, fraction);
    }
    let word = suit | high;
    let [first, second] = [word, word >> HALF].map(|half| LISTS[half as usize % LISTS.len()]);
    let in_first = first & 0xff;
    let rank = (((first + second) & 0xff) * u64::from(fraction)) >> 32;

    let is_first = rank < in_first;
    let list = select_unpredictable(is_first, first, second);
    let rank = select_unpredictable(is_first, rank, rank.wrapping_sub(in_first));
    let base = select_unpredictable(low == 0, 64, start as u8);
    let bit = nth(list, rank) + select_unpredictable(is_first, base, base + HALF);
    select_unpredictable(bit == base + Card::EXCUSE.0 % 64, Card::EXCUSE.0, bit)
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
    let within = nth(LISTS[usize::from((word >> shift) as u8)], rank);
    u8::from(!is_low) * 64 + shift as u8 + within
}

/// In each byte, how many bits are set in it and in the bytes below.
#[inline]
fn running_counts(word: u64) -> u64 {
    let pairs = word - (word >> 1 & (0x55 * EACH_BYTE));
    let nibbles = (pairs & (0x33 * EACH_BYTE)) + (pairs >> 2 & (0x33 * EACH_BYTE));
    ((nibbles + (nibbles >> 4)) & (0x0f * EACH_BYTE)).wrapping_mul(EACH_BYTE)
}

#[inline]
fn nth(list: u64, rank: u64) -> u8 {
    (list >> 8 >> (4 * rank)) as u8 % 16
}

/// For each value, a byte that counts its set bits, and then four bits for the place of each.
static LISTS: [u64; 1 << HALF] = {
    let (mut lists, mut value) = ([0; 1 << HALF], 0_usize);
    while value < lists.len() {
        let (list, mut left) = (&mut lists[value], value);
        while left != 0 {
            *list += 1 + ((left.trailing_zeros() as u64) << (8 + 4 * (*list & 0xff)));
            left &= left - 1;
        }
        value += 1;
    }
    lists
};

const fn shifted(pattern: u128, mask: u128) -> [u128; 128] {
    let (mut table, mut bit) = ([0; 128], 0);
    while bit < 128 {
        table[bit] = pattern << bit & mask;
        bit += 1;
    }
    table
}
