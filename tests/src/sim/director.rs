//! One run: it sets the stage, injects the faults, and demands convergence.

use std::collections::BTreeMap;
use std::hash::Hasher;
use std::mem;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use oudler_proto::engine::{Engine, Seed, Service, Time};
use oudler_proto::sim::{Faults, Host, World};
use oudler_proto::{bundle, feed, ogc, tarot, web};

use super::Report;
use super::client::Client;
use super::feed::{CHAOS, CHAOS_PORT};
use super::plan::{Mishap, Plan, Role};
use super::server::{Health, Server};
use super::stage::{Dice, Phase, SERVER, Shared, Stage};

/// For what the storm left in flight to land.
const LULL: Duration = Duration::from_secs(2);
/// Enough for the slowest honest recovery: a seat that times out three times.
const CONVERGENCE_LIMIT: Duration = Duration::from_mins(15);
/// Longer than any timer that the server sets for a client who has gone.
const AFTERMATH: Duration = Duration::from_hours(2);
/// Where the world's time starts on the wall clock.
const EPOCH: Duration = Duration::from_secs(1_800_000_000);

pub struct Director {
    world: World,
    stage: Shared,
    server: Host<Server>,
    is_server_up: bool,
    /// What the server's wall clock showed, or would have, at the world's start.
    wall_origin: Duration,
    clients: Vec<(Role, Host<Client>)>,
    /// The ends of the mishaps that are under way.
    repairs: BTreeMap<Time, Vec<Repair>>,
}

#[derive(Clone, Copy)]
enum Repair {
    Client(Host<Client>),
    Server,
    Restart,
    Disk,
}

impl Director {
    pub fn new(seed: u64) -> Director {
        let mut dice = Dice(Seed::from_number(seed).derive("simulator").random());
        let plan = Plan::draw(&mut dice);
        log::debug!("{plan:?}");
        let (mut world, cast) = (World::new(seed), plan.cast.clone());
        world.set_faults(plan.weather);
        let stage = Stage::new(plan, dice);

        let server = world.add(SERVER, Server::boot(&stage, EPOCH));
        let registry = world.bind(server, ogc::PORT, bundle::OGC);
        world.listen(server, tarot::PORT, bundle::TAROT, tarot::FRAMING);
        world.listen(server, feed::PORT, bundle::FEED, feed::FRAMING);
        world.listen(server, CHAOS_PORT, CHAOS, feed::FRAMING);
        world.listen(server, web::PORT, bundle::WEB, web::FRAMING);
        let tapped = stage.clone();
        world.set_tap(move |from, to: SocketAddr, payload| {
            if from == registry {
                tapped.borrow_mut().registry.sent(to, payload);
            }
        });

        let enter = |(number, role)| {
            let ip = address(role, number, &mut stage.borrow_mut().dice);
            log::debug!("client {number} is a {role:?} at {ip}");
            (role, world.add(ip, Engine::new(Client::new(role, number, ip, &stage))))
        };
        let clients = cast.into_iter().enumerate().map(enter).collect();
        let repairs = BTreeMap::new();
        Director { world, stage, server, is_server_up: true, wall_origin: EPOCH, clients, repairs }
    }

    pub fn run(mut self) -> Report {
        self.storm();
        self.calm();
        self.converge();
        let simulated = self.world.now() - Time::ZERO;
        self.empty_the_house();
        let stage = &mut *self.stage.borrow_mut();
        let (digest, counts) = (stage.digest.finish(), mem::take(&mut stage.counts.0));
        Report { runs: 1, simulated, most_clients: self.clients.len(), digest, counts }
    }

    fn storm(&mut self) {
        let end = Time::from(self.stage.borrow().plan.storm);
        while self.world.now() < end {
            let (gap, mishap) = {
                let Stage { plan, dice, .. } = &mut *self.stage.borrow_mut();
                let mishap = (!plan.mishaps.is_empty()).then(|| dice.pick(&plan.mishaps));
                (dice.millis(plan.mishap_gap / 16..=plan.mishap_gap), mishap)
            };
            self.advance_to(self.world.now() + gap);
            mishap.into_iter().for_each(|mishap| self.inject(mishap));
        }
    }

    fn calm(&mut self) {
        self.world.set_faults(Faults::default());
        mem::take(&mut self.repairs).into_values().flatten().for_each(|it| self.repair(it));
        self.world.run_for(LULL);
        self.enter(Phase::Calm);
        let calm = self.stage.borrow().plan.calm;
        self.world.run_for(calm);
    }

    fn converge(&mut self) {
        self.enter(Phase::Rest);
        let limit = self.world.now() + CONVERGENCE_LIMIT;
        loop {
            self.world.run_for(LULL);
            let (stage, server) = (self.stage.borrow(), self.world.machine(self.server));
            let laggard = self.clients.iter().enumerate().find_map(|(number, &(role, host))| {
                let how = self.world.machine(host).actor.unsettled(server, &stage)?;
                Some(format!("client {number}, a {role:?}, {how}"))
            });
            let Some(laggard) = laggard else { return };
            assert!(self.world.now() < limit, "no convergence: {laggard}");
        }
    }

