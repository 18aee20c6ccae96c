//! The server's packets, applied to the replica. One that cannot be true ends the connection.

use core::mem;
use core::time::Duration;

use super::{Clock, Ending, Out, Phase, Remote, Replica, ReplicaEvent};
use crate::engine::{ConnId, Time};
use crate::feed::history::Retention;
use crate::feed::wire::{Malformed, Placement, Records, ToClient, ToServer, Version, from_micros};
use crate::feed::{EntityId, Message, Pose};

/// A pose history keeps a few poses for each such part of its span, however many a server sends.
const HISTORY_PARTS: u32 = 32;

impl From<Malformed> for Ending {
    fn from(_: Malformed) -> Ending {
        Ending::Malformed
    }
}

impl Replica {
    pub(super) fn receive(
        &mut self,
        now: Time,
        conn: ConnId,
        payload: &[u8],
        out: &mut Out<'_>,
    ) -> Result<(), Ending> {
        // A version 1 server may close a client that it has just accepted, so only what follows
        // its answer counts.
        if self.is_connected() {
            self.redial.succeed();
        }
        match (self.phase, ToClient::decode(payload)?) {
            (_, ToClient::Goodbye { reason, text }) => {
                return Err(Ending::Dismissed(reason, text.into()));
            }
            (Phase::Greeting(_), ToClient::HandshakeAnswer { version, accepted }) => {
                match Version::new(version).filter(|&it| accepted && it == self.config.version) {
                    Some(Version::One) => self.begin(conn, false, out),
                    Some(Version::Two) => self.phase = Phase::Joining(conn),
                    None if version == self.config.version as i32 => return Err(Ending::Refused),
                    None => return Err(Ending::Version(version)),
                }
            }
            (Phase::Joining(_), ToClient::Welcome { client, token, resumed, tick, scale }) => {
                self.seat = Some((client, token));
                self.redial.succeed();
                (self.tick, self.scale) = (Duration::from_micros(tick), scale);
                self.begin(conn, resumed, out);
            }
            (Phase::Playing(_), ToClient::Ping { timestamp }) => {
                out.send(conn, ToServer::Pong { timestamp });
            }
            (Phase::Playing(_), packet) => {
                self.apply(now, packet)?.into_iter().for_each(|event| out.emit(event));
            }
            _ => return Err(Ending::Malformed),
        }
        Ok(())
    }

    fn begin(&mut self, conn: ConnId, resumed: bool, out: &mut Out<'_>) {
        mem::take(&mut self.by_id).into_keys().for_each(|id| out.emit(ReplicaEvent::Destroyed(id)));
        self.entities.clear();
        self.value_bytes = 0;
        self.by_slot.clear();
        self.steps.clear();
        (self.phase, self.loaded, self.step) = (Phase::Playing(conn), false, 0);
        // The server may have restarted, with another clock.
        (self.clock, self.next_sync) = (Clock::default(), Time::ZERO);
        out.emit(ReplicaEvent::Joined { resumed });
    }

    fn apply(&mut self, now: Time, packet: ToClient<'_>) -> Result<Option<ReplicaEvent>, Ending> {
        Ok(match packet {
            ToClient::Spawn { entity, template, pose } => {
                self.spawn(entity, template, finite(pose)?)?;
                Some(ReplicaEvent::Spawned(entity))
            }
            ToClient::Enter { entity, template, slot, placement } => {
                let new = self.enter(now, entity, template, slot as usize, placement)?;
                new.then_some(ReplicaEvent::Spawned(entity))
            }
            ToClient::Destroy { entity } => {
                let index = self.by_id.remove(&entity).ok_or(Malformed)?;
                self.free_slot(index);
                self.value_bytes -= self.entities.remove(index).value_bytes;
                Some(ReplicaEvent::Destroyed(entity))
            }
            ToClient::Move { entity, pose } => self.move_one(now, entity, finite(pose)?)?,
            ToClient::Moves { time, records } => {
                self.move_many(from_micros(time), records)?;
                None
            }
            ToClient::Ownership { entity, owned } => {
                let remote = self.remote(entity)?;
                (remote.owned, remote.predicted) = (owned, None);
                if owned {
                    self.echo_after_regaining(now, entity);
                }
                Some(ReplicaEvent::Owned(entity, owned))
            }
            ToClient::Correction { entity, step, pose } => {
                let pose = self.reconcile(entity, step, finite(pose)?);
                let before = self.remote(entity)?.predicted.replace(pose);
                before.filter(|&before| before != pose).map(|_| ReplicaEvent::Corrected(entity))
            }
            ToClient::Property { entity, property, value } => {
                self.set(entity, property, Some(value))?
            }
            ToClient::Unset { entity, property } => self.set(entity, property, None)?,
            ToClient::Rpc { entity, rpc, data } => {
                let template = self.remote(entity)?.template();
                Some(ReplicaEvent::Called(entity, Message::new(Some(template), rpc, data)))
            }
            ToClient::Command { command, data } => {
                Some(ReplicaEvent::Commanded(Message::new(None, command, data)))
            }
            ToClient::Denied { entity } => Some(ReplicaEvent::Denied(entity)),
            ToClient::Loaded => {
                self.loaded = true;
                Some(ReplicaEvent::Loaded)
            }
            ToClient::Clock { stamp, time } => {
                self.clock.sample(now, from_micros(stamp), from_micros(time));
                None
            }
            _ => return Err(Ending::Malformed),
        })
    }

