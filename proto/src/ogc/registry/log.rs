//! The games' records, encoded for the wire, in order of last change.
//!
//! Each change has a position, counted from 1. A changed record is struck out and appended anew,
//! so a browser needs only a position to know what it lacks, and neighbours leave in one copy.
//! Records lie in small blocks that merge as they thin out: no step costs more than a few.

use alloc::vec::Vec;
use core::mem;
use core::ops::{ControlFlow, Range};

use tinyvec::ArrayVec;

use super::names::{ANY_NAME, Name, Tags};
use crate::ogc::filter::Traits;

const BLOCK_RECORDS: usize = u64::BITS as usize;
/// The neighbours that are packed into one block fewer, which keeps them all three quarters full.
const TIDIED: usize = 4;
/// Doubling would waste a third of the memory that records take.
const BYTES_STEP: usize = 256;
/// Enough for a record, which fits in a datagram.
const LEN_BITS: u32 = 11;

#[derive(Debug, Default)]
pub(super) struct Log {
    blocks: Vec<Block>,
    /// The blocks in use, oldest first. Only the last is appended to.
    order: Vec<u32>,
    spare: Vec<u32>,
    /// Where each owner's record is: its block, and its index there.
    places: Vec<u32>,
}

/// What is known of a record without decoding it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mark {
    pub position: u64,
    pub kind: u32,
    pub traits: Traits,
    name_tag: u16,
    owner: u32,
    /// Where the record starts, above [`LEN_BITS`] of its length.
    extent: u32,
}

impl Mark {
    /// Where the record lies in its block's bytes.
    pub fn span(&self) -> Range<usize> {
        let start = (self.extent >> LEN_BITS) as usize;
        start..start + self.extent as usize % (1 << LEN_BITS)
    }

    /// Whether the game has had another name, under which a browser may still have it.
    pub fn is_renamed(&self) -> bool {
        self.name_tag == ANY_NAME
    }
}

#[derive(Debug, Default)]
struct Block {
    /// A bit for each mark that is not struck out.
    live: u64,
    /// No record here has a later position, and none in a later block an earlier one.
    last: u64,
    /// The names that may be here, by which a scan skips the block.
    names: Tags,
    marks: Vec<Mark>,
    bytes: Vec<u8>,
}

impl Log {
    /// `only_name` is the game's name, unless it has had others.
    pub fn append(
        &mut self,
        owner: u32,
        position: u64,
        (kind, only_name, traits): (u32, Option<Name>, Traits),
        record: &[u8],
    ) {
        if self.order.last().is_none_or(|&id| self.blocks[id as usize].marks.len() == BLOCK_RECORDS)
        {
            self.open_block();
        }
        if self.places.len() <= owner as usize {
            self.places.resize(owner as usize + 1, 0);
        }
        let id = self.order[self.order.len() - 1];
        let name_tag = only_name.map_or(ANY_NAME, Name::tag);
        let mark = Mark { position, kind, traits, name_tag, owner, extent: 0 };
        self.places[owner as usize] = self.blocks[id as usize].push(id, mark, record);
    }

    pub fn get(&self, owner: u32) -> (&Mark, &[u8]) {
        let (id, index) = self.place(owner);
        let block = &self.blocks[id];
        (&block.marks[index], &block.bytes[block.marks[index].span()])
    }

    pub fn strike(&mut self, owner: u32) {
        let (id, index) = self.place(owner);
        let block = &mut self.blocks[id];
        block.live &= !(1 << index);
        // Finding its rank takes a search, so it is not tried at each strike.
        if block.len() <= 7 * BLOCK_RECORDS / 8 && block.len().is_multiple_of(4) {
            let last = block.last;
            self.tidy(self.rank_after(last - 1));
        }
    }

