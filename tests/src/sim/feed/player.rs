//! Someone who plays through our replica, in either version.

use std::collections::BTreeMap;
use std::net::IpAddr;

use oudler_proto::engine::{Child, Input, Time};
use oudler_proto::feed::wire::{Reason, ToClient, Version};
use oudler_proto::feed::{
    self, ClientId, Ending, Entity, EntityId, Remote, Replica, ReplicaConfig, ReplicaError,
    ReplicaEvent,
};

use super::{
    CHAOS_PORT, COLOUR, COUNT, GHOST, LOOK, PAWN, POKE, PURSE, SHOUT, VAULT, seal, stride,
};
use crate::sim::client::{Actor, Out};
use crate::sim::server::Server;
use crate::sim::stage::{Dice, Phase, Stage};

pub struct Player {
    /// No other client has it, so the game can tell who a version 1 client is.
    ip: IpAddr,
    version: Version,
    replica: Option<Child<Replica>>,
    /// The entities as events describe them, each with its last count since it came into view.
    counts: BTreeMap<EntityId, Option<u32>>,
}

impl Player {
    pub fn new(ip: IpAddr, stage: &mut Stage) -> Player {
        let version = stage.dice.pick(&[Version::One, Version::Two, Version::Two]);
        Player { ip, version, replica: None, counts: BTreeMap::new() }
    }

    fn on_event(&mut self, event: ReplicaEvent, stage: &mut Stage) {
        match event {
            ReplicaEvent::Spawned(id) => {
                assert_eq!(self.counts.insert(id, None), None, "{id} is spawned twice");
            }
            ReplicaEvent::Destroyed(id) => _ = self.counts.remove(&id).expect("it was spawned"),
            ReplicaEvent::Called(id, call) => {
                let last = self.counts.get_mut(&id).expect("a call is for an entity in view");
                if let Some(count) = call.args(COUNT) {
                    let expected = last.replace(count).map_or(count, |last| last + 1);
                    assert_eq!(count, expected, "a call on {id} is lost or out of order");
                    stage.counts.add("feed: calls checked for order");
                }
            }
            ReplicaEvent::Joined { resumed: true } => stage.counts.add("feed: resumptions"),
            ReplicaEvent::Corrected(_) => stage.counts.add("feed: predictions corrected"),
            ReplicaEvent::Reconnecting(Ending::Dismissed(Reason::TooSlow, _)) => {
                stage.counts.add("feed: slow readers closed");
            }
            ReplicaEvent::Ended(why) => {
                check_ending(&why);
                self.replica = None;
            }
            _ => {}
        }
    }

    /// How the replica differs from what `client` should have.
    fn differs(&self, replica: &Replica, client: ClientId, server: &Server) -> Option<String> {
        let (game, world) = (server.chaos().game(), server.chaos().world());
        if let Some(stray) = replica.entities().find(|it| world.entity(it.id()).is_none()) {
            return Some(format!("keeps {stray:?}"));
        }
        world.entities().find_map(|entity| {
            let (remote, shown) = (replica.entity(entity.id()), game.shows(world, client, entity));
            let agrees = shown.is_none_or(|shown| shown == remote.is_some())
                && remote.is_none_or(|remote| self.agrees(remote, client, entity));
            (!agrees)
                .then(|| format!("as {client} in {:?} has {remote:?} for {entity:?}", self.version))
        })
    }

    fn agrees(&self, remote: &Remote, client: ClientId, entity: &Entity) -> bool {
        let (owned, two) = (entity.owner() == Some(client), self.version == Version::Two);
        (remote.pose(), remote.is_owned()) == (entity.pose(), owned)
            && remote.is(entity.template())
            && remote.get(COLOUR) == entity.get(COLOUR).filter(|_| two)
            && remote.get(PURSE) == entity.get(PURSE).filter(|_| two && owned)
    }
}

