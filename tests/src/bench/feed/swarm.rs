//! The game that is measured: entities that move at random for some ticks.

use oudler_runtimes::proto::engine::{Random, Seed};
use oudler_runtimes::proto::feed::wire::Version;
use oudler_runtimes::proto::feed::{
    Audience, Caller, EntityId, Game, Joiner, Pose, Rpc, Server, Template, View, World,
};
use rand::RngExt;

/// Sent to each client a tick after the last move.
pub const DONE: Rpc<()> = Rpc::new(&[1], 0, Caller::Server, Audience::All);
const MOTE: Template = Template::new(1).with(&[DONE.rule()]);
/// Random numbers are drawn beforehand, as they are no part of a server's cost.
const DRAWS: usize = 4096;

#[derive(Clone, Copy)]
pub struct Work {
    pub clients: usize,
    pub entities: usize,
    /// They start on a square of this side.
    pub side: f32,
    /// Each tick moves one entity in this many, chosen at random.
    pub one_in: usize,
    pub motion: Motion,
    /// With this, each client's view follows an entity of its own.
    pub radius: Option<f32>,
    pub version: Version,
}

#[derive(Clone, Copy)]
pub enum Motion {
    /// Up to 0.5 on each axis.
    Jitter,
    /// The same, with a new rotation.
    Turning,
    /// Up to 10 on each axis.
    Fast,
    /// To anywhere within 1,000 on each axis, with a new rotation.
    Erratic,
}

pub struct Swarm {
    work: Work,
    motes: Vec<EntityId>,
    draws: Box<[([f32; 3], u8, bool); DRAWS]>,
    dice: Random,
    ticks_left: Option<u32>,
}

impl Swarm {
    pub fn server(work: Work) -> Server<Swarm> {
        let mut dice = Seed::from_number(1).random();
        let draws = Box::new([(); DRAWS].map(|()| {
            let by = [(); 3].map(|()| dice.random_range(-0.5..=0.5));
            (by, dice.random(), dice.random_range(0..work.one_in) == 0)
        }));
        let swarm = Swarm { work, motes: Vec::new(), draws, dice, ticks_left: None };
        let mut server = Server::new(swarm, Default::default(), Seed::from_number(2));
        let (swarm, world) = server.parts_mut();
        for _ in 0..work.entities {
            let [x, y] = [(); 2].map(|()| swarm.dice.random_range(0.0..work.side));
            swarm.motes.push(world.spawn(&MOTE, Pose::at([x, y, 0.0])).expect("a sound pose"));
        }
        server
    }

    pub fn start(&mut self, ticks: u32) {
        self.ticks_left = Some(ticks);
    }

    fn centre(&self, client: u64) -> EntityId {
        self.motes[client as usize % self.motes.len()]
    }
}

impl Game for Swarm {
    fn joined(&mut self, world: &mut World, joiner: &Joiner<'_>) {
        if let Some(radius) = self.work.radius {
            let view = View::Following { entity: self.centre(joiner.client.0), radius };
            world.set_view(joiner.client, view).expect("a sound view");
        }
    }

    fn tick(&mut self, world: &mut World) {
        self.ticks_left = self.ticks_left.and_then(|left| left.checked_sub(1));
        if self.ticks_left.is_none() {
            for client in world.clients().collect::<Vec<_>>() {
                world.call_on(client, self.centre(client.0), DONE, &()).expect("a declared RPC");
            }
        }
        let (first, stride) =
            (self.dice.random_range(0..DRAWS), self.dice.random_range(0..DRAWS) | 1);
        for (at, &id) in self.motes.iter().enumerate().take_while(|_| self.ticks_left.is_some()) {
            let (by, rotation, moves) = self.draws[(first + at * stride) % DRAWS];
            let update = |pose: Pose| match self.work.motion {
                Motion::Jitter => pose.moved(by),
                Motion::Turning => Pose { rotation, ..pose.moved(by) },
                Motion::Fast => pose.moved(by.map(|axis| axis * 20.0)),
                Motion::Erratic => Pose { position: by.map(|axis| axis * 2000.0), rotation },
            };
            if moves {
                world.update_pose(id, update).expect("a sound pose");
            }
        }
    }

    fn is_awake(&self, _: &World) -> bool {
        self.ticks_left.is_some()
    }
}
