//! The server's world: entities, who sees them, and what each client has been told.
//!
//! Clients with equal views share a *scene*, which gives each entity in view a dense slot. A tick
//! encodes each move once, and each scene's packet once. A *link* is one connection, and holds only
//! how that differs from its scene. This file has what a game does to entities; `clients` and
//! `calls` have the rest of its interface.

mod bits;
mod calls;
mod catch_up;
mod clients;
mod edge;
mod entity;
mod extent;
mod grid;
mod interest;
mod link;
mod post;
mod requests;
mod saving;
mod scene;
mod tick;
mod turn;

use alloc::collections::{BTreeMap, VecDeque};
use alloc::string::String;
use alloc::vec::Vec;
use core::mem;
use core::time::Duration;

use slab::Slab;

use self::clients::Client;
pub use self::entity::Entity;
use self::entity::{Stage, Track};
use self::grid::Grid;
pub(super) use self::link::HIGH_WATER;
use self::link::Link;
use self::post::Post;
pub use self::saving::Snapshot;
pub use self::scene::View;
use self::scene::{Scene, ViewKey};
use super::id::IdMap;
use super::wire::{MovesWriter, Scale};
use super::{ClientId, EntityId, Pose, Room, ServerConfig, Stats, Template};
use crate::engine::{KeyedMap, Seed, Time};

/// How many ids there are: all positive `i32`s.
const IDS: u32 = i32::MAX as u32;

/// The entities of a [`Server`](super::Server), and who may see them.
///
/// Movement goes out at the next tick, and all else at the end of the turn. A new entity stays
/// unseen until then, or until its first RPC, so it can be hidden or given a room after its spawn.
pub struct World {
    config: ServerConfig,
    now: Time,
    pub(super) stats: Stats,

    entities: Slab<Entity>,
    /// Beside `entities`.
    tracks: Vec<Track>,
    by_id: IdMap<EntityId, u32>,
    ids_given: u32,
    /// How many may be given, once the world is being saved.
    id_limit: Option<u32>,
    grid: Grid,

    clients: BTreeMap<ClientId, Client>,
    clients_admitted: u64,
    links: Slab<Link>,
    scenes: Slab<Scene>,
    by_view: KeyedMap<ViewKey, usize>,
    rooms: BTreeMap<Room, interest::Presence>,

    // These lists may name what has since gone, or what has taken its place.
    fresh: Vec<usize>,
    moved: Vec<usize>,
    changed: Vec<usize>,
    restless: VecDeque<usize>,
    /// The scenes that this tick has yet to serve, each after its place in the order.
    unserved: Vec<(u64, usize)>,
    pub(super) kicked: VecDeque<(ClientId, String)>,
    wants_tick: bool,
    ticked_at: Time,
    /// No entity moved further than this at the last tick.
    longest_step: f32,
    /// Some entity waits for the next tick to be found by views with a radius.
    has_arrivals: bool,

    post: Post,
    scratch: Scratch,
}

/// Memory that is kept only so that it need not be allocated again.
#[derive(Default)]
struct Scratch {
    data: Vec<u8>,
    found: Vec<usize>,
    ranked: Vec<(f32, usize)>,
    steered: Vec<(ClientId, usize)>,
    deltas: bits::Bits,
    moves: MovesWriter,
}

/// Why a [`World`] did not do as it was asked. Nothing has changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum WorldError {
    /// The entity or client is gone, or never was.
    #[error("there is no such entity or client")]
    Gone,
    /// The entity's template has no such RPC or property, or gives it another type.
    #[error("the entity's template does not declare that")]
    Undeclared,
    /// The data is past its `max_len`.
    #[error("the data is longer than its declaration allows")]
    TooLong,
    /// A position is not finite or is past [`ServerConfig::bounds`], or a radius is no length.
    #[error("the position or radius is out of bounds")]
    OutOfBounds,
    /// There are [`ServerConfig::max_entities`], or no id is left.
    #[error("the world can take no more entities")]
    Full,
    /// The ids that the last stored [snapshot](World::save) set aside are used up.
    #[error("the world must be saved before it gives more ids")]
    Unsaved,
}

impl World {
    pub(super) fn new(mut config: ServerConfig, seed: &Seed) -> World {
        // Whole microseconds, as the wire has them.
        let micros = u64::try_from(config.tick.as_micros()).unwrap_or(u64::MAX);
        config.tick = Duration::from_micros(micros.max(1000));
        if f64::from(config.bounds) * f64::from(config.scale.0) > f64::from(i32::MAX) {
            config.scale = Scale::EXACT;
        }
        (config.view_margin, config.cell_size) =
            (config.view_margin.max(0.0), config.cell_size.max(1e-3));
        // A joiner is sent that much at once, and must not be closed for it.
        config.max_backlog = config.max_backlog.max(2 * HIGH_WATER);
        World {
            now: Time::ZERO,
            stats: Stats::default(),
            entities: Slab::new(),
            tracks: Vec::new(),
            by_id: IdMap::default(),
            ids_given: 0,
            id_limit: None,
            grid: Grid::new(config.cell_size, seed),
            clients: BTreeMap::new(),
            clients_admitted: 0,
            links: Slab::new(),
            scenes: Slab::new(),
            by_view: KeyedMap::with_hasher(seed.hasher()),
            rooms: BTreeMap::new(),
            fresh: Vec::new(),
            moved: Vec::new(),
            changed: Vec::new(),
            restless: VecDeque::new(),
            unserved: Vec::new(),
            kicked: VecDeque::new(),
            wants_tick: false,
            ticked_at: Time::ZERO,
            longest_step: 0.0,
            has_arrivals: false,
            post: Post::default(),
            scratch: Scratch::default(),
            config,
        }
    }

