//! The spatial hash grid: where entities stand at this tick, and where they stood at the last.

use alloc::vec::Vec;
use core::{array, mem};

use slab::Slab;

use super::bounding_box::{BoundingBox, greater};
use super::sphere::{ROUNDING, Sphere};
use crate::engine::{KeyedMap, Seed};
use crate::feed::Room;
use crate::feed::index::{Column, EntityIndex};
use crate::feed::pose::distance_squared;

/// How many emptied cells keep their memory for the next.
const SPARE_CELLS: usize = 1024;

/// Only cells that hold something exist, so the world may be as wide as it likes.
pub struct Grid {
    cells_per_unit: f32,
    cells: Slab<Cell>,
    by_place: KeyedMap<u128, usize>,
    rooms: KeyedMap<Room, RoomCells>,
    addresses: Column<EntityIndex, Address>,
    positions: Column<EntityIndex, [f32; 3]>,
    /// The cells in which something has moved in this tick.
    changed: Vec<usize>,
    spare: Vec<Vec<Entry>>,
}

struct Cell {
    entries: Vec<Entry>,
    changed: bool,
    /// Holds where each entry stands and stood.
    bounds: BoundingBox,
    room: Room,
    place: [i32; 3],
    index_in_room: usize,
}

#[derive(Clone, Copy)]
struct Entry {
    now: [f32; 3],
    before: [f32; 3],
    entity: EntityIndex,
}

/// Where an entity's entry is.
#[derive(Clone, Copy, Default)]
struct Address {
    cell: u32,
    index: u32,
}

