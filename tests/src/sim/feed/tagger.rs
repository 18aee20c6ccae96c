//! Someone who plays the bundle's own game of tag.

use oudler_proto::engine::{Child, Input, Time};
use oudler_proto::feed::demo::{AVATAR, CLOAK, REST, SAY, TAG};
use oudler_proto::feed::{self, Remote, Replica, ReplicaConfig, ReplicaError, ReplicaEvent};

use super::player::check_ending;
use super::stride;
use crate::sim::client::{Actor, Out};
use crate::sim::server::Server;
use crate::sim::stage::{Dice, Phase, Stage};

#[derive(Default)]
pub struct Tagger {
    replica: Option<Child<Replica>>,
}

impl Actor for Tagger {
    fn handle(&mut self, now: Time, input: Input<'_>, _: &mut Stage, out: &mut Out<'_>) {
        let last = self.replica.as_mut().and_then(|it| it.handle(now, input, out).next_back());
        if let Some(ReplicaEvent::Ended(why)) = last {
            check_ending(&why);
            self.replica = None;
        }
    }

    fn deadline(&self) -> Option<Time> {
        self.replica.as_ref()?.deadline()
    }

    fn whim(&mut self, now: Time, stage: &mut Stage, out: &mut Out<'_>) {
        let Some(replica) = &mut self.replica else {
            let server = stage.dice.endpoint(feed::PORT, feed::FRAMING, "/feed");
            return self.replica = Some(Child::new(Replica::new(ReplicaConfig::new(server))));
        };
        if stage.phase < Phase::Rest
            && replica.with(out, |replica, _| play(replica, now, &mut stage.dice)).is_ok()
        {
            stage.counts.add("feed: moves in the game of tag");
        }
    }

    /// The wanderers never stand still, so only the avatar's pose can be compared.
    fn unsettled(&self, server: &Server, _: &Stage) -> Option<String> {
        let replica = self.replica.as_ref().map(Child::machine).filter(|it| it.is_connected());
        let Some((replica, client)) = replica.and_then(|it| Some((it, it.client()?))) else {
            return Some("is not connected".into());
        };
        let world = server.tag().world();
        let seen = world.entities().filter(|it| world.sees(client, it.id()));
        let mut expected: Vec<_> = seen.map(|it| (it.id(), it.owner() == Some(client))).collect();
        expected.sort_unstable();
        let shown: Vec<_> = replica.entities().map(|it| (it.id(), it.is_owned())).collect();
        let is_true =
            |own: &Remote| world.entity(own.id()).is_some_and(|it| it.pose() == own.pose());
        let agrees = shown == expected && avatar(replica).is_some_and(is_true);
        (!agrees).then(|| format!("has {shown:?} for {expected:?}, and {:?}", avatar(replica)))
    }
}

fn avatar(replica: &Replica) -> Option<&Remote> {
    replica.entities().find(|it| it.is_owned() && it.is(&AVATAR))
}

fn play(replica: &mut Replica, now: Time, dice: &mut Dice) -> Result<(), ReplicaError> {
    let own = avatar(replica).ok_or(ReplicaError::Gone)?.id();
    let other =
        replica.entities().nth(dice.below(replica.entities().len())).map_or(own, Remote::id);
    replica.aim(now);
    match dice.below(12) {
        0 => replica.call(own, TAG, &other),
        1 => replica.call(own, CLOAK, &()),
        2 => replica.call(own, SAY, "hey"),
        3 => replica.send(REST, &dice.one_in(3)),
        4 => replica.claim(other),
        _ => replica.steer(own, stride(dice), 0),
    }
}
