//! The server's world: entities, who sees them, and what each client has been told.
//!
//! Clients with equal views share a *scene*, which gives each entity in view a dense slot. A tick
//! encodes each move once, and each scene's packet once. A *link* is one connection, and holds only
//! how that differs from its scene. No job takes more than its share of a turn's *effort*.
//!
//! A game's interface is in `entities`, `clients`, `views`, `calls` and `saving`. The path of
//! movement is `tick`, `edge`, `serving`; that of all else is `interest`, `introduction`, `turn`.

mod bits;
mod calls;
mod catch_up;
mod clients;
mod edge;
pub(super) mod effort;
mod entities;
mod entity;
mod extent;
mod grid;
mod interest;
mod introduction;
mod link;
mod post;
mod queue;
mod requests;
mod rooms;
mod saving;
mod scene;
mod search;
mod serving;
mod tick;
mod turn;
mod views;

use alloc::collections::{BTreeMap, BTreeSet, VecDeque};
use alloc::string::String;
use alloc::vec::Vec;
use core::time::Duration;

use slab::Slab;

use self::bits::Bits;
use self::clients::Client;
pub use self::entity::Entity;
use self::grid::Grid;
pub(super) use self::link::HIGH_WATER;
use self::link::Link;
use self::post::Post;
use self::queue::Queue;
use self::rooms::Rooms;
use self::saving::Saving;
pub use self::saving::Snapshot;
pub use self::scene::View;
use self::scene::{Scene, ViewKey};
use self::tick::{Movers, Stage};
use super::id::IdMap;
use super::wire::{Codes, MovesWriter, Scale};
use super::{ClientId, EntityId, ServerConfig, Stats};
use crate::engine::{ConnId, Seed, Time};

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
    /// Beside `entities`, and packed, as each view reads them: published positions and last moves.
    positions: Vec<[f32; 3]>,
    codes: Codes,
    by_id: IdMap<EntityId, u32>,
    ids_given: u32,
    /// How many may be given, once the world is being saved.
    id_limit: Option<u32>,
    saving: Option<Saving>,
    grid: Grid,

    clients: BTreeMap<ClientId, Client>,
    clients_admitted: u64,
    links: Slab<Link>,
    scenes: Slab<Scene>,
    by_view: BTreeMap<ViewKey, usize>,
    followers: BTreeSet<(EntityId, ClientId)>,
    rooms: Rooms,

    // The jobs that wait. These may name what has since gone, or what has taken its place.
    /// The entities that have yet to come into their rooms.
    fresh: Queue,
    /// The entities with properties to send.
    changed: Queue,
    /// The links that have catching up to do.
    restless: VecDeque<usize>,
    /// The scenes that are being filled.
    searching: Queue,
    /// The effort that their searches have had to forgo for ticks.
    search_arrears: usize,
    /// The scenes that have no link, and are being emptied.
    abandoned: Vec<usize>,
    pub(super) kicked: BTreeMap<ClientId, String>,
    /// The connections that have just been sent their first 16 KiB.
    pub(super) busy: Vec<ConnId>,

    /// The entities that have moved for the next tick.
    moved: Bits,
    /// The scenes that the next tick must serve even if nothing moves near them.
    waking: Bits,
    stage: Stage,
    movers: Movers,
    /// The entities that this tick has yet to publish.
    due: Bits,
    /// The scenes that it has yet to serve.
    unserved: Vec<usize>,
    ticked_at: Time,
    /// No entity moved further than this at the last tick.
    longest_step: f32,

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
    deltas: Bits,
    introductions: introduction::Introductions,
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
            positions: Vec::new(),
            codes: Codes::default(),
            by_id: IdMap::default(),
            ids_given: 0,
            id_limit: None,
            saving: None,
            grid: Grid::new(config.cell_size, seed),
            clients: BTreeMap::new(),
            clients_admitted: 0,
            links: Slab::new(),
            scenes: Slab::new(),
            by_view: BTreeMap::new(),
            followers: BTreeSet::new(),
            rooms: Rooms::default(),
            fresh: Queue::default(),
            changed: Queue::default(),
            restless: VecDeque::new(),
            searching: Queue::default(),
            search_arrears: 0,
            abandoned: Vec::new(),
            kicked: BTreeMap::new(),
            busy: Vec::new(),
            moved: Bits::default(),
            waking: Bits::default(),
            stage: Stage::Idle,
            movers: Movers::Few,
            due: Bits::default(),
            unserved: Vec::new(),
            ticked_at: Time::ZERO,
            longest_step: 0.0,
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
}
