//! Templates that give one id to different things.

use oudler_proto::engine::Seed;
use oudler_proto::feed::ReplicaEvent::{Called, Commanded};
use oudler_proto::feed::wire::Version;
use oudler_proto::feed::{
    Audience, Call, Caller, Command, EntityId, Game, Property, ReplicaError, Rpc, Server, Template,
    World, WorldError,
};

use crate::support::{Guest, Rig};

const NPC_ID: u32 = 1;
const WAVE: Rpc<()> = Rpc::new(&[NPC_ID], 130, Caller::Viewer, Audience::All);
const LEVEL: Property<u8> = Property::new(&[NPC_ID], 0);
const NPC: Template = Template::new(NPC_ID).with(&[WAVE.rule(), LEVEL.rule()]);

const CHEST_ID: u32 = 2;
const LOOT: Rpc<()> = Rpc::new(&[CHEST_ID], 130, Caller::Owner, Audience::All);
const OPEN: Property<bool> = Property::new(&[CHEST_ID], 0);
const CHEST: Template = Template::new(CHEST_ID).with(&[LOOT.rule(), OPEN.rule()]);

// These two differ from the NPC's in nothing but their template.
const DOOR_ID: u32 = 3;
const KNOCK: Rpc<()> = Rpc::new(&[DOOR_ID], 130, Caller::Viewer, Audience::All);
const LOCKS: Property<u8> = Property::new(&[DOOR_ID], 0);
const DOOR: Template = Template::new(DOOR_ID).with(&[KNOCK.rule(), LOCKS.rule()]);

/// Names the NPC, which does not list it.
const DISMISS: Rpc<()> = Rpc::new(&[NPC_ID], 130, Caller::Owner, Audience::All);
const DAWN: Command<()> = Command::new(130);

/// Notes which declarations each call passes for.
#[derive(Default)]
struct Village(Vec<[bool; 4]>);

impl Game for Village {
    fn called(&mut self, _: &mut World, call: &Call<'_>) {
        self.0.push([WAVE, LOOT, KNOCK, DISMISS].map(|rpc| call.rpc(rpc).is_some()));
    }
}

fn village(version: Version) -> (Rig<Village>, Guest, [EntityId; 3]) {
    let server = Server::new(Village::default(), Default::default(), Seed::from_number(1));
    let mut rig = Rig::serving(server);
    let entities = [&NPC, &CHEST, &DOOR].map(|template| rig.spawn(template, 0.0, None));
    let guest = rig.join(version);
    (rig, guest, entities)
}

#[test]
fn a_strangers_call_passes_for_no_other_on_the_server() {
    let (mut rig, guest, [npc, ..]) = village(Version::Two);
    rig.act(guest, |replica| replica.call(npc, WAVE, &()).unwrap());
    rig.settle();
    assert_eq!(rig.server().game().0, [[true, false, false, false]]);
}

#[test]
fn a_call_passes_for_no_other_on_a_client_even_once_its_entity_is_gone() {
    for version in [Version::One, Version::Two] {
        let (mut rig, guest, [npc, ..]) = village(version);
        rig.edit(|world| world.call(npc, WAVE, &()).map(|()| world.destroy(npc))).unwrap();
        rig.settle();
        let Called(_, call) = &rig.events(guest)[0] else { panic!() };
        assert_eq!([WAVE, LOOT, KNOCK].map(|rpc| call.args(rpc)), [Some(()), None, None]);
        assert_eq!(call.value(DAWN), None);
    }
}

#[test]
fn a_command_passes_for_no_rpc_of_the_same_id() {
    let (mut rig, guest, _) = village(Version::Two);
    rig.edit(|world| world.broadcast(DAWN, &())).unwrap();
    rig.settle();
    let Commanded(command) = &rig.events(guest)[0] else { panic!() };
    assert_eq!((command.value(DAWN), command.args(WAVE)), (Some(()), None));
}

#[test]
fn a_property_is_read_only_from_its_own_template() {
    let (mut rig, guest, [_, chest, _]) = village(Version::Two);
    rig.edit(|world| world.set(chest, OPEN, &true)).unwrap();
    rig.settle();
    let (entity, remote) = (rig.world().entity(chest), rig.replica(guest).entity(chest));
    assert_eq!((entity.unwrap().get(OPEN), entity.unwrap().get(LEVEL)), (Some(true), None));
    assert_eq!((remote.unwrap().get(OPEN), remote.unwrap().get(LEVEL)), (Some(true), None));
}

#[test]
fn nothing_is_set_or_called_on_another_template() {
    let (mut rig, guest, [npc, ..]) = village(Version::Two);
    rig.edit(|world| {
        assert_eq!(world.set(npc, LOCKS, &1), Err(WorldError::Undeclared));
        assert_eq!(world.call(npc, KNOCK, &()), Err(WorldError::Undeclared));
        assert_eq!(world.call_on(guest.id, npc, LOOT, &()), Err(WorldError::Undeclared));
    });
    assert_eq!(rig.act(guest, |it| it.call(npc, KNOCK, &())), Err(ReplicaError::Undeclared));
}