/// A room's cells, and a box that they have never left.
struct RoomCells {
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
            addresses: Column::new(),
            positions: Column::new(),
            changed: Vec::new(),
            spare: Vec::new(),
        }
    }

    /// Where each entity stands, by its index.
    #[inline]
    pub fn positions(&self) -> &[[f32; 3]] {
        self.positions.as_slice()
    }

    pub fn insert(&mut self, entity: EntityIndex, room: Room, position: [f32; 3]) {
        *self.positions.entry(entity) = position;
        self.add_entry(room, Entry { now: position, before: position, entity });
    }

    pub fn remove(&mut self, entity: EntityIndex) {
        self.remove_entry(self.addresses[entity]);
    }

    #[inline]
    pub fn relocate(&mut self, entity: EntityIndex, to: [f32; 3]) {
        self.positions[entity] = to;
        let (place, mut address) = (self.place(to), self.addresses[entity]);
        let mut cell = &mut self.cells[address.cell as usize];
        let entry = &mut cell.entries[address.index as usize];
        entry.now = to;
        if (0..3).any(|axis| cell.place[axis] != place[axis]) {
            let (room, entry) = (cell.room, *entry);
            self.add_entry(room, entry);
            self.remove_entry(address);
            address = self.addresses[entity];
            cell = &mut self.cells[address.cell as usize];
        }
        cell.bounds.include(to);
        if !mem::replace(&mut cell.changed, true) {
            self.changed.push(address.cell as usize);
        }
    }

    /// Forgets where entities stood before this tick.
    pub fn finish_tick(&mut self) {
        for cell in self.changed.drain(..) {
            let Some(cell) = self.cells.get_mut(cell) else { continue };
            let mut bounds = BoundingBox::EMPTY;
            for entry in &mut cell.entries {
                entry.before = entry.now;
                bounds.include(entry.now);
            }
            (cell.changed, cell.bounds) = (false, bounds);
        }
    }

    /// Visits the entities that `sphere` admits.
    pub fn within(&self, room: Room, sphere: Sphere, mut each: impl FnMut(EntityIndex)) {
        self.visit(room, sphere.centre, sphere.radius, |cell| {
            if sphere.admits(cell.bounds.nearest_to(sphere.centre)) {
                let inside = cell.entries.iter().filter(|entry| sphere.admits(entry.now));
                inside.for_each(|entry| each(entry.entity));
            }
        });
    }

    /// Finds the entities that `sphere` admits, and that it did not as it was `before` this tick.
    /// None has come nearer by more than `drift`, so only those that close to the edge can be new.
    pub fn find_entered(
        &self,
        room: Room,
        [before, sphere]: [Sphere; 2],
        drift: f32,
        entered: &mut Vec<EntityIndex>,
    ) {
        if before.admits(self.room_bounds(room).furthest_from(before.centre)) {
            return;
        }
        let inner = greater(sphere.radius / ROUNDING - drift, 0.0);
        let [inner, outer] = [inner, sphere.radius].map(|radius| radius * radius);
        self.visit(room, sphere.centre, sphere.radius, |cell| {
            let was_inside = before.admits(cell.bounds.furthest_from(before.centre));
            let is_still = !cell.changed && sphere == before;
            if was_inside || is_still || !sphere.admits(cell.bounds.nearest_to(sphere.centre)) {
                return;
            }
            // A mask needs no branch, which would be mispredicted for many of the entries.
            for entries in cell.entries.chunks(64) {
                let mut near_edge = 0u64;
                for entry in entries.iter().rev() {
                    let distance = distance_squared(sphere.centre, entry.now);
                    near_edge =
                        near_edge << 1 | u64::from((inner <= distance) & (distance <= outer));
                }
                while near_edge != 0 {
                    let entry = &entries[near_edge.trailing_zeros() as usize];
                    entered.extend((!before.admits(entry.before)).then_some(entry.entity));
                    near_edge &= near_edge - 1;
                }
            }
        });
    }

    /// Visits the cells that may hold something within `radius` of `centre`, and perhaps others.
    fn visit(&self, room: Room, centre: [f32; 3], radius: f32, mut each: impl FnMut(&Cell)) {
        let Some(space) = self.rooms.get(&room) else { return };
        // A little more, as a distance that rounds down may belong to the next cell.
        let reach = radius * 1.0001;
        let [low, high] = [-reach, reach].map(|by| self.place(centre.map(|value| value + by)));
        let [xs, ys, zs] = array::from_fn(|axis| {
            low[axis].max(space.low[axis])..=high[axis].min(space.high[axis])
        });
        let places = [&xs, &ys, &zs].map(|range| range.size_hint().0);
        if places.into_iter().fold(1, usize::saturating_mul) >= space.cells.len() {
            let near = |cell: &&Cell| {
                let [x, y, z] = &cell.place;
                xs.contains(x) && ys.contains(y) && zs.contains(z)
            };
            return space.cells.iter().map(|&cell| &self.cells[cell]).filter(near).for_each(each);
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
    fn room_bounds(&self, room: Room) -> BoundingBox {
        let mut bounds = BoundingBox::EMPTY;
        if let Some(space) = self.rooms.get(&room) {
            // The outermost cells reach for ever.
            let edge = |cell: i32, by: f32| match cell {
                i32::MIN | i32::MAX => by * f32::INFINITY,
                _ => (cell as f32 + by + (cell as f32 * 1e-3).copysign(by)) / self.cells_per_unit,
            };
            bounds.include(space.low.map(|cell| edge(cell, -0.51)));
            bounds.include(space.high.map(|cell| edge(cell, 0.51)));
        }
        bounds
    }

    fn add_entry(&mut self, room: Room, entry: Entry) {
        let place = self.place(entry.now);
        let cell = self.by_place.get(&key(room, place)).copied();
        let cell = cell.unwrap_or_else(|| self.open(room, place));
        let Cell { entries, bounds, .. } = &mut self.cells[cell];
        bounds.include(entry.now);
        bounds.include(entry.before);
        entries.push(entry);
        let address = Address { cell: cell as u32, index: entries.len() as u32 - 1 };
        *self.addresses.entry(entry.entity) = address;
    }

    fn remove_entry(&mut self, address: Address) {
        let entries = &mut self.cells[address.cell as usize].entries;
        entries.swap_remove(address.index as usize);
        if let Some(displaced) = entries.get(address.index as usize) {
            self.addresses[displaced.entity] = address;
        } else if entries.is_empty() {
            self.close(address.cell as usize);
        }
    }

    /// Cells are centred on the axes, so that a flat world with small bumps lies in one layer.
    #[inline]
    fn place(&self, [x, y, z]: [f32; 3]) -> [i32; 3] {
        let cell = |value: f32| (value * self.cells_per_unit + 0.5f32.copysign(value)) as i32;
        [cell(x), cell(y), cell(z)]
    }

    fn open(&mut self, room: Room, place: [i32; 3]) -> usize {
        let empty = || RoomCells { cells: Vec::new(), low: place, high: place };
        let space = self.rooms.entry(room).or_insert_with(empty);
        space.low = array::from_fn(|axis| space.low[axis].min(place[axis]));
        space.high = array::from_fn(|axis| space.high[axis].max(place[axis]));
        let (entries, index_in_room) = (self.spare.pop().unwrap_or_default(), space.cells.len());
        let (changed, bounds) = (false, BoundingBox::EMPTY);
        let cell = self.cells.insert(Cell { entries, changed, bounds, room, place, index_in_room });
        space.cells.push(cell);
        self.by_place.insert(key(room, place), cell);
        cell
    }

    fn close(&mut self, cell: usize) {
        let Cell { entries, room, place, index_in_room, .. } = self.cells.remove(cell);
        self.by_place.remove(&key(room, place));
        if self.spare.len() < SPARE_CELLS {
            self.spare.push(entries);
        }
        let cells = &mut self.rooms.get_mut(&room).expect("a cell has a room").cells;
        cells.swap_remove(index_in_room);
        match cells.get(index_in_room) {
            Some(&moved) => self.cells[moved].index_in_room = index_in_room,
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
