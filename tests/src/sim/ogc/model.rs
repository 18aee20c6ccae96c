//! A registry as a plain list, which the real one must equal after each step.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use oudler_proto::engine::{Bucket, Input, Machine, Time, host_block, site_block};
use oudler_proto::ogc::wire::extended::{self, Ask, Secret};
use oudler_proto::ogc::wire::plain;
use oudler_proto::ogc::{Allowance, Game, Listing, Origin, Registry, RegistryConfig, Stats};

use super::sent::Sent;
use crate::sim::stage::{Counts, SERVER};

/// What a crash may lose.
const LAST_SECOND: Duration = Duration::from_secs(1);
/// Records hold whole milliseconds.
const ROUNDING: Duration = Duration::from_millis(2);
/// The least silence for which a game is dropped, once another wants its port or its quota.
const ROLL_CALL: Duration = Duration::from_millis(3500);
/// An expiry that is later than this shows that the registry was paused.
const PAUSE: Duration = Duration::from_secs(5);

pub struct Model {
    config: RegistryConfig,
    now: Time,
    /// When the last process ended, and whether it stopped cleanly.
    death: (Time, bool),
    /// After a pause, the time until which a proven game that comes due may get another life.
    deaf_until: Time,
    /// In order of last change.
    rows: Vec<Row>,
    /// Each state that each id has had, in any process.
    past: BTreeMap<u32, Vec<(Option<Owner>, u32, Listing)>>,
    /// When this process last heard of each id, or dropped it.
    touched: BTreeMap<u32, Time>,
    /// The ids that a crash may have left in any state.
    in_doubt: BTreeSet<u32>,
    /// When each proven game last expired. One that a roll call dropped may come back over quota.
    dropped: Vec<(Owner, Time)>,
    births: BTreeMap<(Origin, IpAddr), Bucket>,
    stats: Stats,
    sent: Sent,
}

#[derive(Clone, Debug)]
struct Row {
    owner: Owner,
    revision: u32,
    listing: Listing,
    /// The earliest and the latest that it may expire. They differ after a restart, a pause or a roll
    /// call.
    expires: (Time, Time),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Owner {
    Sender(SocketAddr),
    Secret(Secret),
}

/// The registry is to refuse a request.
struct Refused;

impl Model {
    pub fn new(config: RegistryConfig) -> Model {
        Model {
            config,
            now: Time::ZERO,
            death: (Time::ZERO, true),
            deaf_until: Time::ZERO,
            rows: Vec::new(),
            past: BTreeMap::new(),
            touched: BTreeMap::new(),
            in_doubt: BTreeSet::new(),
            dropped: Vec::new(),
            births: BTreeMap::new(),
            stats: Stats::default(),
            sent: Sent::default(),
        }
    }

    /// How many games the hosts have listed.
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Whether the registry has ever listed what a client was told.
    pub fn has_listed(&self, told: &Listing) -> bool {
        let as_plain = |listing: &Listing| {
            let game = Game { tags: Vec::new(), ..listing.game.clone() };
            Listing { origin: Origin::Plain, game, ..listing.clone() }
        };
        let mut states = self.past.get(&told.id).into_iter().flatten().rev();
        states.any(|(.., listing)| listing == told || as_plain(listing) == *told)
    }

    /// Checks a datagram that the registry sends.
    pub fn sent(&mut self, to: SocketAddr, payload: &[u8]) {
        self.sent.check(self.now, &self.config, to, payload);
    }