    /// Once all have gone for long enough, the server must keep nothing but their tables, which wait.
    fn empty_the_house(&mut self) {
        self.clients.iter().for_each(|&(_, host)| self.world.crash(host));
        for _ in 0..2 {
            self.world.run_for(LULL);
            self.world.set_clock(self.server, self.world.clock(self.server) + AFTERMATH);
        }
        // A server takes a jump for a pause, and gives hosts time to be heard again.
        self.world.run_for(AFTERMATH);
        self.world.machine(self.server).check_empty(&mut self.stage.borrow_mut());
    }

    fn enter(&mut self, phase: Phase) {
        log::debug!("{:?}: {phase:?}", self.world.now() - Time::ZERO);
        self.stage.borrow_mut().phase = phase;
    }

    fn advance_to(&mut self, time: Time) {
        while let Some(due) = self.repairs.first_entry().filter(|due| *due.key() <= time) {
            let (at, repairs) = due.remove_entry();
            self.world.run_for(at - self.world.now());
            repairs.into_iter().for_each(|repair| self.repair(repair));
        }
        self.world.run_for(time - self.world.now());
    }

    fn inject(&mut self, mishap: Mishap) {
        let (number, span, jump, back) = {
            let dice = &mut self.stage.borrow_mut().dice;
            let number = dice.below(self.clients.len());
            (number, dice.millis(20..=60_000), dice.millis(100..=3_600_000), dice.one_in(3))
        };
        let (world, server, client) = (&mut self.world, self.server, self.clients[number].1);
        log::debug!("{:?}: {mishap:?}, client {number}, {span:?}", world.now() - Time::ZERO);
        let jumped = |time: Time| if back { time - span / 16 } else { time + jump };
        match mishap {
            Mishap::Stall => world.set_reading(client, false),
            Mishap::Reset => world.reset_connections(client),
            Mishap::Unplug => world.set_reachable(client, false),
            Mishap::Rebind => _ = world.bind(client, 0, Service::MAIN),
            Mishap::ClientClock => world.set_clock(client, jumped(world.clock(client))),
            Mishap::ServerStall => world.set_reading(server, false),
            Mishap::ServerUnplug => world.set_reachable(server, false),
            Mishap::DiskFull => self.stage.borrow_mut().disk.health = Health::Full,
            Mishap::DiskHang => self.stage.borrow_mut().disk.health = Health::Hung,
            _ if !self.is_server_up => return,
            Mishap::ServerClock => {
                let from = world.clock(server);
                world.set_clock(server, jumped(from));
                self.stage.borrow_mut().registry.clock_jumped(from, jumped(from));
            }
            Mishap::WallClock => {
                let set = |wall| if back { wall - jump } else { wall + jump };
                self.wall_origin = set(self.wall_origin);
                world.with(server, |server, _, _| server.wall_origin = set(server.wall_origin));
            }
            Mishap::Crash | Mishap::Stop => self.kill(mishap == Mishap::Stop),
        }
        let (repair, span) = match mishap {
            Mishap::Stall | Mishap::Unplug => (Some(Repair::Client(client)), span),
            Mishap::ServerStall | Mishap::ServerUnplug => (Some(Repair::Server), span / 4),
            Mishap::DiskFull | Mishap::DiskHang => (Some(Repair::Disk), span / 2),
            Mishap::Crash | Mishap::Stop => (Some(Repair::Restart), span / 8),
            _ => (None, span),
        };
        self.repairs.entry(self.world.now() + span).or_default().extend(repair);
        let stage = &mut *self.stage.borrow_mut();
        stage.excused |= mishap.excuses();
        stage.counts.add(mishap.name());
    }

    fn kill(&mut self, cleanly: bool) {
        if cleanly {
            self.world.stop(self.server);
            self.world.run_for(Duration::ZERO);
        }
        self.world.with(self.server, |server, now, out| server.die(now, cleanly, out));
        self.world.crash(self.server);
        self.is_server_up = false;
    }

    fn repair(&mut self, repair: Repair) {
        let world = &mut self.world;
        match repair {
            Repair::Client(client) => {
                world.set_reading(client, true);
                world.set_reachable(client, true);
            }
            Repair::Server => {
                world.set_reading(self.server, true);
                world.set_reachable(self.server, true);
            }
            Repair::Disk => self.stage.borrow_mut().disk.health = Health::Sound,
            Repair::Restart => {
                log::debug!("{:?}: restart", world.now() - Time::ZERO);
                let wall = self.wall_origin + (world.now() - Time::ZERO);
                world.restart(self.server, Server::boot(&self.stage, wall));
                world.set_clock(self.server, Time::ZERO);
                self.is_server_up = true;
            }
        }
    }
}

/// Clients come from few enough places to share some, and vandals share none with the others.
fn address(role: Role, number: usize, dice: &mut Dice) -> IpAddr {
    let (site, host) = (dice.below(64) as u8, 1 + dice.below(3) as u8);
    let site = if dice.one_in(3) { 0 } else { site };
    match dice.below(6) {
        _ if role == Role::Vandal => [203, 0, 113, host].into(),
        _ if role == Role::Player => [10, 2, (number / 256) as u8, number as u8].into(),
        0 => [127, 0, site, host].into(),
        // Plain browsers that shared a site would soon use up its quota of subscribers.
        _ if role == Role::OldBrowser => [10, 1, dice.below(256) as u8, host].into(),
        1 => [0x2001, 0xdb8, site.into(), host.into(), 0, 0, 0, 1].into(),
        _ => [10, 0, site, host].into(),
    }
}
