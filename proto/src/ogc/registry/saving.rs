//! Keeping the hosts' games through a restart.

use alloc::vec::Vec;
use core::net::{IpAddr, SocketAddr};
use core::time::Duration;

use serde::{Deserialize, Serialize};

use super::games::{Claim, Games, Salt};
use super::ids::MAX_ID;
use super::store::{Key, Store};
use super::unsaved::{Unsaved, Uptime};
use super::{Out, Registry, RegistryEvent};
use crate::engine::{EncodeWith, Receipt, Restore, RestoreError, Route, Save, Stored, Time};
use crate::ogc::wire::extended::{Nonce, append};
use crate::ogc::{Game, Origin};

const HEAD_KEY: &str = "registry";
const GAME_PREFIX: &str = "game ";
/// Format 2 kept heartbeats under such keys.
const RENEWALS_PREFIX: &str = "renewals ";
const ID_DIGITS: usize = 10;
/// A save stops growing at either of these, so that making it holds up no turn.
const MAX_GAMES: usize = 2048;
const MAX_BYTES: usize = 512 << 10;

#[derive(Serialize, Deserialize)]
struct Head {
    salt: Salt,
    ids_used: u64,
    /// The [`Uptime`] at this save.
    uptime: u64,
}

#[derive(Serialize, Deserialize)]
struct SavedGame<'a> {
    /// In [`Uptime`]. A proven game's is never read, as its heartbeats are not saved.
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

