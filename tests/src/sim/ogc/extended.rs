//! Our own host and browser.

use std::collections::BTreeMap;
use std::net::IpAddr;

use oudler_proto::engine::{Child, Input, Time};
use oudler_proto::ogc::{
    self, BrowserCommand, BrowserConfig, BrowserEvent, Family, Filter, Game, HostCommand,
    HostConfig, HostEvent, Listing, Origin, Refusal,
};

use super::{KINDS, REGISTRY, any_game};
use crate::sim::client::{Actor, Out};
use crate::sim::server::Server;
use crate::sim::stage::{Dice, Phase, SERVER, Stage};

pub struct Host {
    host: Child<ogc::Host>,
    /// How the names of its games begin.
    prefix: String,
    keys: usize,
    /// Each game, and whether the registry's last word on it was that there is no room.
    games: BTreeMap<u64, (Game, bool)>,
}

impl Host {
    pub fn new(number: usize, stage: &mut Stage) -> Host {
        let (host, keys) = (Host::start(stage), stage.dice.pick(&[1, 1, 3, 3, 6, 30]));
        Host { host, prefix: format!("host {number} "), keys, games: BTreeMap::new() }
    }

    fn start(stage: &mut Stage) -> Child<ogc::Host> {
        let config = HostConfig { registries: vec![REGISTRY], ..HostConfig::default() };
        Child::new(ogc::Host::new(config, stage.dice.seed()))
    }

    fn change(&mut self, now: Time, dice: &mut Dice, out: &mut Out<'_>) {
        let key = dice.below(self.keys) as u64;
        let command = if dice.one_in(4) {
            self.games.remove(&key);
            HostCommand::Withdraw { key }
        } else {
            let mut game = any_game(format!("{}{key}", self.prefix), dice);
            if dice.one_in(2) {
                game = game.with_tag("map", dice.pick(&["", "a", "b"]));
            }
            self.games.entry(key).or_default().0 = game.clone();
            HostCommand::Announce { key, port: (key > 0).then_some(5000 + key as u16), game }
        };
        assert_eq!(self.host.command(now, command, out).next(), None, "a host balks");
    }
}

impl Actor for Host {
    fn handle(&mut self, now: Time, input: Input<'_>, stage: &mut Stage, out: &mut Out<'_>) {
        for event in self.host.handle(now, input, out) {
            let (key, no_room) = match event {
                HostEvent::Listed { key, .. } => (key, false),
                HostEvent::Refused { key, why: Refusal::Quota | Refusal::Full, .. } => (key, true),
                HostEvent::Refused { key, why: Refusal::TooFast, .. } => (key, false),
                HostEvent::FellBack { .. } => return stage.counts.add("ogc: fallbacks to plain"),
                HostEvent::Met { .. } => continue,
                HostEvent::Refused { .. } | HostEvent::Unresolved { .. } => {
                    panic!("an honest host got {event:?}")
                }
            };
            self.games.get_mut(&key).expect("an event is about a withdrawn game").1 = no_room;
        }
    }

    fn deadline(&self) -> Option<Time> {
        self.host.deadline()
    }

    fn whim(&mut self, now: Time, stage: &mut Stage, out: &mut Out<'_>) {
        if stage.phase == Phase::Storm && stage.dice.one_in(100) {
            self.host = Host::start(stage);
            self.games.clear();
        } else if stage.phase < Phase::Rest {
            for _ in 0..=stage.dice.below(self.keys) {
                self.change(now, &mut stage.dice, out);
            }
        }
    }

    fn unsettled(&self, server: &Server, _: &Stage) -> Option<String> {
        let listings = server.registry().games(SERVER).filter(|it| it.origin == Origin::Proven);
        let games = listings.map(|listing| listing.game);
        let mut listed: Vec<_> =
            games.filter(|game| game.name.starts_with(self.prefix.as_bytes())).collect();
        for (game, no_room) in self.games.values() {
            match listed.iter().position(|listed| *listed == game.borrowed()) {
                Some(index) => _ = listed.swap_remove(index),
                None if *no_room => {}
                None => return Some(format!("has yet to list {game:?}")),
            }
        }
        listed.pop().map(|game| format!("has yet to withdraw {game:?}"))
    }
}

pub struct Browser {
    browser: Child<ogc::Browser>,
    filter: Filter,
    follows: bool,
    ip: IpAddr,
    /// The table as its events describe it.
    mirror: Vec<Listing>,
}

impl Browser {
    pub fn new(ip: IpAddr, stage: &mut Stage) -> Browser {
        let dice = &mut stage.dice;
        let (filter, follows) = (any_filter(dice), !dice.one_in(4));
        let config = BrowserConfig {
            registries: vec![REGISTRY],
            filter: filter.clone(),
            follow: follows,
            window: dice.pick(&[2, 16, 80]),
            ..BrowserConfig::default()
        };
        let browser = Child::new(ogc::Browser::new(config, dice.seed()));
        Browser { browser, filter, follows, ip, mirror: Vec::new() }
    }

