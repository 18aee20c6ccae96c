//! The bundle's own listings, and when their player counts are looked at again.

use alloc::vec::Vec;
use core::mem;
use core::time::Duration;

use crate::engine::{Service, Time};
use crate::ogc::Game;

/// A crowd that comes or goes at once costs each browser one change, not one a player.
const RECOUNT_DELAY: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Adverts {
    all: Vec<Advert>,
    recount_at: Option<Time>,
}

struct Advert {
    service: Service,
    port: u16,
    game: Game,
    is_new: bool,
}

impl Adverts {
    pub fn set(&mut self, service: Service, port: u16, game: Game) {
        self.all.retain(|advert| advert.service != service);
        self.all.push(Advert { service, port, game, is_new: true });
    }

    pub fn recount_soon(&mut self, now: Time) {
        if !self.all.is_empty() {
            self.recount_at.get_or_insert(now + RECOUNT_DELAY);
        }
    }

    pub fn deadline(&self) -> Option<Time> {
        self.recount_at
    }

    pub fn is_due(&self, now: Time) -> bool {
        self.recount_at.is_some_and(|due| due <= now)
    }

    /// Takes each service's players and places, and gives the listings that must go out again.
    pub fn outdated(
        &mut self,
        attendance: impl Fn(Service) -> Option<(usize, usize)>,
    ) -> impl Iterator<Item = (u64, u16, &Game)> {
        self.recount_at = None;
        self.all.iter_mut().filter_map(move |Advert { service, port, game, is_new }| {
            let (players, places) = attendance(*service)?;
            let counts = [players, places].map(|count| count.try_into().unwrap_or(u16::MAX));
            let changed = mem::take(is_new) || counts != [game.players, game.max_players];
            [game.players, game.max_players] = counts;
            changed.then_some((service.0.into(), *port, &*game))
        })
    }
}