impl Actor for Player {
    fn handle(&mut self, now: Time, input: Input<'_>, stage: &mut Stage, out: &mut Out<'_>) {
        let Some(replica) = &mut self.replica else { return };
        let events: Vec<_> = replica.handle(now, input, out).collect();
        if let Input::Message { payload, .. } = input {
            let (replica, packet) = (replica.machine(), ToClient::decode(payload));
            log::trace!("{} hears {packet:?}", self.ip);
            match packet.expect("the server's packets can be read") {
                ToClient::Moves { .. } => replica.entities().for_each(check),
                ToClient::Spawn { entity, .. }
                | ToClient::Enter { entity, .. }
                | ToClient::Move { entity, .. }
                | ToClient::Property { entity, .. } => {
                    replica.entity(entity).into_iter().for_each(check);
                }
                _ => {}
            }
            stage.counts.add("feed: packets checked");
        }
        events.into_iter().for_each(|event| self.on_event(event, stage));
    }

    fn deadline(&self) -> Option<Time> {
        self.replica.as_ref()?.deadline()
    }

    fn whim(&mut self, _: Time, stage: &mut Stage, out: &mut Out<'_>) {
        let Some(replica) = &mut self.replica else {
            let server = stage.dice.endpoint(CHAOS_PORT, feed::FRAMING, "/chaos");
            let config = ReplicaConfig { version: self.version, ..ReplicaConfig::new(server) };
            self.counts.clear();
            return self.replica = Some(Child::new(Replica::new(config)));
        };
        if stage.phase < Phase::Rest {
            // A request that the replica will not send is no fault: the player acts blindly.
            _ = replica.with(out, |replica, _| play(replica, &mut stage.dice));
        }
    }

    fn unsettled(&self, server: &Server, _: &Stage) -> Option<String> {
        let (game, world) = (server.chaos().game(), server.chaos().world());
        let replica = self.replica.as_ref().map(Child::machine).filter(|it| it.is_connected());
        let mut clients = game.clients_at(self.ip).filter(|&client| world.is_connected(client));
        match (replica, clients.next()) {
            (Some(replica), Some(client)) => self.differs(replica, client, server),
            _ if world.clients().len() == world.config().connections.total => None,
            _ => Some("is not connected".into()),
        }
    }
}

pub fn check_ending(why: &Ending) {
    let fair = match why {
        Ending::Dismissed(reason, _) => *reason != Reason::Malformed,
        _ => matches!(why, Ending::Left | Ending::Refused | Ending::Silent | Ending::Closed(_)),
    };
    assert!(fair, "an honest replica ended: {why}");
}

fn check(remote: &Remote) {
    assert!(!remote.is(&GHOST), "a hidden entity was sent: {remote:?}");
    assert!(!remote.is(&VAULT) || remote.get(PURSE).is_none(), "a secret was sent: {remote:?}");
    let pose = remote.pose();
    let is_true = remote.is(&PAWN) || pose == seal(remote.id(), pose.position);
    assert!(is_true, "an entity is where it has never been: {remote:?}");
}

fn play(replica: &mut Replica, dice: &mut Dice) -> Result<(), ReplicaError> {
    let pawns = replica.entities().filter(|it| it.is_owned() && it.is(&PAWN));
    for id in pawns.map(Remote::id).collect::<Vec<_>>() {
        while !dice.one_in(3) {
            replica.steer(id, stride(dice), dice.below(256) as u8)?;
        }
    }
    let any = replica.entities().nth(dice.below(replica.entities().len() + 1)).map(Remote::id);
    match (dice.below(32), any) {
        (0, _) if dice.one_in(4) => replica.leave(),
        (1, _) => replica.send(LOOK, &())?,
        (2, Some(id)) => replica.call(id, POKE, &())?,
        (3..8, Some(id)) => replica.call(id, SHOUT, "hey")?,
        (8..12, Some(id)) => replica.release(id)?,
        (12..20, Some(id)) => replica.claim(id)?,
        _ => {}
    }
    Ok(())
}
