//! The world that a game works on. It checks each call, and passes it down the layers.

use alloc::string::String;
use alloc::vec::Vec;
use core::mem;
use core::time::Duration;

use super::clients::Clients;
use super::index::{EntityIndex, PeerIndex};
use super::interest::Interest;
use super::replication::{Alert, Recipients, Replication};
use super::store::{OwnerLimits, Store};
use super::wire::{ToClient, Version};
use super::{
    Audience, ClientId, Command, Data, Entity, EntityId, Pose, Property, Room, Rpc, Rule,
    ServerConfig, Snapshot, Stats, Template, View, WorldError,
};
use crate::engine::{ConnId, Outbox, RestoreError, Seed, Time};

/// Once a turn has put this many entities in new views, further joiners wait for a later turn.
const POPULATED_PER_TURN: usize = 1 << 15;

/// The entities of a [`Server`](super::Server), and who may see them.
///
/// Movement goes out at the next tick, and all else at the end of the turn. A new entity stays
/// unseen until then, or until its first RPC, so it can be hidden or given a room after its spawn.
pub struct World {
    store: Store,
    interest: Interest,
    replication: Replication,
    clients: Clients,
    config: ServerConfig,
    now: Time,
    /// The snapshot that the server is to give as an event.
    saved: Option<Snapshot>,
    /// Where a game's values are encoded.
    buffer: Vec<u8>,
}

/// Entities.
impl World {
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
        self.store.get(id)
    }

    /// All entities, in a repeatable order.
    pub fn entities(&self) -> impl ExactSizeIterator<Item = &Entity> {
        self.store.entities()
    }

    /// Visits the entities of `room` that stood within `radius` of `position` at the last tick.
    pub fn near(&self, room: Room, position: [f32; 3], radius: f32, mut each: impl FnMut(&Entity)) {
        self.interest.near(room, position, radius, |index| each(&self.store[index]));
    }

    /// Creates an entity in room 0, owned by the server.
    pub fn spawn(
        &mut self,
        template: &'static Template,
        pose: Pose,
    ) -> Result<EntityId, WorldError> {
        self.store.spawn(template, pose)
    }

    /// Destroys an entity, and returns whether there was one.
    pub fn destroy(&mut self, id: EntityId) -> bool {
        let Ok(index) = self.store.find(id) else { return false };
        let entity = &self.store[index];
        self.clients.stop_following(id, entity.room(), entity.viewpoint());
        self.take_out_of_room(index);
        self.replication.remove_entity(index);
        self.store.remove(index);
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
        let index = self.store.find(id)?;
        let entity = &self.store[index];
        let (pose, is_owned) = (update(entity.pose()), entity.owner().is_some());
        self.store.check_bounds(pose.position)?;
        if self.move_entity(index, pose, false) && is_owned {
            self.correct_owner(index, true);
        }
        Ok(())
    }

    /// Takes an entity to another room, with the views that follow it.
    pub fn set_room(&mut self, id: EntityId, room: Room) -> Result<(), WorldError> {
        let index = self.store.find(id)?;
        if self.store[index].room() != room {
            self.take_out_of_room(index);
            self.store.set_room(index, room);
            self.refocus_followers(index);
        }
        Ok(())
    }

    /// Makes an entity visible from anywhere in its room, or no longer. It can still be hidden.
    pub fn set_always_visible(&mut self, id: EntityId, always: bool) -> Result<(), WorldError> {
        let index = self.store.find(id)?;
        let is_change = self.store[index].is_always_visible() != always;
        self.store.set_always_visible(index, always);
        if is_change && !self.store[index].is_fresh() {
            self.interest.visibility_changed(index, &self.store[index]);
            self.apply_interest();
        }
        Ok(())
    }

    /// Gives an entity to a client, or with none to the server.
    pub fn transfer(&mut self, id: EntityId, to: Option<ClientId>) -> Result<(), WorldError> {
        let index = self.store.find(id)?;
        to.map(|to| self.clients.get(to)).transpose()?;
        let from = self.store[index].owner();
        if from != to {
            self.store.set_owner(index, to);
            for peer in [from, to].into_iter().filter_map(|client| self.clients.peer(client?)) {
                self.replication.send_ownership(peer, index, &self.store, &self.interest);
            }
        }
        Ok(())
    }
}

