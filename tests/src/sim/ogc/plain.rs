//! Clients of 2004: a host that says each thing once, and a browser that believes all it hears.

use std::collections::BTreeMap;
use std::time::Duration;

use oudler_proto::engine::{Input, Time};
use oudler_proto::ogc::wire::plain::{Reply, Request};
use oudler_proto::ogc::{Filter, Game, Listing};

use super::{KINDS, REGISTRY, any_game};
use crate::sim::client::{Actor, Out};
use crate::sim::server::Server;
use crate::sim::stage::{Phase, SERVER, Stage};

const REPEAT: Duration = Duration::from_secs(31);

pub struct OldHost {
    number: usize,
}

impl OldHost {
    pub fn new(number: usize) -> OldHost {
        OldHost { number }
    }
}

impl Actor for OldHost {
    fn handle(&mut self, _: Time, _: Input<'_>, _: &mut Stage, _: &mut Out<'_>) {}

    fn whim(&mut self, _: Time, stage: &mut Stage, out: &mut Out<'_>) {
        let mut game = any_game(format!("old host {}", self.number), &mut stage.dice);
        match stage.dice.below(8) {
            _ if stage.phase == Phase::Rest => return,
            0 => return out.send_to(REGISTRY, Request::Quit),
            1 => game.status = b"caf\xe9 cr\xe8me".into(),
            2..5 => return,
            _ => {}
        }
        out.send_to(REGISTRY, Request::Game(game.borrowed()));
    }
}

pub struct OldBrowser {
    filter: Filter,
    table: BTreeMap<u32, Listing>,
    next_list: Time,
    /// Whether it has been restarted since the storm, whose losses it has no sure way to repair.
    fresh: bool,
}

impl OldBrowser {
    pub fn new(stage: &mut Stage) -> OldBrowser {
        let game = stage.dice.one_in(2).then(|| stage.dice.pick(&KINDS).into());
        let filter = Filter { game, ..Filter::default() };
        OldBrowser { filter, table: BTreeMap::new(), next_list: Time::ZERO, fresh: false }
    }
}

impl Actor for OldBrowser {
    fn handle(&mut self, now: Time, input: Input<'_>, stage: &mut Stage, out: &mut Out<'_>) {
        let Input::Datagram { payload, .. } = input else {
            self.next_list = now + REPEAT;
            return out.send_to(REGISTRY, Request::List(self.filter.game.as_deref()));
        };
        match Reply::decode(payload) {
            Some(Reply::Entry(listing)) => {
                let listing = listing.owned();
                assert!(stage.registry.has_listed(&listing), "an ENTRY made up {listing:?}");
                assert!(self.filter.matches(&listing), "{:?} got {listing:?}", self.filter);
                self.table.insert(listing.id, listing);
                stage.counts.add("ogc: rows checked in plain browsers");
            }
            Some(Reply::DelEntry(id)) => _ = self.table.remove(&id),
            _ => panic!("an honest browser got {}", payload.escape_ascii()),
        }
    }

    fn deadline(&self) -> Option<Time> {
        Some(self.next_list)
    }

    fn whim(&mut self, now: Time, stage: &mut Stage, out: &mut Out<'_>) {
        let restarts =
            if stage.phase == Phase::Storm { stage.dice.one_in(50) } else { !self.fresh };
        if restarts {
            out.send_to(REGISTRY, Request::ListQuit);
            self.table.clear();
            (self.next_list, self.fresh) = (now, stage.phase > Phase::Storm);
        }
    }

    fn unsettled(&self, server: &Server, stage: &Stage) -> Option<String> {
        fn row(listing: Listing<&[u8]>) -> (u32, u16, Game<&[u8]>) {
            (listing.id, listing.port, Game { tags: &[], ..listing.game })
        }
        let mut shown: Vec<_> = self.table.values().map(Listing::borrowed).map(row).collect();
        let listed = server.registry().games(SERVER).filter(|it| self.filter.matches(it));
        let mut expected: Vec<_> = listed.map(row).collect();
        expected.sort_by_key(|&(id, ..)| id);
        // A registry that remembers few removals may forget one before this browser's turn.
        if stage.plan.registry.tombstones < 1000 {
            shown.retain(|row| expected.binary_search_by_key(&row.0, |&(id, ..)| id).is_ok());
        }
        (shown != expected).then(|| format!("shows {shown:?} for {expected:?}"))
    }
}
