//! A small game, and a virtual network to play it on.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

use oudler_proto::engine::{ConnId, Encode, Endpoint, Engine, Rate, Seed, Service};
use oudler_proto::feed::wire::{ToClient, ToServer, Version};
use oudler_proto::feed::{
    self, Audience, Call, Caller, ClientId, Command, EntityId, Game, Joiner, Pose, Property,
    Replica, ReplicaConfig, ReplicaEvent, Rpc, Rule, Server, ServerConfig, Step, Template, World,
};
use oudler_proto::sim::{self, Faults, Host, Probe};

const HERO_AND_CART: &[u32] = &[1, 2];
pub const ALL: &[u32] = &[1, 2, 3];

pub const SHOUT: Rpc<str> =
    Rpc::new(HERO_AND_CART, 0, Caller::Owner, Audience::All).rate(Rate::new(5, 5));
pub const POKE: Rpc<u32> = Rpc::new(HERO_AND_CART, 1, Caller::Viewer, Audience::Owner);
pub const WAVE: Rpc<u32> = Rpc::new(HERO_AND_CART, 2, Caller::Viewer, Audience::Others);
pub const PRAY: Rpc<u32> = Rpc::new(HERO_AND_CART, 3, Caller::Owner, Audience::Server);
pub const BOOM: Rpc<u32> = Rpc::new(ALL, 4, Caller::Server, Audience::All);
pub const HEALTH: Property<u32> = Property::new(ALL, 0);
pub const SECRET: Property<u32> = Property::new(HERO_AND_CART, 1).owner_only();
pub const VOTE: Command<u32> = Command::new(200).rate(Rate::new(2, 1));

const RULES: &[Rule] = &[
    SHOUT.rule(),
    POKE.rule(),
    WAVE.rule(),
    PRAY.rule(),
    BOOM.rule(),
    HEALTH.rule(),
    SECRET.rule(),
];
pub const HERO: Template = Template::new(1).steerable().rewindable().with(RULES);
pub const CART: Template = Template::new(2).steerable().claimable().outlives_owner().with(RULES);
pub const ROCK: Template = Template::new(3).with(&[BOOM.rule(), HEALTH.rule()]);

pub const VERSIONS: [Version; 2] = [Version::One, Version::Two];
/// Nothing can be steered past this x.
pub const WALL: f32 = 500.0;
/// The game allows no call with this number.
pub const UNLUCKY: u32 = 13;

/// Notes what it hears.
#[derive(Default)]
pub struct Yard {
    pub heard: Vec<(ClientId, u32)>,
}

fn number(call: &Call<'_>) -> Option<u32> {
    let argument = [POKE, WAVE, PRAY].into_iter().find_map(|rpc| call.rpc(rpc));
    argument.map(|(_, number)| number).or(call.command(VOTE))
}

impl Game for Yard {
    const COMMANDS: &'static [Rule] = &[VOTE.rule()];

    fn admit(&mut self, _: &World, joiner: &Joiner<'_>) -> Result<(), String> {
        if joiner.credentials == b"troll" { Err("no trolls".into()) } else { Ok(()) }
    }

    fn steer(&mut self, _: &World, step: &Step<'_>) -> Pose {
        let [x, y, z] = step.to.position;
        Pose { position: [x.min(WALL), y, z], ..step.to }
    }

    fn allow(&mut self, _: &World, call: &Call<'_>) -> bool {
        number(call) != Some(UNLUCKY)
    }

    fn called(&mut self, _: &mut World, call: &Call<'_>) {
        self.heard.extend(number(call).map(|number| (call.client, number)));
    }

    fn is_awake(&self, _: &World) -> bool {
        false
    }
}

/// A game that only keeps the ticks coming.
pub struct Awake;

impl Game for Awake {}

pub fn at(x: f32) -> Pose {
    Pose::at([x, 0.0, 0.0])
}

pub struct Rig<G = Yard> {
    pub net: sim::World,
    pub server: Host<Server<G>>,
    pub addr: SocketAddr,
}

/// A replica, and the server's name for it.
#[derive(Clone, Copy)]
pub struct Guest {
    pub host: Host<Replica>,
    pub id: ClientId,
}

/// A client that says only what a test tells it to.
#[derive(Clone, Copy)]
pub struct Raw {
    pub host: Host<Probe>,
    pub conn: ConnId,
    pub id: ClientId,
}

impl Rig {
    pub fn new() -> Rig {
        Rig::with(ServerConfig::default())
    }

    pub fn with(config: ServerConfig) -> Rig {
        Rig::serving(Server::new(Yard::default(), config, Seed::from_number(1)))
    }
}

