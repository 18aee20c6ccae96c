//! What a game does about clients: their budgets, their entities, and what is hidden from them.

use alloc::collections::BTreeSet;
use alloc::string::String;
use core::mem;
use core::time::Duration;

use super::link::{Budget, Link};
use super::{View, World, WorldError};
use crate::engine::ConnId;
use crate::feed::wire::{ToClient, Version};
use crate::feed::{Audience, ClientId, EntityId};

/// What outlasts a connection.
pub struct Client {
    pub link: Option<usize>,
    pub owned: BTreeSet<EntityId>,
    /// None until the game or the default has given it one.
    pub view: Option<View>,
    budget: Option<u32>,
}

impl World {
    /// All clients, oldest first, those who may yet resume included.
    pub fn clients(&self) -> impl ExactSizeIterator<Item = ClientId> {
        self.clients.keys().copied()
    }

    /// How many of them are connected.
    pub fn connected(&self) -> usize {
        self.links.len()
    }

    /// Whether a client is connected.
    pub fn is_connected(&self, client: ClientId) -> bool {
        self.link(client).is_some()
    }

    /// A connected client's round-trip time, once it has answered a ping.
    pub fn round_trip(&self, client: ClientId) -> Option<Duration> {
        self.links[self.link(client)?].round_trip
    }

    /// The entities that a client owns, by id.
    pub fn owned_by(&self, client: ClientId) -> impl Iterator<Item = EntityId> {
        self.clients.get(&client).into_iter().flat_map(|client| client.owned.iter().copied())
    }

    /// Whether a client has been sent an entity, and not yet its Destroy.
    pub fn sees(&self, client: ClientId, entity: EntityId) -> bool {
        let known = |link| self.known_slot(link, self.index(entity).ok()?);
        self.link(client).and_then(known).is_some()
    }

    /// Hides an entity from a client whatever its view, or stops hiding it.
    pub fn set_hidden(
        &mut self,
        id: EntityId,
        client: ClientId,
        hidden: bool,
    ) -> Result<(), WorldError> {
        let (index, link) = (self.index(id)?, self.clients.get(&client).ok_or(WorldError::Gone)?);
        let entity = &mut self.entities[index];
        if entity.is_hidden_from(client) == hidden {
            return Ok(());
        }
        let list = &mut entity.details().hidden_from;
        match list.binary_search(&client) {
            Ok(at) => _ = list.remove(at),
            Err(at) => list.insert(at, client),
        }
        // Leavers are swept out seldom, so that hiding from a whole crowd stays cheap.
        if list.len() > 2 * self.clients.len() {
            list.retain(|other| self.clients.contains_key(other));
        }
        let Some(link) = link.link.map(|link| &mut self.links[link]) else { return Ok(()) };
        let Some(slot) = link.scene.and_then(|scene| entity.slot_in(scene)) else { return Ok(()) };
        if hidden {
            if link.forget(slot) {
                self.post.tell(link, ToClient::Destroy { entity: id });
            }
        } else {
            link.owed.insert(slot);
            link.stir(&mut self.restless);
        }
        Ok(())
    }

    /// Limits the bytes a second that a client is sent, or lifts the limit.
    ///
    /// RPCs, properties and Destroys always go out, and count until it is a second overdrawn. What
    /// is left is spent on the entities that are nearest to the view's centre, or to the client's
    /// oldest entity, and that have waited longest.
    pub fn set_budget(
        &mut self,
        client: ClientId,
        bytes_per_second: Option<u32>,
    ) -> Result<(), WorldError> {
        let client = self.clients.get_mut(&client).ok_or(WorldError::Gone)?;
        if mem::replace(&mut client.budget, bytes_per_second) != bytes_per_second
            && let Some(link) = client.link.map(|link| &mut self.links[link])
        {
            link.budget = bytes_per_second.map(|bytes| Budget::new(bytes, self.config.tick));
            link.stir(&mut self.restless);
        }
        Ok(())
    }

