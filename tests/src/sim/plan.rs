//! What one run is made of.
//!
//! Each run leaves out most kinds of fault and some kinds of client, and shrinks a few limits. A
//! fault that is always on would hide the bugs that need its absence.

use std::time::Duration;

use oudler_proto::engine::Rate;
use oudler_proto::feed::wire::Scale;
use oudler_proto::ogc::{Quota, RegistryConfig};
use oudler_proto::sim::Faults;
use oudler_proto::{feed, tarot};

use super::stage::{Dice, SERVER};

#[derive(Debug)]
pub struct Plan {
    pub storm: Duration,
    pub calm: Duration,
    pub cast: Vec<Role>,
    /// The longest that a client waits between two whims, in milliseconds.
    pub tempo: u64,
    pub weather: Faults,
    pub mishaps: Vec<Mishap>,
    /// The longest wait between two of them, in milliseconds.
    pub mishap_gap: u64,
    pub has_store: bool,
    /// Whether tables wait in the store alone, and not in memory too.
    pub fetches: bool,
    pub registry: RegistryConfig,
    pub tarot: tarot::ServerConfig,
    pub feed: feed::ServerConfig,
    /// How many entities the feed may have.
    pub population: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Host,
    Browser,
    OldHost,
    OldBrowser,
    Person,
    Player,
    Tagger,
    Visitor,
    Vandal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mishap {
    Stall,
    Reset,
    Unplug,
    Rebind,
    ClientClock,
    ServerStall,
    ServerUnplug,
    ServerClock,
    WallClock,
    Crash,
    Stop,
    DiskFull,
    DiskHang,
}

impl Mishap {
    /// Whether it voids the server's promises about saving.
    pub fn excuses(self) -> bool {
        matches!(self, Self::DiskFull | Self::DiskHang)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Stall | Self::ServerStall => "fault: stalled reader",
            Self::Reset => "fault: reset",
            Self::Unplug | Self::ServerUnplug => "fault: outage",
            Self::Rebind => "fault: new NAT port",
            Self::ClientClock | Self::ServerClock | Self::WallClock => "fault: clock jump",
            Self::Crash => "fault: server crash",
            Self::Stop => "fault: server stop",
            Self::DiskFull | Self::DiskHang => "fault: bad disk",
        }
    }
}

impl Plan {
    pub fn draw(dice: &mut Dice) -> Plan {
        let crowd = match dice.below(200) {
            0 => 200 + dice.below(300),
            1..11 => 20 + dice.below(40),
            _ => 3 + dice.below(10),
        };
        let longest_storm = if crowd < 20 { 240_000 } else { 60_000 };
        let population = match dice.below(200) {
            0 if crowd < 20 => 8_000,
            1..30 => 200,
            _ => 4 + dice.below(30),
        };
        Plan {
            storm: Duration::from_secs(15) + dice.millis(10_000..=longest_storm),
            calm: dice.millis(5_000..=40_000),
            cast: cast(dice, crowd),
            tempo: dice.pick(if crowd < 20 {
                &[300, 2_000, 2_000, 10_000]
            } else {
                &[3_000, 10_000]
            }),
            weather: weather(dice),
            mishaps: mishaps(dice),
            mishap_gap: dice.pick(&[1_000, 8_000, 30_000]),
            has_store: !dice.one_in(6),
            fetches: !dice.one_in(4),
            registry: registry(dice),
            tarot: tarot(dice),
            feed: feed(dice),
            population,
        }
    }
}

fn cast(dice: &mut Dice, crowd: usize) -> Vec<Role> {
    use Role::*;
    let troupes: [&[Role]; 7] = [
        &[Host, Host, Browser],
        &[OldHost, OldHost, OldBrowser],
        &[Person, Person, Person, Person],
        &[Player, Player, Player],
        &[Person],
        &[Visitor, Tagger],
        &[Vandal],
    ];
    let mut roles = dice.pick(&troupes[..4]).to_vec();
    roles.extend(troupes.into_iter().filter(|_| dice.one_in(3)).flatten());
    (0..crowd).map(|_| dice.pick(&roles)).collect()
}