impl<G: Game + 'static> Rig<G> {
    pub fn serving(server: Server<G>) -> Rig<G> {
        let mut net = sim::World::new(1);
        let server = net.add([10, 0, 0, 1].into(), Engine::new(server));
        let addr = net.listen(server, feed::PORT, Service::MAIN, feed::FRAMING);
        Rig { net, server, addr }
    }

    pub fn set_latency(&mut self, millis: u64) {
        self.net.set_faults(Faults { latency: Duration::from_millis(millis), ..Faults::default() });
    }

    pub fn run(&mut self, millis: u64) {
        self.net.run_for(Duration::from_millis(millis));
    }

    /// Long enough for a few ticks and round trips.
    pub fn settle(&mut self) {
        self.run(300);
    }

    pub fn server(&self) -> &Server<G> {
        self.net.machine(self.server)
    }

    pub fn world(&self) -> &World {
        self.server().world()
    }

    pub fn edit<R>(&mut self, edit: impl FnOnce(&mut World) -> R) -> R {
        self.net.with(self.server, |server, _, _| edit(server.world_mut()))
    }

    pub fn spawn(
        &mut self,
        template: &'static Template,
        x: f32,
        owner: Option<ClientId>,
    ) -> EntityId {
        self.edit(|world| {
            let id = world.spawn(template, at(x)).unwrap();
            world.transfer(id, owner).unwrap();
            id
        })
    }

    pub fn config(&self, version: Version, credentials: &str) -> ReplicaConfig {
        let usual = ReplicaConfig::new(Endpoint::tcp(self.addr, feed::FRAMING));
        ReplicaConfig { version, credentials: credentials.into(), ..usual }
    }

    pub fn start(&mut self, config: ReplicaConfig) -> Host<Replica> {
        self.net.add([10, 0, 0, 2].into(), Engine::new(Replica::new(config)))
    }

    /// Returns as soon as the server has admitted it.
    pub fn begin_joining(&mut self, config: ReplicaConfig) -> Guest {
        let (host, server, joins) = (self.start(config), self.server, self.server().stats().joins);
        let admitted = |net: &mut sim::World| net.machine(server).stats().joins > joins;
        assert!(self.net.run_until(Duration::from_secs(5), admitted));
        Guest { host, id: self.world().clients().last().unwrap() }
    }

    /// Joins, and drops the events of joining.
    pub fn join(&mut self, version: Version) -> Guest {
        let guest = self.begin_joining(self.config(version, ""));
        self.settle();
        self.events(guest);
        guest
    }

    pub fn replica(&self, guest: Guest) -> &Replica {
        self.net.machine(guest.host)
    }

    pub fn act<R>(&mut self, guest: Guest, act: impl FnOnce(&mut Replica) -> R) -> R {
        self.net.with(guest.host, |replica, _, _| act(replica))
    }

    pub fn events(&mut self, guest: Guest) -> Vec<ReplicaEvent> {
        self.net.events(guest.host)
    }

    pub fn ids(&self, guest: Guest) -> Vec<EntityId> {
        self.replica(guest).entities().map(|entity| entity.id()).collect()
    }

    pub fn poses(&self, guest: Guest) -> BTreeMap<EntityId, Pose> {
        self.replica(guest).entities().map(|entity| (entity.id(), entity.pose())).collect()
    }

    pub fn true_poses(&self) -> BTreeMap<EntityId, Pose> {
        self.world().entities().map(|entity| (entity.id(), entity.pose())).collect()
    }

    pub fn connect(&mut self) -> Raw {
        let host = self.net.add([10, 0, 0, 3].into(), Engine::new(Probe::default()));
        let server = Endpoint::tcp(self.addr, feed::FRAMING);
        let conn = self.net.with(host, |_, _, out| out.dial(&server));
        self.run(10);
        Raw { host, conn, id: ClientId(0) }
    }

    /// Joins, and drops the packets of joining.
    pub fn raw(&mut self, version: Version) -> Raw {
        let raw = self.connect();
        self.send(raw, ToServer::Handshake { version: version as i32 });
        if version == Version::Two {
            self.send(raw, ToServer::Join { token: None, credentials: b"" });
        }
        self.settle();
        self.packets(raw);
        Raw { id: self.world().clients().last().unwrap(), ..raw }
    }

    pub fn send(&mut self, raw: Raw, packet: impl Encode) {
        self.net.with(raw.host, |_, _, out| out.send(raw.conn, packet));
    }

    /// Takes what a raw client has received.
    pub fn packets(&mut self, raw: Raw) -> Vec<ToClient<'static>> {
        let taken = self.net.with(raw.host, |probe, _, _| std::mem::take(&mut probe.messages));
        taken.into_iter().map(|bytes| ToClient::decode(bytes.leak()).unwrap()).collect()
    }

    pub fn is_closed(&self, raw: Raw) -> bool {
        !self.net.machine(raw.host).closed.is_empty()
    }
}
