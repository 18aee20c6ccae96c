//! Keeping the hosts' games through a restart.
//!
//! Ids are leased: each save reserves some ahead, and the next run starts past them. So a crash
//! skips ids, and repeats none, though the games of its last moments are lost.

use alloc::vec::Vec;
use core::net::{IpAddr, SocketAddr};
use core::time::Duration;

use serde::{Deserialize, Serialize};

use super::games::{Claim, Games, Salt};
use super::store::{Key, MAX_ID, Store};
use super::{Out, Registry, RegistryEvent};
use crate::engine::{
    EncodeWith, Receipt, Restore, RestoreError, Route, Save, Stored, Time, WallClock,
};
use crate::ogc::wire::extended::{Nonce, append};
use crate::ogc::{Game, Origin};

/// The version of the records.
pub(super) const FORMAT: u32 = 1;
const LEASED_IDS: u64 = 1 << 16;
const HEAD_KEY: &str = "registry";
const GAME_PREFIX: &str = "game ";
/// The saver knows a game's record by its id, and the head's by this, which is none.
const HEAD: u32 = 0;

/// How far the store's count of ids reaches.
#[derive(Debug, Default)]
pub(super) struct Lease {
    saved: u64,
    /// The save that is on its way, and its count.
    sent: (u64, u64),
}

#[derive(Serialize, Deserialize)]
struct Head {
    salt: Salt,
    ids_used: u64,
}

#[derive(Serialize, Deserialize)]
struct SavedGame<'a> {
    /// In milliseconds since the Unix epoch.
    expires: u64,
    key: [u8; 8],
    proven: bool,
    sender: SocketAddr,
    asked: Option<IpAddr>,
    nonce: Nonce,
    revision: u32,
    port: u16,
    #[serde(borrow)]
    game: Game<&'a [u8]>,
}

/// The games of hosts are saved, and the application's own are not. Those that expired meanwhile,
/// or that the new configuration refuses, are dropped.
///
/// Until the first save is answered, or for five seconds, peers hear of no new game.
impl Restore for Registry {
    fn restore(&mut self, now: Time, wall: Duration, stored: &Stored) -> Result<(), RestoreError> {
        assert_eq!(self.games.store.head, 0, "a registry is restored before anything is listed");
        self.games.saver.start(now, wall, stored)?;
        let mut games = Vec::new();
        for (key, value) in &stored.records {
            if key == HEAD_KEY.as_bytes() {
                let Head { salt, ids_used } = read(key, value)?;
                (self.games.salt, self.games.store.ids_used) = (salt, ids_used.min(u64::MAX / 2));
            } else {
                let id = game_id(key).ok_or_else(|| RestoreError::damaged(key, "no such key"))?;
                games.push((id, read::<SavedGame<'_>>(key, value)?));
            }
        }
        if !games.is_empty() && !stored.records.contains_key(HEAD_KEY.as_bytes()) {
            return Err(RestoreError::damaged(HEAD_KEY.as_bytes(), "it is missing"));
        }

        games.sort_unstable_by_key(|(id, game)| (game.expires, *id));
        for (id, game) in games {
            self.take_up(now, id, game);
        }
        self.games.store.news.clear();
        self.lease.saved = self.games.store.ids_used;
        self.renew_lease(now);
        Ok(())
    }
}

impl Registry {
    /// Whether an id is in use that a crash would give out again, and will soon be safe.
    pub(super) fn awaits_lease(&self) -> bool {
        let saver = &self.games.saver;
        saver.is_on() && self.games.store.ids_used > self.lease.saved && !saver.is_failing()
    }

    pub(super) fn renew_lease(&mut self, now: Time) {
        let saver = &mut self.games.saver;
        let is_short = self.games.store.ids_used + LEASED_IDS / 2 > self.lease.saved;
        if saver.is_on() && is_short && !saver.is_pending(HEAD) {
            saver.changed(now, HEAD);
            saver.hurry(now);
        }
    }

    /// Emits the save that is due, or at a stop all that is left.
    pub(super) fn save(&mut self, now: Time, stopping: bool, out: &mut Out<'_>) {
        let Games { saver, store, expiry, salt, .. } = &mut self.games;
        let clock = saver.wall_clock();
        let write = |id: u32, save: &mut Save| match store.find_id(id) {
            Some(slot) => {
                let game = SavedGame::of(store, slot, clock, expiry.of(slot));
                save.put(format_args!("{GAME_PREFIX}{id:010}"), EncodeWith(|to| append(&game, to)));
            }
            None if id == HEAD => {}
            None => save.delete(format_args!("{GAME_PREFIX}{id:010}")),
        };
        let (save, ahead) = if stopping {
            saver.changed(now, HEAD);
            (saver.finish(now, write), 0)
        } else {
            (saver.poll(now, write), LEASED_IDS)
        };
        let Some(mut save) = save else { return };
        // The head goes with every save, so that it never waits behind the games.
        let head = Head { salt: *salt, ids_used: store.ids_used + ahead };
        save.put(HEAD_KEY, EncodeWith(|to| append(&head, to)));
        self.lease.sent = (save.number(), head.ids_used);
        out.emit(RegistryEvent::Save(save));
    }

    pub(super) fn on_receipt(&mut self, now: Time, receipt: Receipt) {
        let (number, ids_used) = self.lease.sent;
        if receipt.number == number && receipt.saved_at.is_some() {
            self.lease.saved = ids_used;
        }
        self.games.saver.answered(now, receipt);
    }

    fn take_up(&mut self, now: Time, id: u32, saved: SavedGame<'_>) {
        let SavedGame { sender, asked, nonce, revision, port, game, .. } = saved;
        let (key, from) =
            (Key(u64::from_le_bytes(saved.key)), Route { remote: sender, local: asked });
        let origin = if saved.proven { Origin::Proven } else { Origin::Plain };
        let expires = self.games.saver.wall_clock().to_time(saved.expires);
        let claim = Claim { key, origin, from, nonce, revision, port, game };

        self.games.saver.restored(id);
        let is_back = expires > now
            && self.config.check_sender(sender.ip(), origin).is_ok()
            && self.games.revive(now, &self.config, claim, id, expires).is_ok();
        if !is_back {
            self.games.saver.removed(now, id);
        }
    }
}

impl<'a> SavedGame<'a> {
    fn of(store: &'a Store, slot: u32, clock: WallClock, expires: Time) -> Self {
        let (listing, route) = (store.listing(store.log.get(slot).1), store.route(slot));
        let slot = store.slot(slot);
        SavedGame {
            expires: clock.to_millis(expires),
            key: slot.key.0.to_le_bytes(),
            proven: slot.origin == Origin::Proven,
            sender: route.remote,
            asked: route.local,
            nonce: slot.nonce,
            revision: slot.revision,
            port: listing.port,
            game: listing.game,
        }
    }
}

fn read<'a, T: Deserialize<'a>>(key: &[u8], value: &'a [u8]) -> Result<T, RestoreError> {
    postcard::from_bytes(value).map_err(|why| RestoreError::damaged(key, why))
}

fn game_id(key: &[u8]) -> Option<u32> {
    let digits = str::from_utf8(key).ok()?.strip_prefix(GAME_PREFIX)?;
    let is_as_written = digits.len() == 10 && digits.bytes().all(|byte| byte.is_ascii_digit());
    digits.parse().ok().filter(|id| is_as_written && (1..=MAX_ID).contains(id))
}