/// The games of hosts are saved, and the application's own are not. Downtime does not count: a
/// plain game has the life that it had left, and a proven one a whole life, in which its host can
/// be heard. Games that the new configuration refuses are dropped.
///
/// Until the first save is answered, or for five seconds, peers hear of no new game.
impl Restore for Registry {
    fn restore(&mut self, now: Time, wall: Duration, stored: &Stored) -> Result<(), RestoreError> {
        assert_eq!(self.games.store.head, 0, "a registry is restored before anything is listed");
        self.games.unsaved.saver.start(now, wall, stored)?;
        let (mut games, mut head) = (Vec::with_capacity(stored.records.len()), None);
        for (key, value) in &stored.records {
            if key == HEAD_KEY.as_bytes() {
                head = Some(Head::read(stored.format, value)?);
            } else if stored.format == 2 && key.starts_with(RENEWALS_PREFIX.as_bytes()) {
                self.games.unsaved.obsolete.push(key.clone());
            } else {
                let id = game_id(key).ok_or_else(|| RestoreError::damaged(key, "no such key"))?;
                games.push((id, read::<SavedGame<'_>>(key, value)?));
            }
        }
        if !games.is_empty() && head.is_none() {
            return Err(RestoreError::damaged(HEAD_KEY.as_bytes(), "it is missing"));
        }
        self.games.salt = head.as_ref().map_or(self.games.salt, |head| head.salt);
        let before = head.as_ref().map_or(0, |head| head.uptime);
        self.games.unsaved.uptime = Uptime { started: now, before };

        games.sort_unstable_by_key(|(id, game)| (game.expires, *id));
        for (id, game) in games {
            self.take_up(now, id, game);
            self.games.store.news.clear();
        }
        self.games.ids.restore(head.map(|head| head.ids_used));
        self.renew_lease(now);
        Ok(())
    }
}

impl Registry {
    /// Whether an id is in use that a crash would give out again, and will soon be safe.
    pub(super) fn awaits_lease(&self) -> bool {
        self.games.ids.is_overdrawn() && !self.games.unsaved.saver.is_failing()
    }

    pub(super) fn renew_lease(&mut self, now: Time) {
        if self.games.ids.is_short() {
            self.games.unsaved.hurry(now);
        }
    }

    /// Emits the save that is due, or at a stop all that is left.
    pub(super) fn save(&mut self, now: Time, stopping: bool, out: &mut Out<'_>) {
        let Games { unsaved, ids, store, expiry, salt, .. } = &mut self.games;
        let Unsaved { saver, is_stored, sent, obsolete, backlog, uptime } = unsaved;
        let write = |save: &mut Save, id: u32, slot: Option<u32>| match slot {
            Some(slot) => {
                let game = SavedGame::of(store, slot, uptime.millis_at(expiry.of(slot)));
                save.put(game_key(id), EncodeWith(|to| append(&game, to)));
            }
            None => save.delete(game_key(id)),
        };
        let fill = |(), save: &mut Save| {
            // What failed is tried alone, so that the games which the store may have do not pile up.
            let is_retry = !core::mem::take(is_stored);
            sent.iter().for_each(|&id| write(save, id, store.find_id(id)));
            while stopping || (!is_retry && sent.len() < MAX_GAMES && save.size() < MAX_BYTES) {
                let gone = backlog.take_gone().map(|id| (id, store.find_id(id)));
                let changed = || backlog.take_changed().map(|it| (store.slot(it).id, Some(it)));
                let Some((id, slot)) = gone.or_else(changed) else { break };
                write(save, id, slot);
                sent.push(id);
            }
            obsolete.iter().for_each(|key| save.delete(key));
            let ids_used = ids.reserve(save.number(), stopping);
            let head = Head { salt: *salt, ids_used, uptime: uptime.millis_at(now) };
            save.put(HEAD_KEY, EncodeWith(|to| append(&head, to)));
        };
        let save = if stopping {
            saver.changed(now, ());
            saver.finish(now, fill)
        } else {
            saver.poll(now, fill)
        };
        let Some(save) = save else { return };
        if !backlog.is_empty() {
            unsaved.hurry(now);
        }
        out.emit(RegistryEvent::Save(save));
    }

    pub(super) fn on_receipt(&mut self, now: Time, receipt: Receipt) {
        let Games { unsaved, ids, .. } = &mut self.games;
        unsaved.saver.answered(now, receipt);
        if ids.answered(receipt) && !unsaved.saver.is_failing() {
            unsaved.is_stored = true;
            unsaved.sent.clear();
            unsaved.obsolete = Vec::new();
        }
    }

    fn take_up(&mut self, now: Time, id: u32, saved: SavedGame<'_>) {
        let SavedGame { sender, asked, nonce, revision, port, game, .. } = saved;
        let (key, from) =
            (Key(u64::from_le_bytes(saved.key)), Route { remote: sender, local: asked });
        let origin = if saved.proven { Origin::Proven } else { Origin::Plain };
        let uptime = self.games.unsaved.uptime;
        let expires = if saved.proven { Time::MAX } else { uptime.time_at(saved.expires) };
        let claim = Claim { key, origin, from, nonce, revision, port, game };

        let is_back = expires > now
            && self.config.check_sender(sender.ip(), origin).is_ok()
            && self.games.revive(now, &self.config, claim, id, expires).is_ok();
        if !is_back {
            self.games.unsaved.discard(now, id);
        }
    }
}

impl Head {
    /// Earlier formats had no uptime. Their expiries are Unix times, far past any, so their games
    /// get a whole life.
    fn read(format: u32, value: &[u8]) -> Result<Head, RestoreError> {
        if format >= 3 {
            return read(HEAD_KEY.as_bytes(), value);
        }
        read(HEAD_KEY.as_bytes(), value).map(|(salt, ids_used)| Head { salt, ids_used, uptime: 0 })
    }
}

impl<'a> SavedGame<'a> {
    fn of(store: &'a Store, slot: u32, expires: u64) -> Self {
        let (listing, route) = (store.listing(store.log.get(slot).1), store.route(slot));
        let slot = store.slot(slot);
        SavedGame {
            expires,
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

fn game_key(id: u32) -> [u8; GAME_PREFIX.len() + ID_DIGITS] {
    let (mut key, mut digits) = ([b'0'; _], itoa::Buffer::new());
    let digits = digits.format(id).as_bytes();
    key[..GAME_PREFIX.len()].copy_from_slice(GAME_PREFIX.as_bytes());
    key[GAME_PREFIX.len() + ID_DIGITS - digits.len()..].copy_from_slice(digits);
    key
}

fn game_id(key: &[u8]) -> Option<u32> {
    let digits = str::from_utf8(key).ok()?.strip_prefix(GAME_PREFIX)?;
    digits.parse().ok().filter(|&id| (1..=MAX_ID).contains(&id) && game_key(id) == key)
}