/// Properties, RPCs and commands.
impl World {
    /// Sets a property. Version 2 clients are sent its last value of the turn, if that is new.
    pub fn set<T: Data + ?Sized>(
        &mut self,
        id: EntityId,
        property: Property<T>,
        value: &T,
    ) -> Result<(), WorldError> {
        self.with_data(id, &property.rule(), value, |world, index, rule, data| {
            world.store.set_property(index, rule, data);
        })
    }

    /// Calls an RPC, for its declared audience.
    pub fn call<T: Data + ?Sized>(
        &mut self,
        id: EntityId,
        rpc: Rpc<T>,
        args: &T,
    ) -> Result<(), WorldError> {
        self.with_data(id, &rpc.rule(), args, |world, index, rule, data| {
            world.relay(index, rule, None, data);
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
        self.with_data(id, &rpc.rule(), args, |world, index, rule, data| {
            world.send_rpc(index, rule.id, data, Recipients::Only(world.clients.peer(client)));
        })
    }

    /// Sends a command to those of `clients` that are connected and speak version 2.
    pub fn send<T: Data + ?Sized>(
        &mut self,
        clients: impl IntoIterator<Item = ClientId>,
        command: Command<T>,
        value: &T,
    ) -> Result<(), WorldError> {
        let peers = clients.into_iter().filter_map(|client| self.clients.peer(client));
        self.replication.send(peers, command_packet(command, value, &mut self.buffer)?);
        Ok(())
    }

    /// Sends a command to every client that is connected and speaks version 2.
    pub fn broadcast<T: Data + ?Sized>(
        &mut self,
        command: Command<T>,
        value: &T,
    ) -> Result<(), WorldError> {
        let packet = command_packet(command, value, &mut self.buffer)?;
        self.replication.send(self.clients.peers(), packet);
        Ok(())
    }
}

/// Clients, and what they see.
impl World {
    /// All clients, oldest first, those who may yet resume included.
    pub fn clients(&self) -> impl ExactSizeIterator<Item = ClientId> {
        self.clients.ids()
    }

    /// How many of them are connected.
    pub fn connected(&self) -> usize {
        self.replication.peer_count()
    }

    /// Whether a client is connected.
    pub fn is_connected(&self, client: ClientId) -> bool {
        self.clients.peer(client).is_some()
    }

    /// A connected client's round-trip time, once it has answered a ping.
    pub fn round_trip(&self, client: ClientId) -> Option<Duration> {
        self.clients.get(client).ok()?.round_trip
    }

    /// The entities that a client owns, by id.
    pub fn owned_by(&self, client: ClientId) -> impl Iterator<Item = EntityId> {
        self.store.owned_by(client)
    }

    /// Whether a client has been sent an entity, and not yet its Destroy.
    pub fn sees(&self, client: ClientId, entity: EntityId) -> bool {
        self.find_seen(client, entity).is_some()
    }

    /// Sets what a client may see. Owning an entity does not bring it into view.
    ///
    /// Moving the position of a view that nobody shares is cheap, and takes effect at the next
    /// tick. After any other change, what is out of view goes at once, and the rest streams in.
    pub fn set_view(&mut self, client: ClientId, view: View) -> Result<(), WorldError> {
        if view.radius().is_some_and(|radius| radius < 0.0 || !radius.is_finite()) {
            return Err(WorldError::OutOfBounds);
        }
        let peer = self.clients.get(client)?.peer;
        match view {
            View::Around { position, .. } => self.store.check_bounds(position)?,
            View::Following { entity, .. } => _ = self.store.find(entity)?,
            View::Nothing | View::Room(_) => {}
        }
        if self.clients.set_view(client, view)
            && let Some(peer) = peer
        {
            self.subscribe(peer, view);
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
        let (index, peer) = (self.store.find(id)?, self.clients.get(client)?.peer);
        let lists = self.replication.hidden_mut();
        if lists.set(index, client, hidden) {
            lists.prune(index, self.clients.ids().len(), |it| self.clients.get(it).is_ok());
            if let Some(peer) = peer {
                self.replication.set_hidden(peer, index, hidden, &self.store, &self.interest);
            }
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
        let client = self.clients.get_mut(client)?;
        if mem::replace(&mut client.budget, bytes_per_second) != bytes_per_second
            && let Some(peer) = client.peer
        {
            self.replication.set_budget(peer, bytes_per_second);
        }
        Ok(())
    }

    /// Puts a client out at the end of the turn, with no grace period, and tells it why. Its
    /// requests until then are dropped. A crowd is put out over several turns.
    pub fn kick(&mut self, client: ClientId, why: impl Into<String>) {
        self.clients.kick(client, why);
    }
}

/// Saving.
impl World {
    /// The entities as they would be if every client left: clients do not outlive the process.
    ///
    /// So that a crash makes no id be given twice, the snapshot sets aside `ids_ahead` ids, which a
    /// restored world skips. From its first save or restore on, a world gives only ids that a
    /// [stored](Self::stored) snapshot has set aside. At a clean stop, none need be.
    pub fn save(&mut self, ids_ahead: u32) -> Snapshot {
        self.saved = None;
        self.store.save(ids_ahead, self.clients.id_to_save())
    }

    /// Makes a snapshot as [`save`](Self::save) does, and gives it to the application at the end of
    /// the turn, in [`Saved`](super::ServerEvent::Saved). A later snapshot of that turn replaces it.
    pub fn start_saving(&mut self, ids_ahead: u32) {
        self.saved = Some(self.save(ids_ahead));
    }

    /// Says that the latest snapshot is safely stored, so that its ids may be given.
    pub fn stored(&mut self, snapshot: &Snapshot) {
        self.store.stored(snapshot);
    }

    /// Fills a new world from a snapshot's bytes. [`save`](Self::save) it before the first spawn.
    ///
    /// # Errors
    ///
    /// If the bytes are damaged or of a later format, or hold what `templates` or the limits do not
    /// allow. Drop the server, and leave the bytes alone.
    ///
    /// # Panics
    ///
    /// If the world has already had an entity or a client.
    pub fn restore(
        &mut self,
        bytes: &[u8],
        templates: &[&'static Template],
    ) -> Result<(), RestoreError> {
        let (first_id, last_client) = self.store.restore(bytes, templates)?;
        self.config.first_id = first_id;
        self.clients.restore(last_client);
        Ok(())
    }
}

// What the server does to a world.
impl World {
    pub(super) fn new(config: ServerConfig, seed: &Seed) -> World {
        World {
            store: Store::new(&config),
            interest: Interest::new(&config, seed),
            replication: Replication::new(&config),
            clients: Clients::default(),
            config,
            now: Time::ZERO,
            saved: None,
            buffer: Vec::new(),
        }
    }

    pub(super) fn set_now(&mut self, now: Time) {
        self.now = self.now.max(now);
    }

    /// Adds its gauges to the server's counters.
    pub(super) fn stats(&self, counters: Stats) -> Stats {
        Stats {
            clients: self.connected(),
            away: self.clients().len() - self.connected(),
            entities: self.entities().len(),
            views: self.interest.group_count(),
            bytes_sent: self.replication.bytes_sent(),
            ..counters
        }
    }

    /// Whether there is time to fill a joiner's view. The count starts again at
    /// [`allow_joiners`](Self::allow_joiners).
    pub(super) fn has_time_for_joiner(&self) -> bool {
        self.interest.populated < POPULATED_PER_TURN
    }

    pub(super) fn allow_joiners(&mut self) {
        self.interest.populated = 0;
    }

    pub(super) fn next_client(&self) -> ClientId {
        self.clients.next_id()
    }

    pub(super) fn add_client(&mut self) {
        self.clients.add(self.config.budget);
    }

    /// Gives a client the usual view, unless it has one.
    pub(super) fn set_default_view(&mut self, client: ClientId) {
        let has_none = self.clients.get(client).is_ok_and(|client| client.view().is_none());
        if has_none && self.set_view(client, self.config.view).is_err() {
            log::warn!("client {client} sees nothing, as the configured view is unsound");
        }
    }

    pub(super) fn connect(&mut self, id: ClientId, conn: ConnId, version: Version) {
        let Ok(client) = self.clients.get_mut(id) else { return };
        let peer = *client.peer.insert(self.replication.add_peer(id, conn, version));
        self.replication.set_budget(peer, client.budget);
        let view = client.view().unwrap_or(View::Nothing);
        self.subscribe(peer, view);
    }

    pub(super) fn disconnect(&mut self, id: ClientId) {
        let Ok(client) = self.clients.get_mut(id) else { return };
        client.round_trip = None;
        if let Some(peer) = client.peer.take() {
            self.replication
                .group_of(peer)
                .into_iter()
                .for_each(|it| self.interest.unsubscribe(it));
            self.replication.remove_peer(peer);
        }
    }

    /// Forgets a client that is not connected. Its entities follow their templates' rule.
    pub(super) fn remove_client(&mut self, client: ClientId) {
        let first_owned = |world: &World| world.owned_by(client).next();
        while let Some(id) = first_owned(self) {
            if self.entity(id).is_some_and(|entity| entity.template().outlives_owner) {
                self.transfer(id, None).expect("an owned entity exists");
            } else {
                self.destroy(id);
            }
        }
        self.clients.remove(client);
    }

    pub(super) fn set_round_trip(&mut self, client: ClientId, time: Duration) {
        self.clients.get_mut(client).into_iter().for_each(|it| it.round_trip = Some(time));
    }

    pub(super) fn set_last_step(&mut self, client: ClientId, step: u64) {
        self.clients
            .peer(client)
            .into_iter()
            .for_each(|it| self.replication.set_last_step(it, step));
    }

    pub(super) fn drained(&mut self, client: ClientId) {
        self.clients.peer(client).into_iter().for_each(|peer| self.replication.drained(peer));
    }

    pub(super) fn is_kicked(&self, client: ClientId) -> bool {
        self.clients.is_kicked(client)
    }

    /// An entity that a client [sees](Self::sees).
    pub(super) fn find_seen(
        &self,
        client: ClientId,
        id: EntityId,
    ) -> Option<(EntityIndex, &Entity)> {
        let (peer, index) = (self.clients.peer(client)?, self.store.find(id).ok()?);
        self.replication.knows(peer, index, &self.interest).then(|| (index, &self.store[index]))
    }

    pub(super) fn is_in_bounds(&self, pose: Pose) -> bool {
        self.store.check_bounds(pose.position).is_ok()
    }

    pub(super) fn owner_limits(&mut self, index: EntityIndex) -> &mut OwnerLimits {
        self.store.owner_limits(index)
    }

    /// Ends an owner's move at `pose`, and corrects it unless that is what it `wanted`.
    pub(super) fn end_step(&mut self, index: EntityIndex, wanted: Pose, pose: Pose) {
        let has_moved = self.move_entity(index, pose, pose == wanted);
        if pose != wanted {
            self.store.overrule(index);
            self.correct_owner(index, has_moved);
        }
    }

    /// Sends a call to its audience.
    pub(super) fn relay(
        &mut self,
        index: EntityIndex,
        rule: &Rule,
        caller: Option<ClientId>,
        data: &[u8],
    ) {
        let owner = self.store[index].owner();
        let to = match rule.audience {
            Audience::Server => return,
            Audience::Owner => Recipients::Only(owner.and_then(|owner| self.clients.peer(owner))),
            Audience::Others => Recipients::AllBut(caller.or(owner)),
            Audience::All => Recipients::AllBut(None),
        };
        self.send_rpc(index, rule.id, data, to);
    }

    pub(super) fn deny_claim(&mut self, client: ClientId, entity: EntityId) {
        self.replication.send(self.clients.peer(client), ToClient::Denied { entity });
    }

    pub(super) fn needs_tick(&self) -> bool {
        !self.store.moved().is_empty()
            || self.interest.needs_tick()
            || self.replication.needs_tick()
    }

    /// Publishes the present state as that of the tick at `time`, and sends it to every group.
    /// Returns the last connection that was given something.
    pub(super) fn tick<E>(&mut self, time: Time, out: &mut Outbox<'_, E>) -> Option<ConnId> {
        self.send_changes(out);
        let World { store, interest, replication, now, .. } = self;
        replication.begin_tick(time, |group| interest.wake(group));
        interest.begin_tick(store.moved());
        store.publish(time, |index, entity, from| {
            replication.record_move(index, from, entity.published());
            interest.move_entity(index, entity, from);
        });
        interest.finish_tick(store, |interest, group| {
            replication.apply(interest.drain_changes(), store);
            replication.send_tick(*now, group, store, interest, out);
        });
        replication.take_last_recipient()
    }

    /// Whether the end of this turn has anything to do.
    pub(super) fn has_work(&self) -> bool {
        self.store.has_changes()
            || self.replication.has_work()
            || self.clients.has_kicked()
            || self.saved.is_some()
    }

    /// Sends what has changed in this turn, and a turn's worth of what clients still lack.
    pub(super) fn end_turn<E>(&mut self, out: &mut Outbox<'_, E>) {
        self.send_changes(out);
        self.replication.catch_up(self.now, &self.store, &self.interest, out);
        self.flush(out);
    }

    /// Hands what is queued to the engine.
    pub(super) fn flush<E>(&mut self, out: &mut Outbox<'_, E>) {
        self.replication.flush(self.now, out);
    }

    pub(super) fn next_alert(&mut self) -> Option<(ConnId, Alert)> {
        self.replication.next_alert()
    }

    pub(super) fn next_kicked(&mut self) -> Option<(ClientId, String)> {
        self.clients.next_kicked()
    }

    pub(super) fn take_saved(&mut self) -> Option<Snapshot> {
        self.saved.take()
    }

    /// Returns whether the pose is new.
    #[inline]
    fn move_entity(&mut self, index: EntityIndex, pose: Pose, steered: bool) -> bool {
        let has_moved = self.store.set_pose(index, pose, steered);
        if has_moved && self.store[index].is_fresh() {
            self.refocus_followers(index);
        }
        has_moved
    }

    #[cold]
    fn refocus_followers(&mut self, index: EntityIndex) {
        self.interest.refocus_followers(self.store[index].id(), &self.store);
        self.apply_interest();
    }

    fn correct_owner(&mut self, index: EntityIndex, has_moved: bool) {
        let entity = &self.store[index];
        // An owner that cannot steer it predicts nothing, unless it has tried to all the same.
        let owner = entity.owner().filter(|_| entity.template().steering.is_some() || !has_moved);
        if let Some(peer) = owner.and_then(|owner| self.clients.peer(owner)) {
            self.replication.correct(peer, index, has_moved, &self.interest);
        }
    }

    fn take_out_of_room(&mut self, index: EntityIndex) {
        if !self.store[index].is_fresh() {
            self.interest.remove(index, &self.store[index]);
            self.apply_interest();
        }
    }

    fn subscribe(&mut self, peer: PeerIndex, view: View) {
        let from = self.replication.group_of(peer);
        let to = self.interest.subscribe(view, from, &self.store);
        self.apply_interest();
        if to != from || to.is_none() {
            self.replication.set_group(peer, to, &self.store, &self.interest);
            from.into_iter().for_each(|group| self.interest.unsubscribe(group));
        }
    }

    /// Brings the fresh entities into their rooms, and sends the properties that have changed.
    fn send_changes<E>(&mut self, out: &mut Outbox<'_, E>) {
        while let Some(index) = self.store.next_fresh() {
            self.reveal(index);
        }
        while let Some(index) = self.store.next_changed() {
            self.send_properties(index);
            self.replication.flush_if_long(self.now, out);
        }
    }

    fn reveal(&mut self, index: EntityIndex) {
        if self.store.reveal(index) {
            self.replication.add_entity(index);
            self.interest.insert(index, &self.store[index]);
            self.apply_interest();
        }
    }

    fn send_properties(&mut self, index: EntityIndex) {
        self.store.take_changes(index, |entity, rule, value| {
            self.replication.send_property(entity, rule, value, self.interest.memberships(index));
        });
    }

    /// A client gets the entity, and its properties as they are now, before the call.
    fn send_rpc(&mut self, index: EntityIndex, rpc: u8, data: &[u8], to: Recipients) {
        self.send_properties(index);
        self.reveal(index);
        let packet = ToClient::Rpc { entity: self.store[index].id(), rpc, data };
        self.replication.send_rpc(index, packet, to, &self.store, &self.interest);
    }

    /// Must follow each change to the interest layer.
    fn apply_interest(&mut self) {
        self.replication.apply(self.interest.drain_changes(), &self.store);
    }

    /// Checks that an entity declares `wanted` and that `value` fits, then acts on its bytes.
    fn with_data<T: Data + ?Sized>(
        &mut self,
        id: EntityId,
        wanted: &Rule,
        value: &T,
        act: impl FnOnce(&mut World, EntityIndex, &'static Rule, &[u8]),
    ) -> Result<(), WorldError> {
        let index = self.store.find(id)?;
        let rule = self.store[index].template().declared(wanted).ok_or(WorldError::Undeclared)?;
        let mut data = mem::take(&mut self.buffer);
        let done = rule.write(value, &mut data).then(|| act(self, index, rule, &data));
        self.buffer = data;
        done.ok_or(WorldError::TooLong)
    }
}

fn command_packet<'a, T: Data + ?Sized>(
    command: Command<T>,
    value: &T,
    data: &'a mut Vec<u8>,
) -> Result<ToClient<'a>, WorldError> {
    let fits = command.rule().write(value, data);
    fits.then_some(ToClient::Command { command: command.id(), data }).ok_or(WorldError::TooLong)
}
