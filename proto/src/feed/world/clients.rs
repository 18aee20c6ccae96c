//! What a game does about clients: their views, budgets and entities.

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
    view: Option<View>,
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

    /// Sets what a client may see. Owning an entity does not bring it into view.
    ///
    /// Moving the position of a view that nobody shares is cheap, and takes effect at the next
    /// tick. Any other change takes effect at once.
    pub fn set_view(&mut self, client: ClientId, view: View) -> Result<(), WorldError> {
        if view.radius().is_some_and(|radius| radius < 0.0 || !radius.is_finite()) {
            return Err(WorldError::OutOfBounds);
        }
        let link = self.clients.get(&client).ok_or(WorldError::Gone)?.link;
        match view {
            View::Around { position, .. } => self.check_bounds(position)?,
            View::Following { entity, .. } => {
                let index = self.index(entity)?;
                self.entities[index].followed = true;
            }
            View::Nothing | View::Room(_) => {}
        }
        if self.client_mut(client).view.replace(view) != Some(view)
            && let Some(link) = link
        {
            self.look(link, view);
        }
        Ok(())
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
        let entity = &mut self.entities[index];
        let from = mem::replace(&mut entity.owner, to);
        if from == to {
            return Ok(());
        }
        entity.steered = false;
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
        self.kicked.push_back((client, why.into()));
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
            let scene = self.links.remove(link).scene;
            self.part(link, scene);
        }
    }

    /// Forgets a client. Its entities follow their templates' rule.
    pub(in crate::feed) fn remove_client(&mut self, client: ClientId) {
        self.disconnect(client);
        while let Some(&id) = self.clients[&client].owned.first() {
            if self.entity(id).is_some_and(|entity| entity.template.outlives_owner) {
                self.transfer(id, None).expect("an owned entity exists");
            } else {
                self.destroy(id);
            }
        }
        self.clients.remove(&client);
    }

    /// Has those who follow a doomed entity look at the same place when they resume.
    pub(super) fn anchor_followers(&mut self, id: EntityId) {
        let place = self.locate(View::Following { entity: id, radius: 0.0 });
        let Some((room, Some(sphere))) = place else { return };
        for client in self.clients.values_mut() {
            if let Some(View::Following { entity, radius }) = client.view
                && entity == id
            {
                client.view = Some(View::Around { room, position: sphere.centre, radius });
            }
        }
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

    /// Points a link at another view.
    fn look(&mut self, link: usize, view: View) {
        let own = self.links[link].scene.filter(|&scene| {
            let scene = &self.scenes[scene];
            scene.links.len() == 1 && scene.sphere.is_some() && view.radius().is_some()
        });
        let Some(scene) = own.filter(|_| !self.by_view.contains_key(&view.key())) else {
            let scene = self.scene_for(view);
            return self.switch(link, scene);
        };
        self.unlist(scene);
        let old = mem::replace(&mut self.scenes[scene].view, view);
        self.by_view.insert(view.key(), scene);
        match (old, view) {
            (View::Around { room: was, .. }, View::Around { room, .. })
                if was == room && old.radius() == view.radius() =>
            {
                self.wants_tick = true;
            }
            _ => self.refocus(scene),
        }
    }

    /// Moves a link to another scene. What both hold is not destroyed, but gets its new slot.
    fn switch(&mut self, index: usize, to: Option<usize>) {
        let link = &mut self.links[index];
        let (from, known) = (mem::replace(&mut link.scene, to), mem::take(&mut link.known));
        link.owed.clear();
        link.stale.clear();
        link.mistaken.clear();
        link.loading = true;
        link.stir(&mut self.restless);
        for slot in known.iter() {
            let entity = &self.entities[self.scenes[from.expect("it knew a slot")].member(slot)];
            match to.and_then(|scene| entity.slot_in(scene)) {
                Some(slot) => link.known.insert(slot),
                None => self.post.tell(link, ToClient::Destroy { entity: entity.id }),
            }
        }
        if let Some(scene) = to.map(|scene| &mut self.scenes[scene]) {
            scene.links.push(index);
            for slot in scene.filled.iter() {
                if !self.entities[scene.member(slot)].is_hidden_from(link.client) {
                    link.owed.insert(slot);
                }
            }
        }
        self.part(index, from);
    }

    fn part(&mut self, link: usize, scene: Option<usize>) {
        let Some(scene) = scene else { return };
        let links = &mut self.scenes[scene].links;
        links.remove(links.iter().position(|&other| other == link).expect("a link of the scene"));
        if links.is_empty() {
            self.drop_scene(scene);
        }
    }
}
