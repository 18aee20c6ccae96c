//! A client's requests, checked against its rights before the game hears of them.

use core::cell::Cell;

use crate::engine::Time;
use crate::feed::index::EntityIndex;
use crate::feed::schema::Kind;
use crate::feed::session::{Limited, Session};
use crate::feed::wire::{MOVE, Malformed, ToServer};
use crate::feed::{Call, Caller, ClientId, EntityId, Game, Pose, Rule, Step, Template, World};

/// One client's access to the game, for the length of one packet.
pub struct Requester<'a, G> {
    pub client: ClientId,
    pub session: &'a mut Session,
    pub game: &'a mut G,
    pub world: &'a mut World,
}

// Honest clients race, so a request that cannot be met is only dropped. Each gives `None` then.
impl<G: Game> Requester<'_, G> {
    /// Returns whether the request was accepted.
    pub fn request(&mut self, packet: ToServer<'_>) -> Result<bool, Malformed> {
        if self.world.is_kicked(self.client) {
            return Ok(false);
        }
        let outcome = match packet {
            ToServer::Move { entity, pose } => self.steer(entity, |_| pose),
            ToServer::Steer { entity, step, by, rotation } => {
                self.world.set_last_step(self.client, step);
                self.steer(entity, |from| Pose { rotation, ..from.moved(by) })
            }
            ToServer::Rpc { entity, rpc, data } => self.rpc(entity, rpc, data),
            ToServer::Command { command, data } => {
                let declared = |rule: &&Rule| rule.kind == Kind::Command && rule.id == command;
                self.command(G::COMMANDS.iter().find(declared).ok_or(Malformed)?, data)
            }
            ToServer::Claim { entity } => self.claim(entity),
            ToServer::Release { entity } => self.release(entity),
            _ => return Err(Malformed),
        };
        Ok(outcome.is_some())
    }

    fn steer(&mut self, id: EntityId, to: impl Fn(Pose) -> Pose) -> Option<()> {
        let (client, now) = (self.client, self.world.now());
        let seen = self.world.find_seen(client, id);
        let (index, entity) = seen.filter(|(_, entity)| entity.owner() == Some(client))?;
        let (from, to, rate) = (entity.pose(), to(entity.pose()), entity.template().steering);
        let limits = self.world.owner_limits(index);
        let run_until = &Cell::new(limits.run_until);
        let is_sound = rate.is_some_and(|rate| limits.calls.spend(now, MOVE, rate))
            && self.world.is_in_bounds(to);
        let step = Step { client, entity: self.world.entity(id)?, to, now, run_until };
        let end = is_sound.then(|| self.game.steer(self.world, &step));
        let end = end.filter(|&end| self.world.is_in_bounds(end));
        self.world.owner_limits(index).run_until = run_until.get();
        self.world.end_step(index, to, end.unwrap_or(from));
        end.map(drop)
    }

    fn rpc(&mut self, id: EntityId, rpc: u8, data: &[u8]) -> Option<()> {
        let (now, seen) = (self.world.now(), self.session.seen.take());
        let (index, entity) = self.world.find_seen(self.client, id)?;
        let (template, owned) = (entity.template(), entity.owner() == Some(self.client));
        let rule = template.rule(Kind::Rpc, rpc)?;
        let is_allowed = match rule.caller {
            Caller::Server => false,
            Caller::Owner => {
                owned && self.world.owner_limits(index).calls.spend(now, rpc, rule.rate)
            }
            Caller::Viewer => {
                let what = Limited::Rpc { template: template.id(), rpc };
                self.session.rates.spend(now, what, rule.rate)
            }
        };
        is_allowed.then(|| self.call(Some((index, id, template)), rule, data, seen))?
    }

    fn command(&mut self, rule: &'static Rule, data: &[u8]) -> Option<()> {
        let (now, seen) = (self.world.now(), self.session.seen.take());
        let is_allowed = self.session.rates.spend(now, Limited::Command(rule.id), rule.rate);
        is_allowed.then(|| self.call(None, rule, data, seen))?
    }

    fn call(
        &mut self,
        target: Option<(EntityIndex, EntityId, &'static Template)>,
        rule: &'static Rule,
        data: &[u8],
        seen: Option<Time>,
    ) -> Option<()> {
        let (client, now, config) = (self.client, self.world.now(), self.world.config());
        let guess = || now - self.world.round_trip(client).unwrap_or_default() - config.tick * 2;
        let seen = seen.unwrap_or_else(guess).clamp(now - config.rewind, now);
        let entity = target.map(|(_, id, template)| (id, template));
        let call = Call { client, seen, entity, rule, data };
        (rule.accepts(data) && self.game.allow(self.world, &call)).then(|| {
            if let Some((index, ..)) = target {
                self.world.relay(index, rule, Some(client), data);
            }
            self.game.called(self.world, &call);
        })
    }

    fn claim(&mut self, id: EntityId) -> Option<()> {
        let (client, rate) = (self.client, self.world.config().requests);
        let is_in_rate = self.session.rates.spend(self.world.now(), Limited::Claim, rate);
        let seen = self.world.find_seen(client, id);
        let (_, entity) = seen.filter(|(_, entity)| entity.owner() != Some(client))?;
        let may_ask = is_in_rate && entity.template().claimable;
        if !(may_ask && self.game.may_claim(self.world, client, entity)) {
            self.world.deny_claim(client, id);
            return None;
        }
        self.world.transfer(id, Some(client)).ok()?;
        self.game.claimed(self.world, client, id);
        Some(())
    }

    fn release(&mut self, id: EntityId) -> Option<()> {
        let (_, entity) = self.world.find_seen(self.client, id)?;
        let may_release = entity.owner() == Some(self.client) && entity.template().claimable;
        may_release.then(|| self.world.transfer(id, None).ok())?
    }
}