    /// Gives an entity to a client, or with none to the server.
    pub fn transfer(&mut self, id: EntityId, to: Option<ClientId>) -> Result<(), WorldError> {
        let index = self.index(id)?;
        if to.is_some_and(|to| !self.clients.contains_key(&to)) {
            return Err(WorldError::Gone);
        }
        self.preserve(index);
        let entity = &mut self.entities[index];
        let from = mem::replace(&mut entity.owner, to);
        if from == to {
            return Ok(());
        }
        (entity.steered, entity.was_steered) = (false, false);
        if let Some(from) = from {
            self.client_mut(from).owned.remove(&id);
            self.tell_ownership(from, index);
        }
        if let Some(to) = to {
            self.client_mut(to).owned.insert(id);
            self.tell_ownership(to, index);
        }
        Ok(())
    }

    /// Puts a client out at the end of the turn, with no grace period, and tells it why. Its
    /// requests until then are dropped.
    pub fn kick(&mut self, client: ClientId, why: impl Into<String>) {
        self.kicked.entry(client).or_insert_with(|| why.into());
    }

    /// The id that the next client will have.
    pub(in crate::feed) fn next_client(&self) -> ClientId {
        ClientId(self.clients_admitted + 1)
    }

    pub(in crate::feed) fn add_client(&mut self) {
        let budget = self.config.budget;
        let client = Client { link: None, owned: BTreeSet::new(), view: None, budget };
        self.clients.insert(self.next_client(), client);
        self.clients_admitted += 1;
    }

    /// Gives a client the usual view, unless it has one.
    pub(in crate::feed) fn default_view(&mut self, client: ClientId) {
        if self.clients[&client].view.is_none() && self.set_view(client, self.config.view).is_err()
        {
            log::warn!("client {client} sees nothing, as the configured view is unsound");
        }
    }

    pub(in crate::feed) fn connect(&mut self, id: ClientId, conn: ConnId, version: Version) {
        let index = self.links.insert(Link::new(self.links.vacant_key(), id, conn, version));
        let client = self.client_mut(id);
        client.link = Some(index);
        let (view, budget) = (client.view.unwrap_or(View::Nothing), client.budget);
        self.links[index].budget = budget.map(|bytes| Budget::new(bytes, self.config.tick));
        self.look(index, view);
    }

    pub(in crate::feed) fn disconnect(&mut self, client: ClientId) {
        if let Some(link) = self.client_mut(client).link.take() {
            self.part(link);
            self.links.remove(link);
        }
    }

    /// Forgets a client. Its entities follow their templates' rule.
    pub(in crate::feed) fn remove_client(&mut self, client: ClientId) {
        self.disconnect(client);
        self.note_view(client, View::Nothing);
        while let Some(&id) = self.clients[&client].owned.first() {
            if self.entity(id).is_some_and(|entity| entity.template.outlives_owner) {
                self.transfer(id, None).expect("an owned entity exists");
            } else {
                self.destroy(id);
            }
        }
        self.clients.remove(&client);
    }

    pub(super) fn client_mut(&mut self, client: ClientId) -> &mut Client {
        self.clients.get_mut(&client).expect("a client that has not left")
    }

    pub(super) fn link(&self, client: ClientId) -> Option<usize> {
        self.clients.get(&client)?.link
    }

    pub(super) fn known_slot(&self, link: usize, entity: usize) -> Option<usize> {
        let link = &self.links[link];
        self.entities[entity].slot_in(link.scene?).filter(|&slot| link.known.contains(slot))
    }

    fn tell_ownership(&mut self, client: ClientId, index: usize) {
        let known = |link| self.known_slot(link, index).map(|slot| (link, slot));
        let Some((link, slot)) = self.link(client).and_then(known) else { return };
        let (link, entity) = (&mut self.links[link], &self.entities[index]);
        let owned = entity.owner == Some(client);
        let private = entity.values().iter().filter(|it| it.rule.audience == Audience::Owner);
        let has_properties = link.version >= Version::Two;
        for value in private.filter(|_| has_properties) {
            let (entity, property) = (entity.id, value.rule.id);
            let packet = match owned {
                true => ToClient::Property { entity, property, value: &value.bytes },
                false => ToClient::Unset { entity, property },
            };
            self.post.tell(link, packet);
        }
        entity.tell_ownership(link, &mut self.post);
        // In version 1 it may have made a Move that will now be dropped.
        if !owned && link.version == Version::One && entity.template.steering.is_some() {
            link.stale.insert(slot);
            link.stir(&mut self.restless);
        }
    }
}