    /// Follows an input or a command that the registry has just taken, and compares.
    pub fn step(
        &mut self,
        now: Time,
        input: Option<Input<'_>>,
        real: &Registry,
        counts: &mut Counts,
    ) {
        let (stats, rows) = (real.stats(), self.rows.len());
        let before = mem::replace(&mut self.stats, stats);
        self.now = now;
        let mut changed = stats.changes != before.changes;
        if let Some(Input::Datagram { from, payload }) = input {
            let challenged = stats.challenged > before.challenged;
            if let Some(outcome) = self.hear(from.remote, payload, challenged, real) {
                let refused = stats.refused > before.refused;
                assert_eq!(refused, outcome.is_err(), "refusal of {}", payload.escape_ascii());
                changed |= outcome.unwrap_or(false);
                counts.add(if refused { "ogc: games refused" } else { "ogc: games announced" });
            }
        }
        if input == Some(Input::Timer) {
            self.allow_for_pause();
        }
        if stats.expired > before.expired {
            let listed: BTreeSet<_> = real.games(SERVER).map(|listing| listing.id).collect();
            let is_ghost = |row: &Row| now < row.expires.1 && row.listing.origin == Origin::Proven;
            if self.rows.iter().any(|row| is_ghost(row) && !listed.contains(&row.listing.id)) {
                counts.add("ogc: ghosts dropped");
            }
            self.dropped.retain(|&(_, at)| now - at < self.config.proven.game_life);
            let gone = self.rows.iter().filter(|row| !listed.contains(&row.listing.id));
            let gone = gone.filter(|row| row.listing.origin == Origin::Proven);
            self.dropped.extend(gone.map(|row| (row.owner, now)));
            self.remove(|row| row.expires.0 <= now && !listed.contains(&row.listing.id));
            counts.add("ogc: expiries");
        }
        if changed || rows != self.rows.len() {
            self.compare(real);
            counts.add("ogc: lists compared with the model");
        }
        if input == Some(Input::Timer) {
            let due = self.rows.iter().map(|row| row.expires.1).min().unwrap_or(Time::MAX);
            assert!(real.deadline().unwrap_or(Time::MAX) <= due, "a game will outlive its time");
        }
    }

    /// A jump gives the disk no time to write, so it makes no change older.
    pub fn clock_jumped(&mut self, from: Time, to: Time) {
        let skipped = to - from.max(self.now);
        self.touched.values_mut().for_each(|at| *at += skipped);
    }

    pub fn died(&mut self, now: Time, cleanly: bool) {
        let recent = self.touched.iter().filter(|&(_, &at)| !cleanly && now - at <= LAST_SECOND);
        self.in_doubt = recent.map(|(&id, _)| id).collect();
        self.death = (now, cleanly);
    }

    /// Checks what a new process has restored, and goes on from there. The wall clock has no say.
    pub fn restarted(&mut self, real: &Registry, durable: bool, counts: &mut Counts) {
        let (uptime, was_clean) = (self.death.0 - Time::ZERO, self.death.1);
        let is_sure = |id: &u32| durable && !self.in_doubt.contains(id);
        let mut before: BTreeMap<_, _> =
            self.rows.drain(..).map(|it| (it.listing.id, it)).collect();
        for listing in real.games(SERVER).map(|listing| listing.owned()) {
            let life = Time::from(allowance(&self.config, listing.origin).game_life);
            let row = if is_sure(&listing.id) {
                let row = before.remove(&listing.id).filter(|row| row.listing == listing);
                let row = row.unwrap_or_else(|| panic!("a restart brought back {listing:?}"));
                // A crash forgets the time since the last save.
                let latest = if was_clean { row.expires.1 + ROUNDING - uptime } else { life };
                let expires = match listing.origin {
                    Origin::Plain => (row.expires.0 - uptime - ROUNDING, latest),
                    _ => (life, life),
                };
                counts.add("ogc: games restored exactly");
                Row { expires, ..row }
            } else {
                let mut states = self.past.get(&listing.id).into_iter().flatten().rev();
                let Some(&(Some(owner), revision, _)) = states.find(|(.., it)| *it == listing)
                else {
                    panic!("a restart made up {listing:?}");
                };
                Row { owner, revision, listing, expires: (Time::ZERO, life) }
            };
            self.rows.push(row);
        }
        for (_, row) in before.into_iter().filter(|(id, _)| is_sure(id)) {
            let was_over = row.expires.0 - uptime - ROUNDING == Time::ZERO;
            assert!(was_over && row.listing.origin == Origin::Plain, "a restart lost {row:?}");
        }
        self.touched.clear();
        self.dropped.clear();
        self.births.clear();
        self.deaf_until = Time::ZERO;
        self.sent.restart(durable);
        (self.now, self.stats) = (Time::ZERO, real.stats());
    }

