//! A client's packets, checked against its rights before the game hears of them.

use core::cell::Cell;

use super::session::{Phase, Use};
use super::{Call, Game, Out, Server, Step};
use crate::engine::{ConnId, Time};
use crate::feed::schema::Kind;
use crate::feed::wire::{MOVE, Malformed, ToClient, ToServer, from_micros, micros};
use crate::feed::{Caller, ClientId, Entity, EntityId, Pose, Rule, Template};

/// Who is asking.
#[derive(Clone, Copy)]
struct Asker {
    conn: ConnId,
    client: ClientId,
}

impl<G: Game> Server<G> {
    pub(super) fn receive(
        &mut self,
        now: Time,
        conn: ConnId,
        payload: &[u8],
        out: &mut Out<'_>,
    ) -> Result<(), Malformed> {
        let Some(session) = self.sessions.get_mut(conn) else { return Ok(()) };
        let packet = ToServer::decode(payload)?;
        if packet.version() > session.version {
            return Err(Malformed);
        }
        match (session.phase, packet) {
            (Phase::Greeting, ToServer::Handshake { version }) => self.greet(conn, version, out),
            (Phase::Joining, ToServer::Join { token, credentials }) => {
                self.join(conn, token, credentials, out);
            }
            (Phase::Playing(client), ToServer::Pong { timestamp }) => {
                if let Some(sent) = session.pong(timestamp) {
                    self.world.note_round_trip(client, now - sent);
                }
            }
            (Phase::Playing(_), ToServer::Sync { stamp }) => {
                // It would only measure the backlog, and add to it.
                if session.buckets.spend(now, Use::Sync, self.world.config().requests)
                    && out.room(conn) > 0
                {
                    out.send(conn, ToClient::Clock { stamp, time: micros(now) });
                }
            }
            (Phase::Playing(_), ToServer::Seen { time }) => session.seen = Some(from_micros(time)),
            (Phase::Playing(_), ToServer::Leave) => {
                self.world.deliver(out, &mut self.too_slow);
                out.close(conn);
                self.end_session(conn, false, out);
            }
            (Phase::Playing(client), _) if self.world.kicked.contains_key(&client) => {
                self.world.stats.dropped += 1;
            }
            (Phase::Playing(client), packet) => {
                match self.request(Asker { conn, client }, packet)? {
                    Some(()) => self.world.stats.calls += 1,
                    None => self.world.stats.dropped += 1,
                }
            }
            _ => return Err(Malformed),
        }
        Ok(())
    }

    /// Honest clients race, so a request that cannot be met is only dropped, and gives none.
    fn request(&mut self, asker: Asker, packet: ToServer<'_>) -> Result<Option<()>, Malformed> {
        Ok(match packet {
            ToServer::Move { entity, pose } => self.steer(asker, entity, |_| pose),
            ToServer::Steer { entity, step, by, rotation } => {
                self.world.note_step(asker.client, step);
                self.steer(asker, entity, |from| Pose { rotation, ..from.moved(by) })
            }
            ToServer::Rpc { entity, rpc, data } => self.rpc(asker, entity, rpc, data),
            ToServer::Command { command, data } => {
                let declared = |rule: &&Rule| rule.kind == Kind::Command && rule.id == command;
                let rule = G::COMMANDS.iter().find(declared).ok_or(Malformed)?;
                let (session, now) = (&mut self.sessions[asker.conn], self.world.now());
                let seen = session.seen.take();
                let in_time = session.buckets.spend(now, Use::Command(command), rule.rate);
                in_time.then(|| self.call(asker, seen, None, rule, data)).flatten()
            }
            ToServer::Claim { entity } => self.claim(asker, entity),
            ToServer::Release { entity } => self.release(asker, entity),
            _ => return Err(Malformed),
        })
    }

    fn steer(&mut self, asker: Asker, id: EntityId, to: impl Fn(Pose) -> Pose) -> Option<()> {
        let entity = self.visible(asker, id).filter(|it| it.owner() == Some(asker.client))?;
        let (from, to, rate) = (entity.pose(), to(entity.pose()), entity.template().steering);
        let sound = rate.is_some_and(|rate| self.world.spend(id, MOVE, rate))
            && self.world.check_bounds(to.position).is_ok();
        let (now, run_until) = (self.world.now(), &Cell::new(*self.world.run_until(id)?));
        let step =
            Step { client: asker.client, entity: self.world.entity(id)?, to, now, run_until };
        let end = sound.then(|| self.game.steer(&self.world, &step));
        *self.world.run_until(id)? = run_until.get();
        let end = end.filter(|end| self.world.check_bounds(end.position).is_ok());
        self.world.end_step(id, to, end.unwrap_or(from));
        end.map(drop)
    }

    fn rpc(&mut self, asker: Asker, id: EntityId, rpc: u8, data: &[u8]) -> Option<()> {
        let seen = self.sessions[asker.conn].seen.take();
        let entity = self.visible(asker, id)?;
        let (template, owned) = (entity.template(), entity.owner() == Some(asker.client));
        let rule = template.rule(Kind::Rpc, rpc)?;
        let allowed = match rule.caller {
            Caller::Server => false,
            Caller::Owner => owned && self.world.spend(id, rpc, rule.rate),
            Caller::Viewer => {
                let what = Use::Rpc { template: template.id(), rpc };
                self.sessions[asker.conn].buckets.spend(self.world.now(), what, rule.rate)
            }
        };
        allowed.then(|| self.call(asker, seen, Some((id, template)), rule, data))?
    }

    fn call(
        &mut self,
        Asker { client, .. }: Asker,
        seen: Option<Time>,
        entity: Option<(EntityId, &'static Template)>,
        rule: &'static Rule,
        data: &[u8],
    ) -> Option<()> {
        let (now, config) = (self.world.now(), self.world.config());
        let guess = || now - self.world.round_trip(client).unwrap_or_default() - config.tick * 2;
        let seen = seen.unwrap_or_else(guess).clamp(now - config.rewind, now);
        let call = Call { client, seen, entity, rule, data };
        (rule.accepts(data) && self.game.allow(&self.world, &call)).then(|| {
            entity.into_iter().for_each(|(id, _)| self.world.relay(id, rule, Some(client), data));
            self.game.called(&mut self.world, &call);
        })
    }

    fn claim(&mut self, asker: Asker, id: EntityId) -> Option<()> {
        let (client, rate) = (asker.client, self.world.config().requests);
        let in_time = self.sessions[asker.conn].buckets.spend(self.world.now(), Use::Claim, rate);
        let entity = self.world.entity(id).filter(|_| self.world.sees(client, id))?;
        if entity.owner() == Some(client) {
            return None;
        }
        if !(in_time
            && entity.template().claimable
            && self.game.may_claim(&self.world, client, entity))
        {
            self.world.tell(client, ToClient::Denied { entity: id });
            return None;
        }
        self.world.transfer(id, Some(client)).ok()?;
        self.game.claimed(&mut self.world, client, id);
        Some(())
    }

    fn release(&mut self, asker: Asker, id: EntityId) -> Option<()> {
        self.visible(asker, id)
            .filter(|entity| entity.owner() == Some(asker.client) && entity.template().claimable)?;
        self.world.transfer(id, None).ok()
    }

    fn visible(&self, asker: Asker, id: EntityId) -> Option<&Entity> {
        self.world.entity(id).filter(|_| self.world.sees(asker.client, id))
    }
}
