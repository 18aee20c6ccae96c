//! The spatial grid: where entities stand at this tick, and where they stood at the last.

use alloc::vec::Vec;
use core::array;

use slab::Slab;

use super::extent::Extent;
use crate::engine::{KeyedMap, Seed};
use crate::feed::Room;

/// How many emptied cells keep their memory for the next.
const SPARE_CELLS: usize = 1024;

/// Only cells that hold something exist, so the world may be as wide as it likes.
pub struct Grid {
    cells_per_unit: f32,
    cells: Slab<Cell>,
    by_place: KeyedMap<u128, usize>,
    rooms: KeyedMap<Room, Floor>,
    changed: Vec<usize>,
    spare: Vec<Vec<Entry>>,
}

pub struct Cell {
    pub entries: Vec<Entry>,
    /// Whether an entry has moved at this tick.
    pub changed: bool,
    /// Holds where each entry stands and stood.
    pub extent: Extent,
    room: Room,
    place: [i32; 3],
    index_on_floor: usize,
}

#[derive(Clone, Copy)]
pub struct Entry {
    pub now: [f32; 3],
    pub before: [f32; 3],
    pub entity: u32,
}

/// Where an entity's entry is.
#[derive(Clone, Copy, Debug, Default)]
pub struct Spot {
    pub cell: u32,
    index: u32,
}

/// An entity whose entry was moved to fill a hole, and its new spot.
pub type Displaced = Option<(usize, Spot)>;

/// A room's cells, and a box that they have never left.
struct Floor {
    cells: Vec<usize>,
    low: [i32; 3],
    high: [i32; 3],
}

impl Grid {
    pub fn new(cell_size: f32, seed: &Seed) -> Grid {
        Grid {
            cells_per_unit: 1.0 / cell_size,
            cells: Slab::new(),
            by_place: KeyedMap::with_hasher(seed.hasher()),
            rooms: KeyedMap::with_hasher(seed.hasher()),
            changed: Vec::new(),
            spare: Vec::new(),
        }
    }

    pub fn add(&mut self, room: Room, position: [f32; 3], entity: usize) -> Spot {
        self.insert(room, Entry { now: position, before: position, entity: entity as u32 })
    }

    pub fn remove(&mut self, spot: Spot) -> Displaced {
        let entries = &mut self.cells[spot.cell as usize].entries;
        entries.swap_remove(spot.index as usize);
        let displaced = entries.get(spot.index as usize).map(|entry| (entry.entity as usize, spot));
        if entries.is_empty() {
            self.close(spot.cell as usize);
        }
        displaced
    }

    /// Ends the tick for one cell: what stands now stood before. Returns how many entries it has.
    pub fn settle_a_cell(&mut self) -> Option<usize> {
        let Some(cell) = self.cells.get_mut(self.changed.pop()?) else { return Some(0) };
        let mut extent = Extent::EMPTY;
        for entry in &mut cell.entries {
            entry.before = entry.now;
            extent.include(entry.now);
        }
        (cell.changed, cell.extent) = (false, extent);
        Some(cell.entries.len())
    }

    #[inline]
    pub fn shift(&mut self, spot: &mut Spot, to: [f32; 3]) -> Displaced {
        let place = self.place(to);
        let cell = &mut self.cells[spot.cell as usize];
        let entry = &mut cell.entries[spot.index as usize];
        entry.now = to;
        let mut displaced = None;
        if (0..3).any(|axis| cell.place[axis] != place[axis]) {
            let (room, entry, old) = (cell.room, *entry, *spot);
            *spot = self.insert(room, entry);
            displaced = self.remove(old);
        }
        let cell = &mut self.cells[spot.cell as usize];
        cell.extent.include(to);
        if !core::mem::replace(&mut cell.changed, true) {
            self.changed.push(spot.cell as usize);
        }
        displaced
    }