    /// For an announcement, returns whether it is refused or else changes the list.
    fn hear(
        &mut self,
        from: SocketAddr,
        payload: &[u8],
        challenged: bool,
        real: &Registry,
    ) -> Option<Result<bool, Refused>> {
        let sender = Owner::Sender(from);
        if let Some(request) = extended::Request::decode(payload) {
            self.sent.heard(from, &request, challenged);
            match request.ask {
                _ if challenged => {}
                Ask::Announce { secret, revision, port, game } => {
                    let at = SocketAddr::new(from.ip(), if port == 0 { from.port() } else { port });
                    let outcome = self.announce(Owner::Secret(secret), revision, at, &game, real);
                    if outcome.is_ok() && port == 0 {
                        self.remove(|row| row.owner == sender);
                    }
                    return Some(outcome);
                }
                Ask::Withdraw { secret } => {
                    self.remove(|row| row.owner == Owner::Secret(secret) || row.owner == sender);
                }
                _ => {}
            }
        } else if payload.len() <= self.config.fields.plain_datagram {
            match plain::Request::decode(payload) {
                Ok(plain::Request::Game(game)) => {
                    return Some(self.announce(sender, 0, from, &game, real));
                }
                Ok(plain::Request::Quit) => self.remove(|row| row.owner == sender),
                _ => {}
            }
        }
        None
    }

    fn announce(
        &mut self,
        owner: Owner,
        revision: u32,
        at: SocketAddr,
        game: &Game<&[u8]>,
        real: &Registry,
    ) -> Result<bool, Refused> {
        self.config.fields.check(game).or(Err(Refused))?;
        let origin = if let Owner::Sender(_) = owner { Origin::Plain } else { Origin::Proven };
        let known = self.rows.iter().position(|row| row.owner == owner);
        let id = match known.map(|index| &self.rows[index]) {
            Some(row) if revision < row.revision => return Ok(false),
            Some(row) => row.listing.id,
            None => {
                let is_new = |it: Listing<&[u8]>| {
                    it.origin == origin && self.rows.iter().all(|row| row.listing.id != it.id)
                };
                let is_back = self.dropped.iter().any(|&(other, _)| other == owner)
                    && real.games(SERVER).last().is_some_and(is_new);
                let admitted = self.admit(origin, at.ip(), if is_back { 2 } else { 1 });
                if admitted.is_err() && origin == Origin::Proven {
                    self.call_roll(at.ip(), None);
                }
                admitted?;
                let id = real.games(SERVER).last().map_or(0, |newest| newest.id);
                assert!(!self.touched.contains_key(&id), "id {id} is not a new one");
                self.sent.check_unused(id);
                id
            }
        };
        let listing = Listing {
            id,
            host: at.ip().into(),
            port: at.port(),
            also: None,
            origin,
            game: clean(game),
        };
        let changed = known.is_none_or(|index| self.rows[index].listing != listing);
        let has_moved =
            known.is_none_or(|index| self.rows[index].listing.socket_addr() != Some(at));
        if has_moved && origin == Origin::Proven {
            self.call_roll(at.ip(), Some(at.port()));
        }
        let expires = self.now + allowance(&self.config, origin).game_life;
        let row = Row { owner, revision, listing, expires: (expires, expires) };
        self.touched.insert(id, self.now);
        self.remember(Some(owner), revision, &row.listing);
        known.into_iter().for_each(|index| _ = self.rows.remove(index));
        self.rows.insert(known.filter(|_| !changed).unwrap_or(self.rows.len()), row);
        Ok(changed)
    }