fn weather(dice: &mut Dice) -> Faults {
    Faults {
        latency: dice.millis(1..=100),
        jitter: Duration::from_millis(dice.pick(&[0, 0, 5, 100, 1_500])),
        loss: dice.pick(&[0.0, 0.0, 0.02, 0.2, 0.5]),
        duplication: dice.pick(&[0.0, 0.0, 0.02, 0.3]),
        short_writes: dice.pick(&[0.0, 0.0, 0.1, 0.7]),
        window: dice.pick(&[64 << 10, 64 << 10, 2 << 10, 100]),
    }
}

fn mishaps(dice: &mut Dice) -> Vec<Mishap> {
    use Mishap::*;
    let common =
        [Stall, Reset, Unplug, Rebind, ClientClock, ServerStall, ServerUnplug, Crash, Stop];
    let mut mishaps: Vec<_> = common.into_iter().filter(|_| dice.one_in(2)).collect();
    mishaps.extend([ServerClock, WallClock].into_iter().filter(|_| dice.one_in(4)));
    // Most runs should check the promises about saving.
    mishaps.extend([DiskFull, DiskHang].into_iter().filter(|_| dice.one_in(8)));
    mishaps
}

fn registry(dice: &mut Dice) -> RegistryConfig {
    let mut config = RegistryConfig { bound_address: SERVER, ..RegistryConfig::default() };
    let games = match dice.below(6) {
        0 => Quota { total: 8, per_address: 3, per_site: 5 },
        _ => Quota { total: 2_000, ..config.plain.games },
    };
    (config.plain.games, config.proven.games) = (games, games);
    if dice.one_in(3) {
        config.plain.game_life = dice.millis(5_000..=60_000);
    }
    if dice.one_in(6) {
        config.plain.new_games = Rate::new(2, 1);
        config.proven.new_games = Rate::new(2, 1);
    }
    if dice.one_in(4) {
        config.token_life = dice.millis(2_000..=30_000);
    }
    if dice.one_in(5) {
        config.tombstones = 1 + dice.below(16);
    }
    if dice.one_in(4) {
        config.max_window = dice.pick(&[1, 2, 8]);
    }
    if dice.one_in(4) {
        config.work_per_turn = dice.pick(&[1, 4]);
    }
    if dice.one_in(8) {
        config.first_id = i32::MAX as u32 - dice.below(20) as u32;
    }
    config
}

fn tarot(dice: &mut Dice) -> tarot::ServerConfig {
    let mut config = tarot::ServerConfig::default();
    config.reservation = config.absence;
    if dice.one_in(2) {
        config.turn_clock = Some(dice.millis(1_000..=10_000));
    }
    if dice.one_in(4) {
        config.absence = dice.millis(2_000..=30_000);
        config.reservation = config.absence / 2;
        config.idle_table = dice.millis(10_000..=60_000);
        config.lobby_silence = dice.millis(5_000..=60_000);
    }
    if dice.one_in(6) {
        (config.connections.total, config.connections.per_address) = (3 + dice.below(8), 2);
    }
    if dice.one_in(6) {
        (config.max_tables, config.tables_per_address, config.max_watchers) = (3, 1, 1);
    }
    if dice.one_in(8) {
        (config.max_waiting, config.waiting_memory) = (1 + dice.below(3), dice.below(8_000));
    }
    if dice.one_in(5) {
        (config.limits.high_water, config.limits.max_backlog) = (512, 32 << 10);
    }
    if dice.one_in(4) {
        config.sheet_rows = dice.below(3);
    }
    config.thinkers = dice.pick(&[0, 1, 4]);
    config.shuffle_seed = dice.one_in(2).then(|| dice.seed());
    config
}

fn feed(dice: &mut Dice) -> feed::ServerConfig {
    let mut config = feed::ServerConfig {
        tick: Duration::from_millis(dice.pick(&[50, 100, 250, 250])),
        scale: dice.pick(&[Scale(64), Scale(4), Scale::EXACT]),
        cell_size: dice.pick(&[4.0, 32.0]),
        view_margin: dice.pick(&[0.0, 0.1]),
        ..feed::ServerConfig::default()
    };
    if dice.one_in(3) {
        config.max_backlog = 128 << 10;
    }
    if dice.one_in(3) {
        config.grace = dice.millis(100..=5_000);
    }
    if dice.one_in(8) {
        config.connections.total = 3;
    }
    if dice.one_in(8) {
        config.first_id = feed::EntityId(i32::MAX as u32 - dice.below(20) as u32);
    }
    config
}
