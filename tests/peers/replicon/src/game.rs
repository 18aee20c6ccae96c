//! The game that is measured: entities that move at random.

use bevy::prelude::*;
use bevy::state::app::StatesPlugin;
use bevy_replicon::postcard::fixint;
use bevy_replicon::prelude::*;
use fastrand::Rng;
use serde::{Deserialize, Serialize};

const STEPS_A_UNIT: i16 = 64;
const SIDE: i16 = 200 * STEPS_A_UNIT;
const STRIDE: i16 = STEPS_A_UNIT / 2;
/// Random numbers are drawn beforehand, as they are no part of a server's cost.
const DRAWS: usize = 4096;

/// One component, since the server's work is for each component of each entity for each client.
#[derive(Component, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pose {
    position: [Axis; 3],
    rotation: u8,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Axis(#[serde(with = "fixint::le")] i16);

pub fn server(entities: usize, one_in: usize) -> App {
    let (mut app, mut dice) = (replicating(), Rng::with_seed(1));
    app.world_mut().resource_mut::<NextState<ServerState>>().set(ServerState::Running);
    for _ in 0..entities {
        let position = [dice.i16(0..SIDE), dice.i16(0..SIDE), 0].map(Axis);
        app.world_mut().spawn((Replicated, Pose { position, rotation: 0 }));
    }
    let draws = [(); DRAWS].map(|()| {
        (dice.usize(0..one_in) == 0).then(|| [(); 3].map(|()| dice.i16(-STRIDE..=STRIDE)))
    });
    app.add_systems(Update, move |mut poses: Query<&mut Pose>| {
        let (start, stride) = (dice.usize(0..DRAWS), dice.usize(0..DRAWS) | 1);
        for (index, mut pose) in poses.iter_mut().enumerate() {
            if let Some(by) = draws[(start + index * stride) % DRAWS] {
                pose.position.iter_mut().zip(by).for_each(|(axis, by)| axis.0 += by);
            }
        }
    });
    app
}

pub fn client() -> App {
    let mut app = replicating();
    app.world_mut().resource_mut::<NextState<ClientState>>().set(ClientState::Connected);
    app.update();
    app
}

/// Each update is a tick.
fn replicating() -> App {
    let mut app = App::new();
    let replicon = RepliconPlugins.set(ServerPlugin::new(PostUpdate));
    app.add_plugins((MinimalPlugins, StatesPlugin, replicon)).replicate::<Pose>().finish();
    app
}
