//! Each room's scenes, by where they look, and its entities that are visible from anywhere.

use alloc::collections::{BTreeMap, BTreeSet};

use super::scene::Sphere;
use crate::feed::Room;

/// The bits of a radius that are rounded up, which leaves four sizes of tile to each doubling.
const FINE_BITS: u32 = 21;

#[derive(Default)]
pub struct Rooms(BTreeMap<Room, Presence>);

#[derive(Default)]
struct Presence {
    whole: Option<usize>,
    partial: BTreeSet<(Tile, usize)>,
    beacons: BTreeSet<usize>,
}

/// The size and place of a cube that holds a sphere's centre, and is wider than the sphere.
type Tile = (u32, [i32; 3]);

impl Rooms {
    pub fn add_scene(&mut self, room: Room, sphere: Option<Sphere>, scene: usize) {
        self.edit(room, |it| match sphere {
            Some(sphere) => _ = it.partial.insert((tile(sphere), scene)),
            None => it.whole = Some(scene),
        });
    }

    pub fn remove_scene(&mut self, room: Room, sphere: Option<Sphere>, scene: usize) {
        self.edit(room, |it| match sphere {
            Some(sphere) => _ = it.partial.remove(&(tile(sphere), scene)),
            None => it.whole = None,
        });
    }

    pub fn move_scene(&mut self, room: Room, from: Sphere, to: Sphere, scene: usize) {
        if tile(from) != tile(to) {
            self.add_scene(room, Some(to), scene);
            self.remove_scene(room, Some(from), scene);
        }
    }

    pub fn set_beacon(&mut self, room: Room, entity: usize, lit: bool) {
        self.edit(room, |it| {
            _ = if lit { it.beacons.insert(entity) } else { it.beacons.remove(&entity) };
        });
    }

    pub fn beacons(&self, room: Room) -> impl Iterator<Item = usize> {
        self.0.get(&room).into_iter().flat_map(|it| it.beacons.iter().copied())
    }

    /// All scenes, with neighbours mostly together.
    pub fn scenes(&self) -> impl Iterator<Item = usize> {
        self.0.values().flat_map(Presence::scenes)
    }

    /// Visits the scenes of `room` that may reach `position`, or with none all of them.
    pub fn visit(&self, room: Room, position: Option<[f32; 3]>, mut each: impl FnMut(usize)) {
        let Some(presence) = self.0.get(&room) else { return };
        let Some(position) = position else { return presence.scenes().for_each(each) };
        presence.whole.into_iter().for_each(&mut each);
        let mut next = presence.partial.first();
        while let Some(&((size, _), _)) = next {
            let [low, high] = [-0.5, 0.5].map(|by| place(size, position, by));
            for x in low[0]..=high[0] {
                for y in low[1]..=high[1] {
                    let from = presence.partial.range(((size, [x, y, low[2]]), 0)..);
                    let column = from.take_while(|&&(tile, _)| tile <= (size, [x, y, high[2]]));
                    column.for_each(|&(_, scene)| each(scene));
                }
            }
            next = presence.partial.range(((size + 1, [i32::MIN; 3]), 0)..).next();
        }
    }

    fn edit(&mut self, room: Room, edit: impl FnOnce(&mut Presence)) {
        let presence = self.0.entry(room).or_default();
        edit(presence);
        if presence.scenes().next().is_none() && presence.beacons.is_empty() {
            self.0.remove(&room);
        }
    }
}

impl Presence {
    fn scenes(&self) -> impl Iterator<Item = usize> {
        self.whole.into_iter().chain(self.partial.iter().map(|&(_, scene)| scene))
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