    /// Shows `visit` the records within `(after, until]` that may have borne `name`, each with its
    /// block's bytes, until it breaks or `effort` runs out. Returns the position up to which all
    /// is dealt with.
    #[inline]
    pub fn scan<'a>(
        &'a self,
        (after, until): (u64, u64),
        name: Option<Name>,
        effort: &mut usize,
        mut visit: impl FnMut(&'a Mark, &'a [u8]) -> ControlFlow<()>,
    ) -> u64 {
        let (tag, mut reached) = (name.map(Name::tag), after);
        for &id in &self.order[self.rank_after(after)..] {
            if reached >= until || *effort == 0 {
                return reached.min(until);
            }
            let block = &self.blocks[id as usize];
            let mut live =
                if tag.is_none_or(|tag| block.names.may_hold(tag)) { block.live } else { 0 };
            if reached == after && live != 0 {
                let dealt_with = block.marks.partition_point(|mark| mark.position <= after);
                live &= u64::MAX.unbounded_shl(dealt_with as u32);
            }
            *effort = effort.saturating_sub(1 + live.count_ones() as usize);
            for mark in bits(live).map(|index| &block.marks[index]) {
                if mark.position > until {
                    return until;
                }
                let may_bear_it = tag.is_none_or(|tag| tag == mark.name_tag) || mark.is_renamed();
                if may_bear_it && visit(mark, &block.bytes).is_break() {
                    return mark.position - 1;
                }
            }
            reached = block.last;
        }
        until
    }

    pub fn records(&self) -> impl Iterator<Item = &[u8]> {
        self.order
            .iter()
            .map(|&id| &self.blocks[id as usize])
            .flat_map(|block| bits(block.live).map(|index| &block.bytes[block.marks[index].span()]))
    }

    fn place(&self, owner: u32) -> (usize, usize) {
        let place = self.places[owner as usize] as usize;
        (place / BLOCK_RECORDS, place % BLOCK_RECORDS)
    }

    /// The rank of the first block that reaches past `position`.
    fn rank_after(&self, position: u64) -> usize {
        self.order.partition_point(|&id| self.blocks[id as usize].last <= position)
    }

    fn open_block(&mut self) {
        let id = self.take_spare();
        self.order.push(id);
        if let Some(sealed) = self.order.len().checked_sub(2) {
            self.tidy(sealed);
        }
    }

    fn take_spare(&mut self) -> u32 {
        self.spare.pop().unwrap_or_else(|| {
            let marks = Vec::with_capacity(BLOCK_RECORDS);
            self.blocks.push(Block { marks, ..Block::default() });
            self.blocks.len() as u32 - 1
        })
    }

    /// Packs a sealed block and its sealed neighbours into fewer, if they fit.
    fn tidy(&mut self, rank: usize) {
        let ranks = rank.saturating_sub(1)..(rank + TIDIED - 1).min(self.order.len() - 1);
        let old: ArrayVec<[u32; TIDIED]> = self.order[ranks.clone()].iter().copied().collect();
        let records: usize = old.iter().map(|&id| self.blocks[id as usize].len()).sum();
        let needed = records.div_ceil(BLOCK_RECORDS);
        if needed >= old.len() {
            return;
        }
        let new: ArrayVec<[u32; TIDIED]> = (0..needed).map(|_| self.take_spare()).collect();
        let mut moved = 0;
        for from in old {
            let source = mem::take(&mut self.blocks[from as usize]);
            for mark in bits(source.live).map(|index| source.marks[index]) {
                let to = new[moved / BLOCK_RECORDS];
                let place = self.blocks[to as usize].push(to, mark, &source.bytes[mark.span()]);
                self.places[mark.owner as usize] = place;
                moved += 1;
            }
            self.blocks[from as usize] = source;
            self.release(from);
        }
        self.order.splice(ranks, new);
    }

    fn release(&mut self, id: u32) {
        let block = &mut self.blocks[id as usize];
        (block.live, block.names) = (0, Tags::default());
        block.marks.clear();
        block.bytes.clear();
        self.spare.push(id);
    }
}

impl Block {
    fn len(&self) -> usize {
        self.live.count_ones() as usize
    }

    /// Returns the record's place, given this block's `id`.
    fn push(&mut self, id: u32, mark: Mark, record: &[u8]) -> u32 {
        let index = self.marks.len();
        self.live |= 1 << index;
        self.names.insert(mark.name_tag);
        self.last = mark.position;
        let extent = (self.bytes.len() << LEN_BITS | record.len()) as u32;
        self.marks.push(Mark { extent, ..mark });
        if self.bytes.capacity() - self.bytes.len() < record.len() {
            self.bytes.reserve_exact(record.len().next_multiple_of(BYTES_STEP));
        }
        self.bytes.extend_from_slice(record);
        id * BLOCK_RECORDS as u32 + index as u32
    }
}

/// The indices of the bits that are set, ascending.
fn bits(mut set: u64) -> impl Iterator<Item = usize> {
    core::iter::from_fn(move || {
        let index = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(index)
    })
}