    /// Visits the cells that may hold something within `radius` of `centre`, and perhaps others.
    pub fn visit(&self, room: Room, centre: [f32; 3], radius: f32, mut each: impl FnMut(&Cell)) {
        let Some(floor) = self.rooms.get(&room) else { return };
        // A little more, as a distance that rounds down may belong to the next cell.
        let reach = radius * 1.0001;
        let [low, high] = [-reach, reach].map(|by| self.place(centre.map(|value| value + by)));
        let [xs, ys, zs] = array::from_fn(|axis| {
            low[axis].max(floor.low[axis])..=high[axis].min(floor.high[axis])
        });
        let places = [&xs, &ys, &zs].map(|range| range.size_hint().0);
        if places.into_iter().fold(1, usize::saturating_mul) >= floor.cells.len() {
            let near = |cell: &&Cell| {
                let [x, y, z] = &cell.place;
                xs.contains(x) && ys.contains(y) && zs.contains(z)
            };
            return floor.cells.iter().map(|&cell| &self.cells[cell]).filter(near).for_each(each);
        }
        if places.contains(&0) {
            return;
        }
        for x in xs {
            for y in ys.clone() {
                let cells = zs.clone().filter_map(|z| self.by_place.get(&key(room, [x, y, z])));
                cells.for_each(|&cell| each(&self.cells[cell]));
            }
        }
    }

    /// A box that holds where each entity of `room` stands and stood.
    pub fn extent(&self, room: Room) -> Extent {
        let mut extent = Extent::EMPTY;
        if let Some(floor) = self.rooms.get(&room) {
            // The outermost cells reach for ever.
            let edge = |cell: i32, by: f32| match cell {
                i32::MIN | i32::MAX => by * f32::INFINITY,
                _ => (cell as f32 + by + (cell as f32 * 1e-3).copysign(by)) / self.cells_per_unit,
            };
            extent.include(floor.low.map(|cell| edge(cell, -0.51)));
            extent.include(floor.high.map(|cell| edge(cell, 0.51)));
        }
        extent
    }

    fn insert(&mut self, room: Room, entry: Entry) -> Spot {
        let place = self.place(entry.now);
        let cell = self.by_place.get(&key(room, place)).copied();
        let cell = cell.unwrap_or_else(|| self.open(room, place));
        let Cell { entries, extent, .. } = &mut self.cells[cell];
        extent.include(entry.now);
        extent.include(entry.before);
        entries.push(entry);
        Spot { cell: cell as u32, index: entries.len() as u32 - 1 }
    }

    /// Cells are centred on the axes, so that a flat world with small bumps lies in one layer.
    #[inline]
    fn place(&self, [x, y, z]: [f32; 3]) -> [i32; 3] {
        let cell = |value: f32| (value * self.cells_per_unit + 0.5f32.copysign(value)) as i32;
        [cell(x), cell(y), cell(z)]
    }

    fn open(&mut self, room: Room, place: [i32; 3]) -> usize {
        let empty = || Floor { cells: Vec::new(), low: place, high: place };
        let floor = self.rooms.entry(room).or_insert_with(empty);
        floor.low = array::from_fn(|axis| floor.low[axis].min(place[axis]));
        floor.high = array::from_fn(|axis| floor.high[axis].max(place[axis]));
        let (entries, index_on_floor) = (self.spare.pop().unwrap_or_default(), floor.cells.len());
        let (changed, extent) = (false, Extent::EMPTY);
        let cell =
            self.cells.insert(Cell { entries, changed, extent, room, place, index_on_floor });
        floor.cells.push(cell);
        self.by_place.insert(key(room, place), cell);
        cell
    }

    fn close(&mut self, cell: usize) {
        let Cell { entries, room, place, index_on_floor, .. } = self.cells.remove(cell);
        self.by_place.remove(&key(room, place));
        if self.spare.len() < SPARE_CELLS {
            self.spare.push(entries);
        }
        let cells = &mut self.rooms.get_mut(&room).expect("a cell has a floor").cells;
        cells.swap_remove(index_on_floor);
        match cells.get(index_on_floor) {
            Some(&moved) => self.cells[moved].index_on_floor = index_on_floor,
            None if cells.is_empty() => drop(self.rooms.remove(&room)),
            None => {}
        }
    }
}

/// One number, which hashes in half the time of its parts.
#[inline]
fn key(room: Room, place: [i32; 3]) -> u128 {
    place.into_iter().fold(room.0.into(), |key, cell| key << 32 | u128::from(cell.cast_unsigned()))
}
