//! What a client asks of the server, and its prediction of the answer.

use super::{Remote, Replica, ReplicaError};
use crate::engine::Time;
use crate::feed::wire::{ToServer, Version, micros};
use crate::feed::{Caller, Command, Data, EntityId, Pose, Rpc};

/// Steps that are remembered: at the usual rate's limit, half a minute of them.
const REMEMBERED_STEPS: usize = 4096;
/// How often a pose is [echoed](Replica::echo_pose) after a step. A server that moves the entity
/// for longer means to, and must not be held back.
const ECHOES: u8 = 20;

pub struct SentStep {
    entity: EntityId,
    step: u64,
    by: [f32; 3],
    rotation: u8,
}

impl Replica {
    /// Moves an owned entity by a displacement, at once here, and on the server if that agrees.
    pub fn steer(&mut self, id: EntityId, by: [f32; 3], rotation: u8) -> Result<(), ReplicaError> {
        let two = self.config.version >= Version::Two;
        let entity = self.playing_with(id)?;
        let from = if two { entity.predicted } else { entity.owned.then(|| entity.pose()) };
        let pose = Pose { rotation, ..from.ok_or(ReplicaError::Forbidden)?.moved(by) };
        if !pose.is_finite() {
            return Err(ReplicaError::NotFinite);
        }
        (entity.predicted, entity.echoes) = (Some(pose), (ECHOES, Time::ZERO));
        self.step += 1;
        if self.steps.len() == REMEMBERED_STEPS {
            self.steps.pop_front();
        }
        self.steps.push_back(SentStep { entity: id, step: self.step, by, rotation });
        if two {
            self.requests.push(ToServer::Steer { entity: id, step: self.step, by, rotation });
        } else {
            self.requests.push(ToServer::Move { entity: id, pose });
        }
        Ok(())
    }

    /// Calls an RPC.
    pub fn call<T: Data + ?Sized>(
        &mut self,
        id: EntityId,
        rpc: Rpc<T>,
        args: &T,
    ) -> Result<(), ReplicaError> {
        let entity = self.playing_with(id)?;
        if !rpc.rule().belongs_to(entity.template()) {
            return Err(ReplicaError::Undeclared);
        }
        match (rpc.rule().caller, entity.owned) {
            (Caller::Server, _) | (Caller::Owner, false) => return Err(ReplicaError::Forbidden),
            _ if !rpc.rule().write(args, &mut self.data) => return Err(ReplicaError::TooLong),
            _ => self.requests.push(ToServer::Rpc { entity: id, rpc: rpc.id(), data: &self.data }),
        };
        Ok(())
    }

    /// Has the next RPC or command judged by what a frame at `now` shows: see
    /// [`Call::seen`](crate::feed::Call::seen). Without this, the server guesses.
    pub fn aim(&mut self, now: Time) {
        if let Some(time) = self.view_time(now).filter(|_| self.speaks_two().is_ok()) {
            self.requests.push(ToServer::Seen { time: micros(time) });
        }
    }

    /// Sends one of the game's commands. The server closes a client that sends an undeclared one.
    pub fn send<T: Data + ?Sized>(
        &mut self,
        command: Command<T>,
        value: &T,
    ) -> Result<(), ReplicaError> {
        self.speaks_two()?;
        if !command.rule().write(value, &mut self.data) {
            return Err(ReplicaError::TooLong);
        }
        self.requests.push(ToServer::Command { command: command.id(), data: &self.data });
        Ok(())
    }

    /// Asks to own an entity. [`Owned`](super::ReplicaEvent::Owned) or
    /// [`Denied`](super::ReplicaEvent::Denied) follows, unless it is destroyed first.
    pub fn claim(&mut self, id: EntityId) -> Result<(), ReplicaError> {
        self.ask(id, false, ToServer::Claim { entity: id })
    }

    /// Gives a claimable entity back to the server.
    pub fn release(&mut self, id: EntityId) -> Result<(), ReplicaError> {
        self.ask(id, true, ToServer::Release { entity: id })
    }

    /// Leaves for good, after what has been asked so far. Stopping the loop does the same.
    pub fn leave(&mut self) {
        self.leaving = true;
    }

    /// Reconciliation: replays the steps after `step` on top of the server's `pose`.
    pub(super) fn reconcile(&mut self, entity: EntityId, step: u64, pose: Pose) -> Pose {
        self.steps.drain(..self.steps.partition_point(|sent| sent.step <= step));
        let own = self.steps.iter().filter(|sent| sent.entity == entity);
        own.fold(pose, |pose, sent| Pose { rotation: sent.rotation, ..pose.moved(sent.by) })
    }

    /// Version 1 cannot tell whether the server's word on a pose came before or after this client's
    /// last Move. Echoing it leaves both sides with the same pose either way.
    pub(super) fn echo_pose(&mut self, now: Time, id: EntityId) {
        let Ok(entity) = self.playing_with(id) else { return };
        let (left, last) = entity.echoes;
        let left = left.checked_sub(u8::from(last != now));
        entity.echoes = left.map_or(entity.echoes, |left| (left, now));
        entity.predicted = left.map(|_| entity.latest);
        if let Some(pose) = entity.predicted {
            self.requests.push(ToServer::Move { entity: id, pose });
        }
    }

    /// In version 1, a Move from when it last owned the entity may still be on its way.
    pub(super) fn echo_after_regaining(&mut self, now: Time, id: EntityId) {
        if self.config.version == Version::One
            && self.steps.iter().any(|sent| sent.entity == id)
            && let Ok(entity) = self.playing_with(id)
        {
            entity.echoes = (ECHOES, now);
            self.echo_pose(now, id);
        }
    }

    fn ask(&mut self, id: EntityId, owned: bool, packet: ToServer<'_>) -> Result<(), ReplicaError> {
        self.speaks_two()?;
        if self.playing_with(id)?.owned != owned {
            return Err(ReplicaError::Forbidden);
        }
        self.requests.push(packet);
        Ok(())
    }

    fn playing_with(&mut self, id: EntityId) -> Result<&mut Remote, ReplicaError> {
        if !self.is_connected() {
            return Err(ReplicaError::NotConnected);
        }
        Ok(&mut self.entities[*self.by_id.get(&id).ok_or(ReplicaError::Gone)?])
    }

    fn speaks_two(&self) -> Result<(), ReplicaError> {
        match self.config.version {
            Version::One => Err(ReplicaError::Version),
            Version::Two => self.is_connected().then_some(()).ok_or(ReplicaError::NotConnected),
        }
    }
}
