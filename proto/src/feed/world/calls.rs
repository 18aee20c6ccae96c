//! Properties, RPCs and commands on their way to clients.

use alloc::borrow::ToOwned;
use core::mem;

use super::effort::{ENTITY, STEP};
use super::entity::Value;
use super::post::Parcel;
use super::{HIGH_WATER, World, WorldError};
use crate::feed::wire::{ToClient, Version};
use crate::feed::{Audience, ClientId, Command, Data, EntityId, Property, Rpc, Rule};

/// Which of an entity's viewers are told.
#[derive(Clone, Copy)]
enum Told {
    Only(Option<ClientId>),
    AllBut(Option<ClientId>),
}

impl World {
    /// Sets a property. Version 2 clients are sent its last value of the turn, if that is new.
    pub fn set<T: Data + ?Sized>(
        &mut self,
        id: EntityId,
        property: Property<T>,
        value: &T,
    ) -> Result<(), WorldError> {
        self.with_data(id, property.rule(), value, Self::store)
    }

    /// Calls an RPC, for its declared audience.
    pub fn call<T: Data + ?Sized>(
        &mut self,
        id: EntityId,
        rpc: Rpc<T>,
        args: &T,
    ) -> Result<(), WorldError> {
        self.with_data(id, rpc.rule(), args, |world, _, rule, data| {
            world.relay(id, rule, None, data);
        })
    }

    /// Calls an RPC for one client, whatever its audience, if that client sees the entity.
    pub fn call_on<T: Data + ?Sized>(
        &mut self,
        client: ClientId,
        id: EntityId,
        rpc: Rpc<T>,
        args: &T,
    ) -> Result<(), WorldError> {
        self.with_data(id, rpc.rule(), args, |world, index, rule, data| {
            world.tell_viewers(index, Told::Only(Some(client)), rule.id, data);
        })
    }

    /// Sends a command to those of `clients` that are connected and speak version 2.
    pub fn send<T: Data + ?Sized>(
        &mut self,
        clients: impl IntoIterator<Item = ClientId>,
        command: Command<T>,
        value: &T,
    ) -> Result<(), WorldError> {
        let parcel = self.wrap_command(command, value)?;
        for link in clients.into_iter().filter_map(|client| self.clients.get(&client)?.link) {
            if self.links[link].version >= Version::Two {
                self.post.send(&mut self.links[link], parcel);
            }
        }
        Ok(())
    }

    /// Sends a command to every client that is connected and speaks version 2.
    pub fn broadcast<T: Data + ?Sized>(
        &mut self,
        command: Command<T>,
        value: &T,
    ) -> Result<(), WorldError> {
        let parcel = self.wrap_command(command, value)?;
        for (_, link) in self.links.iter_mut().filter(|(_, link)| link.version >= Version::Two) {
            self.post.send(link, parcel);
        }
        Ok(())
    }

    /// Tells a call's audience.
    pub(in crate::feed) fn relay(
        &mut self,
        id: EntityId,
        rule: &Rule,
        caller: Option<ClientId>,
        data: &[u8],
    ) {
        let Ok(index) = self.index(id) else { return };
        let owner = self.entities[index].owner;
        let told = match rule.audience {
            Audience::Server => return,
            Audience::Owner => Told::Only(owner),
            Audience::Others => Told::AllBut(caller.or(owner)),
            Audience::All => Told::AllBut(None),
        };
        self.tell_viewers(index, told, rule.id, data);
    }

    pub(super) fn store(&mut self, index: usize, rule: &'static Rule, data: &[u8]) {
        self.preserve(index);
        self.post.effort.spend(3 * ENTITY);
        let values = &mut self.entities[index].details().values;
        match values.iter_mut().find(|value| value.rule.id == rule.id) {
            Some(value) if value.bytes == data => return,
            Some(value) => {
                data.clone_into(&mut value.bytes);
                value.changed = true;
            }
            None => values.push(Value { rule, bytes: data.to_vec(), changed: true }),
        }
        self.changed.push(index);
    }