    /// The time of the server's latest input.
    pub fn now(&self) -> Time {
        self.now
    }

    /// The server's settings.
    pub fn config(&self) -> &ServerConfig {
        &self.config
    }

    /// An entity, unless it is gone.
    #[inline]
    pub fn entity(&self, id: EntityId) -> Option<&Entity> {
        self.index(id).ok().map(|index| &self.entities[index])
    }

    /// All entities, in a repeatable order.
    pub fn entities(&self) -> impl ExactSizeIterator<Item = &Entity> {
        self.entities.iter().map(|(_, entity)| entity)
    }

    /// Creates an entity in room 0, owned by the server.
    pub fn spawn(
        &mut self,
        template: &'static Template,
        pose: Pose,
    ) -> Result<EntityId, WorldError> {
        if self.ids_given == IDS {
            return Err(WorldError::Full);
        }
        if self.id_limit.is_some_and(|limit| self.ids_given >= limit) {
            return Err(WorldError::Unsaved);
        }
        let first = self.config.first_id.0.clamp(1, IDS);
        let id = EntityId((first - 1 + self.ids_given) % IDS + 1);
        self.create(id, template, pose)?;
        self.ids_given += 1;
        Ok(id)
    }

    /// Destroys an entity, and returns whether there was one.
    pub fn destroy(&mut self, id: EntityId) -> bool {
        let Ok(index) = self.index(id) else { return false };
        if self.entities[index].followed {
            self.anchor_followers(id);
        }
        self.withdraw(index);
        self.by_id.remove(&id);
        if let Some(owner) = self.entities.remove(index).owner {
            self.client_mut(owner).owned.remove(&id);
        }
        true
    }

    /// Moves an entity. An owner that steers it is corrected.
    #[inline]
    pub fn set_pose(&mut self, id: EntityId, pose: Pose) -> Result<(), WorldError> {
        self.update_pose(id, |_| pose)
    }

    /// Moves an entity to a pose that depends on its present one.
    #[inline]
    pub fn update_pose(
        &mut self,
        id: EntityId,
        update: impl FnOnce(Pose) -> Pose,
    ) -> Result<(), WorldError> {
        let index = self.index(id)?;
        let pose = update(self.entities[index].pose);
        self.check_bounds(pose.position)?;
        if self.put(index, pose, false) && self.entities[index].owner.is_some() {
            self.correct_prediction(index);
        }
        Ok(())
    }

    /// Takes an entity to another room, with the views that follow it.
    pub fn set_room(&mut self, id: EntityId, room: Room) -> Result<(), WorldError> {
        let index = self.index(id)?;
        let old = self.entities[index].room;
        if old != room {
            self.withdraw(index);
            self.entities[index].room = room;
            self.fresh.push(index);
            self.bring_followers(index, old);
        }
        Ok(())
    }

    #[inline]
    fn index(&self, id: EntityId) -> Result<usize, WorldError> {
        self.by_id.get(&id).map(|&index| index as usize).ok_or(WorldError::Gone)
    }

    #[inline]
    pub(super) fn check_bounds(&self, position: [f32; 3]) -> Result<(), WorldError> {
        let bounds = self.config.bounds.min(f32::MAX);
        let inside = position.iter().all(|value| value.abs() <= bounds);
        inside.then_some(()).ok_or(WorldError::OutOfBounds)
    }

    fn create(
        &mut self,
        id: EntityId,
        template: &'static Template,
        pose: Pose,
    ) -> Result<usize, WorldError> {
        self.check_bounds(pose.position)?;
        if self.entities.len() >= self.config.max_entities {
            return Err(WorldError::Full);
        }
        let index = self.entities.insert(Entity::new(id, template, pose));
        self.tracks.resize(self.tracks.len().max(index + 1), Track::default());
        self.by_id.insert(id, index as u32);
        self.fresh.push(index);
        Ok(index)
    }

    /// Returns whether that is a move.
    #[inline]
    fn put(&mut self, index: usize, pose: Pose, steered: bool) -> bool {
        let entity = &mut self.entities[index];
        if entity.pose == pose {
            return false;
        }
        (entity.pose, entity.steered) = (pose, steered);
        if entity.stage == Stage::Fresh {
            let room = entity.room;
            self.bring_followers(index, room);
        } else if !mem::replace(&mut entity.moved, true) {
            self.moved.push(index);
        }
        true
    }
}