    fn admit(&mut self, origin: Origin, ip: IpAddr, quotas: u32) -> Result<(), Refused> {
        let (allowance, trust) = (allowance(&self.config, origin), &self.config.trust);
        let peers = self.rows.iter().filter(|row| row.listing.origin == origin);
        let hosts = peers.filter_map(|row| row.listing.host.ip());
        let near = |block: fn(IpAddr) -> IpAddr| {
            hosts.clone().filter(|&other| block(other) == block(ip)).count() as u32
        };
        let births = self.births.entry((origin, host_block(ip))).or_default();
        let admitted = (hosts.clone().count() as u32) < allowance.games.total
            && (trust.contains(ip)
                || (near(host_block) / quotas < allowance.games.per_address
                    && near(site_block) / quotas < allowance.games.per_site
                    && births.take(self.now, allowance.new_games, 1)));
        if admitted { Ok(()) } else { Err(Refused) }
    }

    fn allow_for_pause(&mut self) {
        let (now, life) = (self.now, self.config.proven.game_life);
        let is_proven = |row: &Row| row.listing.origin == Origin::Proven;
        let due = |row: &Row| if is_proven(row) { row.expires.1 } else { row.expires.0 };
        if self.rows.iter().any(|row| now - due(row) > PAUSE) {
            self.deaf_until = now + life / 3;
        }
        for row in self.rows.iter_mut().filter(|row| is_proven(row)) {
            if row.expires.1 <= now && row.expires.1 < self.deaf_until {
                row.expires.1 = now + life;
            }
        }
    }

    /// Lets the proven games of an address, or of one of its ports, end unless they are heard soon.
    fn call_roll(&mut self, ip: IpAddr, port: Option<u16>) {
        for Row { listing, expires, .. } in &mut self.rows {
            let is_there = listing.host.ip().map(host_block) == Some(host_block(ip))
                && port.is_none_or(|port| port == listing.port);
            if is_there && listing.origin == Origin::Proven {
                expires.0 = expires.0.min(self.now + ROLL_CALL);
            }
        }
    }

    fn remove(&mut self, gone: impl Fn(&Row) -> bool) {
        for row in self.rows.extract_if(.., |row| gone(row)) {
            self.touched.insert(row.listing.id, self.now);
        }
    }

    fn remember(&mut self, owner: Option<Owner>, revision: u32, listing: &Listing) {
        let states = self.past.entry(listing.id).or_default();
        if states.last().is_none_or(|last| (last.0, last.1, &last.2) != (owner, revision, listing))
        {
            states.push((owner, revision, listing.clone()));
        }
    }

    fn compare(&mut self, real: &Registry) {
        let (mut expected, mut own) =
            (self.rows.iter().map(|row| row.listing.borrowed()), Vec::new());
        for listing in real.games(SERVER) {
            if listing.origin == Origin::Own {
                own.push(listing);
            } else {
                assert_eq!(Some(listing), expected.next(), "the registry differs from its model");
            }
        }
        assert_eq!(None, expected.next(), "the registry differs from its model");
        drop(expected);
        for listing in own {
            if self.touched.insert(listing.id, self.now).is_none() {
                self.sent.check_unused(listing.id);
            }
            self.remember(None, 0, &listing.owned());
        }
    }
}

fn allowance(config: &RegistryConfig, origin: Origin) -> &Allowance {
    if origin == Origin::Plain { &config.plain } else { &config.proven }
}

/// A game as the protocol says that it is listed.
fn clean(game: &Game<&[u8]>) -> Game {
    let mut game = game.owned();
    let fields = [&mut game.game, &mut game.version, &mut game.name, &mut game.net_type];
    let bytes = fields.into_iter().chain([&mut game.status]).chain(&mut game.data).flatten();
    bytes.filter(|byte| byte.is_ascii_control()).for_each(|byte| *byte = b'?');
    let characters = game.status.utf8_chunks().flat_map(|run| {
        run.valid().chars().map(char::len_utf8).chain(run.invalid().iter().map(|_| 1))
    });
    game.status.truncate(characters.take(6).sum());
    game
}
