//! The game of the wide rows: entities strewn over a field, which all do one thing each tick.

use anyhow::ensure;
use oudler_runtimes::proto::engine::{Random, Seed};
use oudler_runtimes::proto::feed::wire::Version;
use oudler_runtimes::proto::feed::{
    Audience, Caller, Entity, EntityId, Game, Joiner, Pose, Property, Rpc, Server, Template, View,
    World, WorldError,
};
use rand::RngExt;

use super::stage::Stage;

pub const RING: Rpc<()> = Rpc::new(&[1], 0, Caller::Owner, Audience::All);
const COLOUR: Property<u32> = Property::new(&[1], 0);
pub const MOTE: Template = Template::new(1).with(&[RING.rule(), COLOUR.rule()]);
const RADIUS: f32 = 32.0;

pub struct Field {
    side: f32,
    sight: Sight,
    dice: Random,
    /// The clients' own entities come last.
    motes: Vec<EntityId>,
    /// What so many of the last motes do.
    act: (Act, usize),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Sight {
    All,
    /// Each client gets an entity, and sees what is near that.
    Near,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Act {
    Walk,
    Teleport,
    Replace,
    Paint,
    Ring,
}

impl Field {
    pub fn server(entities: usize, sight: Sight) -> Server<Field> {
        let (side, dice) = ((entities as f32).sqrt().max(1.0) * 4.0, Seed::from_number(1).random());
        let field = Field { side, sight, dice, motes: Vec::new(), act: (Act::Walk, 0) };
        let mut server = Server::new(field, Default::default(), Seed::from_number(2));
        let (field, world) = server.parts_mut();
        field.motes =
            (0..entities).map(|_| world.spawn(&MOTE, field.anywhere()).unwrap()).collect();
        server
    }

    /// With its clients loaded, and the meter at zero.
    pub fn stage(entities: usize, sight: Sight, clients: usize) -> anyhow::Result<Stage<Field>> {
        let mut stage = Stage::new(Field::server(entities, sight), Version::Two);
        stage.join(clients)?;
        stage.rig.reset();
        Ok(stage)
    }

    fn anywhere(&mut self) -> Pose {
        let [x, y] = [(); 2].map(|()| self.dice.random_range(0.0..self.side));
        Pose::at([x, y, 0.0])
    }

    fn act(&mut self, world: &mut World, index: usize) -> Result<(), WorldError> {
        let id = self.motes[index];
        match self.act.0 {
            Act::Walk => {
                let [x, y] = self.dice.random::<[i8; 2]>().map(|it| f32::from(it) / 256.0);
                world.update_pose(id, |pose| pose.moved([x, y, 0.0]))
            }
            Act::Teleport => world.set_pose(id, self.anywhere()),
            Act::Replace if world.entity(id).is_some_and(|it| it.owner().is_some()) => Ok(()),
            Act::Replace => {
                world.destroy(id);
                world.spawn(&MOTE, self.anywhere()).map(|new| self.motes[index] = new)
            }
            Act::Paint => world.set(id, COLOUR, &self.dice.random()),
            Act::Ring => world.call(id, RING, &()),
        }
    }
}

impl Game for Field {
    fn joined(&mut self, world: &mut World, joiner: &Joiner<'_>) {
        if self.sight == Sight::Near {
            let entity = world.spawn(&MOTE, self.anywhere()).unwrap();
            world.transfer(entity, Some(joiner.client)).unwrap();
            world.set_view(joiner.client, View::Following { entity, radius: RADIUS }).unwrap();
            self.motes.push(entity);
        }
    }

    fn tick(&mut self, world: &mut World) {
        let actors = self.motes.len() - self.act.1..self.motes.len();
        actors.for_each(|index| self.act(world, index).unwrap());
    }
}

impl Stage<Field> {
    /// Has so many entities act for some ticks, and checks the outcome.
    pub fn play(&mut self, act: Act, entities: usize, ticks: usize) -> anyhow::Result<()> {
        self.rig.engine.with(self.rig.now, |it, _, _| it.parts_mut().0.act = (act, entities));
        (0..ticks).for_each(|_| self.tick());
        self.rig.engine.with(self.rig.now, |it, _, _| it.parts_mut().0.act.1 = 0);
        ensure!(act != Act::Ring || self.calls >= ticks * 10, "calls were lost");
        self.check()
    }

    pub fn check(&self) -> anyhow::Result<()> {
        let world = self.rig.engine.machine().world();
        let colour = |id| world.entity(id).and_then(|it| it.get(COLOUR));
        let painted = self.replica().entities().all(|it| it.get(COLOUR) == colour(it.id()));
        ensure!(painted, "a property is wrong");
        self.agree(|own: Option<&Entity>, entity| {
            let radii = own.map_or(0.0, |own| own.pose().distance(entity.pose()) / RADIUS);
            (!(0.999..1.101).contains(&radii)).then_some(radii < 1.0)
        })
    }
}