    fn spawn(&mut self, id: EntityId, template: u32, pose: Pose) -> Result<usize, Ending> {
        if self.entities.len() >= self.config.max_entities {
            return Err(Ending::TooLarge);
        }
        if self.by_id.contains_key(&id) {
            return Err(Ending::Malformed);
        }
        let index = self.entities.insert(Remote::new(id, template, pose));
        self.by_id.insert(id, index);
        Ok(index)
    }

    /// Returns whether the entity is new.
    fn enter(
        &mut self,
        now: Time,
        id: EntityId,
        template: u32,
        slot: usize,
        placement: Placement,
    ) -> Result<bool, Ending> {
        if slot >= self.config.max_entities {
            return Err(Ending::TooLarge);
        }
        let (pose, known) = (finite(self.scale.pose(placement))?, self.by_id.get(&id).copied());
        let index = known.map_or_else(|| self.spawn(id, template, pose), Ok)?;
        self.free_slot(index);
        self.by_slot.resize(self.by_slot.len().max(slot + 1), None);
        self.by_slot[slot] = Some(index as u32);
        let (time, retention) = (self.clock.news_time(now).unwrap_or_default(), self.retention());
        let remote = &mut self.entities[index];
        (remote.slot, remote.placement) = (Some(slot), placement);
        if remote.latest != pose {
            remote.arrive(time - self.tick, pose, retention);
        }
        Ok(known.is_none())
    }

    /// Frees an entity's slot, unless another has taken it.
    fn free_slot(&mut self, index: usize) {
        if let Some(slot) = self.entities[index].slot {
            self.by_slot[slot].take_if(|holder| *holder as usize == index);
        }
    }

    fn move_many(&mut self, time: Time, records: &[u8]) -> Result<(), Malformed> {
        let retention = self.retention();
        for record in Records::new(records) {
            let record = record?;
            let index = self.by_slot.get(record.slot as usize).copied().flatten();
            let remote = &mut self.entities[index.ok_or(Malformed)? as usize];
            remote.placement = record.apply(remote.placement);
            remote.arrive(time, finite(self.scale.pose(remote.placement))?, retention);
        }
        Ok(())
    }

    fn move_one(
        &mut self,
        now: Time,
        entity: EntityId,
        pose: Pose,
    ) -> Result<Option<ReplicaEvent>, Malformed> {
        let retention = self.retention();
        let remote = self.remote(entity)?;
        remote.arrive(now, pose, retention);
        if remote.predicted.is_none_or(|predicted| predicted == pose) {
            return Ok(None);
        }
        self.echo_pose(now, entity);
        Ok(Some(ReplicaEvent::Corrected(entity)))
    }

    fn retention(&self) -> Retention {
        let span = self.delay().saturating_add(self.tick).saturating_mul(2);
        Retention {
            tick: self.tick.into(),
            span: span.into(),
            min_spacing: (span / HISTORY_PARTS).into(),
        }
    }

    /// Sets or unsets a property.
    fn set(
        &mut self,
        id: EntityId,
        property: u8,
        value: Option<&[u8]>,
    ) -> Result<Option<ReplicaEvent>, Ending> {
        let remote = self.remote(id)?;
        let (before, changed) = (remote.value_bytes, remote.set(property, value));
        let after = remote.value_bytes;
        self.value_bytes = self.value_bytes - before + after;
        if self.value_bytes > self.config.max_property_bytes {
            return Err(Ending::TooLarge);
        }
        Ok(changed.then_some(ReplicaEvent::Changed(id, property)))
    }

    fn remote(&mut self, id: EntityId) -> Result<&mut Remote, Malformed> {
        Ok(&mut self.entities[*self.by_id.get(&id).ok_or(Malformed)?])
    }
}

fn finite(pose: Pose) -> Result<Pose, Malformed> {
    pose.is_finite().then_some(pose).ok_or(Malformed)
}

impl Remote {
    #[inline]
    fn arrive(&mut self, time: Time, pose: Pose, retention: Retention) {
        self.history.record(time, [mem::replace(&mut self.latest, pose), pose], retention);
    }
}