    fn follow(&mut self, events: Vec<BrowserEvent>, stage: &mut Stage) {
        for event in events {
            match &event {
                BrowserEvent::Added(new) | BrowserEvent::Changed(new) => {
                    assert!(stage.registry.has_listed(new), "a browser made up {new:?}");
                    assert!(self.filter.matches(&**new), "{:?} let in {new:?}", self.filter);
                    if let BrowserEvent::Changed(_) = event {
                        let same_id = |old: &Listing| old.id == new.id && same_place(old, new);
                        let old =
                            self.take(same_id).or_else(|| self.take(|it| same_place(it, new)));
                        assert!(old.is_some(), "a row changed that was never added: {new:?}");
                    }
                    self.mirror.push(Listing::clone(new));
                    stage.counts.add("ogc: rows checked in browsers");
                }
                BrowserEvent::Removed(old) => {
                    let row = self.take(|row| row == &**old);
                    assert!(row.is_some(), "a row was removed that was never added: {old:?}");
                }
                BrowserEvent::Met { .. } => stage.counts.add("ogc: hosts met"),
                BrowserEvent::Refused { .. } | BrowserEvent::Unresolved { .. } => {
                    panic!("an honest browser got {event:?}")
                }
                _ => {}
            }
        }
        let rows = self.browser.machine().games().len();
        assert_eq!(rows, self.mirror.len(), "a browser's events do not add up to its table");
    }

    fn take(&mut self, wanted: impl Fn(&Listing) -> bool) -> Option<Listing> {
        Some(self.mirror.swap_remove(self.mirror.iter().position(wanted)?))
    }
}

impl Actor for Browser {
    fn handle(&mut self, now: Time, input: Input<'_>, stage: &mut Stage, out: &mut Out<'_>) {
        let events = self.browser.handle(now, input, out).collect();
        self.follow(events, stage);
    }

    fn deadline(&self) -> Option<Time> {
        self.browser.deadline()
    }

    fn whim(&mut self, now: Time, stage: &mut Stage, out: &mut Out<'_>) {
        let (dice, active) = (&mut stage.dice, stage.phase < Phase::Rest);
        let command = match dice.below(24) {
            0 if active => BrowserCommand::SetFilter(any_filter(dice)),
            1 if active && !self.mirror.is_empty() => {
                BrowserCommand::Meet(self.mirror[dice.below(self.mirror.len())].clone())
            }
            2 if active => BrowserCommand::Refresh,
            3..10 if !self.follows => BrowserCommand::Refresh,
            _ => return,
        };
        let events = self.browser.command(now, command.clone(), out).collect();
        self.follow(events, stage);
        // The events that empty the table are still about the old filter's rows.
        if let BrowserCommand::SetFilter(filter) = command {
            assert_eq!(self.mirror, [], "rows outlive their filter");
            self.filter = filter;
        }
    }

    fn unsettled(&self, server: &Server, _: &Stage) -> Option<String> {
        // This network joins the families. The registry's own games are of the one that it is asked
        // by, so where the two ends differ on that, no filter on family lets them through.
        let sees_own = self.filter.family.is_none() || self.ip.is_ipv4() == SERVER.is_ipv4();
        let listings = server.registry().games(SERVER).filter(|it| self.filter.matches(it));
        let listings = listings.filter(|it| sees_own || it.origin != Origin::Own);
        let wanted: Vec<_> = listings.map(|listing| listing.owned()).collect();
        let outranked =
            |row: &Listing| wanted.iter().any(|it| it.origin > row.origin && same_place(it, row));
        let mut expected: Vec<_> = wanted.iter().filter(|row| !outranked(row)).collect();
        expected.sort_by_key(|row| row.id);
        [self.browser.machine().games().collect(), self.mirror.iter().collect()]
            .into_iter()
            .find_map(|mut shown: Vec<_>| {
                shown.sort_by_key(|row| row.id);
                (shown != expected).then(|| format!("shows {shown:?} for {expected:?}"))
            })
    }
}

fn same_place(a: &Listing, b: &Listing) -> bool {
    let (a_game, b_game) = (a.game.game.trim_ascii(), b.game.game.trim_ascii());
    a.port == b.port && a.host == b.host && a_game.eq_ignore_ascii_case(b_game)
}

fn any_filter(dice: &mut Dice) -> Filter {
    let filter = Filter {
        game: dice.one_in(2).then(|| dice.pick(&KINDS).into()),
        version: dice.one_in(6).then(|| "1".into()),
        not_full: dice.one_in(6),
        not_empty: dice.one_in(6),
        family: dice.one_in(8).then(|| dice.pick(&[Family::V4, Family::V6])),
        tags: Vec::new(),
    };
    if dice.one_in(8) { filter.with_tag("map", dice.pick(&["", "a"])) } else { filter }
}