    /// Sends an entity's changed properties. A client that lags gets all of them when it drains.
    pub(super) fn send_changes(&mut self, index: usize) {
        self.post.effort.spend(2 * ENTITY);
        let Some(entity) = self.entities.get_mut(index) else { return };
        for at in 0..entity.values().len() {
            if !mem::take(&mut entity.details().values[at].changed) {
                continue;
            }
            let (value, mut parcel) = (&entity.values()[at], None);
            let packet = ToClient::Property {
                entity: entity.id,
                property: value.rule.id,
                value: &value.bytes,
            };
            for watcher in &entity.watchers {
                let links = &self.scenes[watcher.scene as usize].links;
                self.post.effort.spend(ENTITY + links.len() * STEP);
                for &link in links {
                    let (link, slot) = (&mut self.links[link], watcher.slot as usize);
                    let wanted = link.version >= Version::Two && entity.shows(value, link.client);
                    if !(wanted && link.known.contains(slot)) {
                        continue;
                    }
                    if link.load() >= self.config.max_backlog / 2 {
                        link.owed.insert(slot);
                        link.stir(&mut self.restless);
                    } else {
                        let parcel = *parcel.get_or_insert_with(|| self.post.wrap(packet));
                        self.post.send(link, parcel);
                    }
                }
            }
        }
    }

    fn tell_viewers(&mut self, index: usize, told: Told, rpc: u8, data: &[u8]) {
        self.send_changes(index);
        self.announce(index);
        let parcel = self.post.wrap(ToClient::Rpc { entity: self.entities[index].id, rpc, data });
        let tell = |world: &mut World, link: usize, slot: usize| {
            // Only to a joiner that is still busy is an entity hidden until its turn comes.
            let it = &world.links[link];
            let busy = it.loading && it.load() >= HIGH_WATER;
            if it.owed.contains(slot) && !it.known.contains(slot) && !busy {
                world.introduce(link, slot, false);
            }
            if world.links[link].known.contains(slot) {
                world.post.send(&mut world.links[link], parcel);
            }
        };
        match told {
            Told::Only(client) => {
                if let Some(link) = client.and_then(|client| self.link(client))
                    && let Some(scene) = self.links[link].scene
                    && let Some(slot) = self.entities[index].slot_in(scene)
                {
                    tell(self, link, slot);
                }
            }
            Told::AllBut(left_out) => {
                for at in 0..self.entities[index].watchers.len() {
                    let watcher = self.entities[index].watchers[at];
                    self.post.effort.spend(ENTITY);
                    for at in 0..self.scenes[watcher.scene as usize].links.len() {
                        let link = self.scenes[watcher.scene as usize].links[at];
                        if Some(self.links[link].client) != left_out {
                            tell(self, link, watcher.slot as usize);
                        }
                    }
                }
            }
        }
    }

    /// Checks that an entity declares `wanted` and that `value` fits, then acts on its bytes.
    fn with_data<T: Data + ?Sized>(
        &mut self,
        id: EntityId,
        wanted: Rule,
        value: &T,
        act: impl FnOnce(&mut World, usize, &'static Rule, &[u8]),
    ) -> Result<(), WorldError> {
        let index = self.index(id)?;
        let rule = self.entities[index].template.declared(&wanted).ok_or(WorldError::Undeclared)?;
        let mut data = mem::take(&mut self.scratch.data);
        let done = rule.write(value, &mut data).then(|| act(self, index, rule, &data));
        self.scratch.data = data;
        done.ok_or(WorldError::TooLong)
    }

    fn wrap_command<T: Data + ?Sized>(
        &mut self,
        command: Command<T>,
        value: &T,
    ) -> Result<Parcel, WorldError> {
        if !command.rule().write(value, &mut self.scratch.data) {
            return Err(WorldError::TooLong);
        }
        Ok(self.post.wrap(ToClient::Command { command: command.id(), data: &self.scratch.data }))
    }
}
