//! Each room's groups, by where they look, and its entities that are visible from anywhere.

use alloc::collections::{BTreeMap, BTreeSet};

use super::sphere::Sphere;
use crate::feed::Room;
use crate::feed::index::{EntityIndex, GroupIndex};

/// The bits of a radius that are rounded up, which leaves four sizes of tile to each doubling.
const FINE_BITS: u32 = 21;

#[derive(Default)]
pub struct Rooms(BTreeMap<Room, RoomIndex>);

#[derive(Default)]
struct RoomIndex {
    /// The group that sees all of the room.
    whole: Option<GroupIndex>,
    /// The groups that see a sphere of it, sorted so that those near a position are in a few runs.
    partial: BTreeSet<(Tile, GroupIndex)>,
    always_visible: BTreeSet<EntityIndex>,
}

/// The size and place of a cube that holds a sphere's centre, and is wider than the sphere.
type Tile = (u32, [i32; 3]);

impl Rooms {
    pub fn add_group(&mut self, room: Room, sphere: Option<Sphere>, group: GroupIndex) {
        self.edit(room, |it| match sphere {
            Some(sphere) => _ = it.partial.insert((tile(sphere), group)),
            None => it.whole = Some(group),
        });
    }

    pub fn remove_group(&mut self, room: Room, sphere: Option<Sphere>, group: GroupIndex) {
        self.edit(room, |it| match sphere {
            Some(sphere) => _ = it.partial.remove(&(tile(sphere), group)),
            None => it.whole = None,
        });
    }

    pub fn move_group(&mut self, room: Room, from: Sphere, to: Sphere, group: GroupIndex) {
        if tile(from) != tile(to) {
            self.add_group(room, Some(to), group);
            self.remove_group(room, Some(from), group);
        }
    }

    pub fn set_always_visible(&mut self, room: Room, entity: EntityIndex, always: bool) {
        self.edit(room, |it| {
            _ = if always {
                it.always_visible.insert(entity)
            } else {
                it.always_visible.remove(&entity)
            };
        });
    }

    pub fn always_visible(&self, room: Room) -> impl Iterator<Item = EntityIndex> {
        self.0.get(&room).into_iter().flat_map(|it| it.always_visible.iter().copied())
    }

    /// All groups, with neighbours mostly together.
    pub fn groups(&self) -> impl Iterator<Item = GroupIndex> {
        self.0.values().flat_map(RoomIndex::groups)
    }

    /// Visits the groups of `room` that may reach `position`, or with none all of them.
    pub fn visit(&self, room: Room, position: Option<[f32; 3]>, mut each: impl FnMut(GroupIndex)) {
        let Some(index) = self.0.get(&room) else { return };
        let Some(position) = position else { return index.groups().for_each(each) };
        index.whole.into_iter().for_each(&mut each);
        let mut next = index.partial.first();
        while let Some(&((size, _), _)) = next {
            let [low, high] = [-0.5, 0.5].map(|by| place(size, position, by));
            for x in low[0]..=high[0] {
                for y in low[1]..=high[1] {
                    let from = index.partial.range(((size, [x, y, low[2]]), GroupIndex(0))..);
                    let column = from.take_while(|&&(tile, _)| tile <= (size, [x, y, high[2]]));
                    column.for_each(|&(_, group)| each(group));
                }
            }
            next = index.partial.range(((size + 1, [i32::MIN; 3]), GroupIndex(0))..).next();
        }
    }

    fn edit(&mut self, room: Room, edit: impl FnOnce(&mut RoomIndex)) {
        let index = self.0.entry(room).or_default();
        edit(index);
        if index.groups().next().is_none() && index.always_visible.is_empty() {
            self.0.remove(&room);
        }
    }
}

impl RoomIndex {
    fn groups(&self) -> impl Iterator<Item = GroupIndex> {
        self.whole.into_iter().chain(self.partial.iter().map(|&(_, group)| group))
    }
}

fn tile(sphere: Sphere) -> Tile {
    // A little more, as a distance may round down.
    let size = ((sphere.radius.clamp(1.0, 1e38) * 1.001).to_bits() >> FINE_BITS) + 1;
    (size, place(size, sphere.centre, 0.0))
}

/// The place of the tile that is `by` sides from `position` on each axis.
fn place(size: u32, position: [f32; 3], by: f64) -> [i32; 3] {
    let per_unit = 0.5 / f64::from(f32::from_bits(size << FINE_BITS));
    position.map(|value| {
        let tiles = f64::from(value) * per_unit + by;
        (tiles + 0.5f64.copysign(tiles)) as i32
    })
}
