//! What a world keeps about each client, from its joining to its leaving.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::string::String;
use core::time::Duration;

use super::index::PeerIndex;
use super::{ClientId, EntityId, Room, View, WorldError};

/// More clients than can join between two saves.
const IDS_AHEAD: u64 = 1 << 32;

#[derive(Default)]
pub struct Clients {
    by_id: BTreeMap<ClientId, Client>,
    last_id: ClientId,
    /// Whose views follow each entity.
    followers: BTreeSet<(EntityId, ClientId)>,
    /// Those who are to be put out at the end of the turn, and why.
    kicked: BTreeMap<ClientId, String>,
}

pub struct Client {
    /// None while it is away.
    pub peer: Option<PeerIndex>,
    pub round_trip: Option<Duration>,
    pub budget: Option<u32>,
    /// None until the game or the default has given it one.
    view: Option<View>,
}

impl Client {
    pub fn view(&self) -> Option<View> {
        self.view
    }
}

impl Clients {
    pub fn ids(&self) -> impl ExactSizeIterator<Item = ClientId> {
        self.by_id.keys().copied()
    }

    pub fn get(&self, id: ClientId) -> Result<&Client, WorldError> {
        self.by_id.get(&id).ok_or(WorldError::Gone)
    }

    pub fn get_mut(&mut self, id: ClientId) -> Result<&mut Client, WorldError> {
        self.by_id.get_mut(&id).ok_or(WorldError::Gone)
    }

    pub fn peer(&self, id: ClientId) -> Option<PeerIndex> {
        self.by_id.get(&id)?.peer
    }

    pub fn peers(&self) -> impl Iterator<Item = PeerIndex> {
        self.by_id.values().filter_map(|client| client.peer)
    }

    pub fn next_id(&self) -> ClientId {
        ClientId(self.last_id.0 + 1)
    }

    /// An id that no client will have had by the next save.
    pub fn id_to_save(&self) -> ClientId {
        ClientId(self.last_id.0 + IDS_AHEAD)
    }

    /// Skips the ids up to one that was saved.
    pub fn restore(&mut self, saved: ClientId) {
        assert!(self.last_id == ClientId(0), "only a new world is restored");
        self.last_id = saved;
    }

    /// Adds the client of [`next_id`](Self::next_id).
    pub fn add(&mut self, budget: Option<u32>) {
        self.last_id = self.next_id();
        self.by_id
            .insert(self.last_id, Client { peer: None, round_trip: None, budget, view: None });
    }

    pub fn remove(&mut self, id: ClientId) {
        self.set_view(id, View::Nothing);
        self.by_id.remove(&id);
    }

    /// Returns whether that is a change.
    pub fn set_view(&mut self, id: ClientId, view: View) -> bool {
        let old = self.get_mut(id).expect("a client that has not left").view.replace(view);
        if let Some(View::Following { entity, .. }) = old {
            self.followers.remove(&(entity, id));
        }
        if let View::Following { entity, .. } = view {
            self.followers.insert((entity, id));
        }
        old != Some(view)
    }

    /// Fixes the views that follow an entity at its last position, for when their clients resume.
    pub fn stop_following(&mut self, entity: EntityId, room: Room, position: [f32; 3]) {
        while let Some(&(followed, id)) = self.followers.range((entity, ClientId(0))..).next()
            && followed == entity
        {
            let radius = self.by_id[&id].view.and_then(View::radius).unwrap_or_default();
            self.set_view(id, View::Around { room, position, radius });
        }
    }

    pub fn kick(&mut self, id: ClientId, why: impl Into<String>) {
        self.kicked.entry(id).or_insert_with(|| why.into());
    }

    pub fn is_kicked(&self, id: ClientId) -> bool {
        self.kicked.contains_key(&id)
    }

    pub fn has_kicked(&self) -> bool {
        !self.kicked.is_empty()
    }

    pub fn next_kicked(&mut self) -> Option<(ClientId, String)> {
        self.kicked.pop_first()
    }
}
