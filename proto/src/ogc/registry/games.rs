//! Who may list what, and for how long.

use core::fmt;
use core::hash::Hasher;
use core::net::{IpAddr, SocketAddr};
use core::time::Duration;

use rand::RngExt;
use siphasher::sip::SipHasher13;

use super::addresses::{Addresses, Group};
use super::expiry::Expiry;
use super::ids::Ids;
use super::limits::{Ledger, Standing, Tally};
use super::roll_call::RollCall;
use super::store::{Key, Store, mapped};
use super::unsaved::Unsaved;
use crate::engine::{Rate, Route, Seed, Time, host_block};
use crate::ogc::game::same_name;
use crate::ogc::wire::extended::Nonce;
use crate::ogc::{Address, Field, Game, Listing, Origin, Refusal, RegistryConfig, twin};

const LONGEST_HOST_NAME: usize = 253;
/// A timer that is later than this shows that the process did not run.
const PAUSE: Duration = Duration::from_secs(5);
/// The most games on one port that are read in search of a twin, so that a search stays cheap.
const TWINS_TRIED: usize = 4;
/// The most games of one port, and of one group, that are indexed. Each newcomer to a port has all
/// the others probed, so a host with thousands there would get more probes than it can answer.
const INDEXED_ON_A_PORT: usize = 64;
const INDEXED_IN_A_GROUP: usize = 1024;
/// How often refusals can have all the games of one address probed.
const FULL_ROLL_CALLS: Rate = Rate::new(1, 1);

/// The secret from which keys are made.
pub(super) type Salt = [u8; 16];

pub(super) struct Games {
    pub store: Store,
    pub expiry: Expiry,
    pub ids: Ids,
    pub unsaved: Unsaved,
    pub salt: Salt,
    pub roll_call: RollCall,
    addresses: Addresses,
    full_roll_calls: Ledger<Group>,
    /// After a pause, the time by which each living host has had a turn to speak.
    deaf_until: Time,
    /// For plain hosts, then for proven ones, so that a forger uses up nothing of theirs.
    tallies: [Tally; 2],
    births: [Ledger<IpAddr>; 2],
    cleaned: Game,
}

/// A host's word about its game, in either dialect.
#[derive(Debug)]
pub(super) struct Claim<'a> {
    pub key: Key,
    pub origin: Origin,
    pub from: Route,
    pub nonce: Nonce,
    pub revision: u32,
    pub port: u16,
    pub game: Game<&'a [u8]>,
}

impl Games {
    pub fn new(config: &RegistryConfig, seed: &Seed) -> Games {
        let hasher = seed.hasher();
        Games {
            store: Store::new(config, hasher.clone()),
            expiry: Expiry::new(),
            ids: Ids::new(config.first_id, seed),
            unsaved: Unsaved::new(seed),
            salt: seed.derive("keys").random().random(),
            roll_call: RollCall::new(hasher.clone()),
            addresses: Addresses::new(hasher.clone()),
            full_roll_calls: Ledger::new(&hasher),
            deaf_until: Time::ZERO,
            tallies: [&config.plain, &config.proven].map(|it| Tally::new(it.games, &hasher)),
            births: [Ledger::new(&hasher), Ledger::new(&hasher)],
            cleaned: Game::default(),
        }
    }

    /// The key of the game that a sender's address, a secret or the application's number owns.
    /// Keys are saved, so the hash and its input must never change.
    pub fn key(&self, origin: Origin, owner: &[u8]) -> Key {
        let mut hasher = SipHasher13::new_with_key(&self.salt);
        hasher.write(owner);
        hasher.write(&[origin as u8]);
        Key(hasher.finish())
    }

    pub fn plain_key(&self, sender: SocketAddr) -> Key {
        let mut owner = [0; 18];
        owner[..16].copy_from_slice(&mapped(sender.ip()).octets());
        owner[16..].copy_from_slice(&sender.port().to_be_bytes());
        self.key(Origin::Plain, &owner)
    }

    /// Lists or updates a host's game, and returns its slot.
    pub fn claim(
        &mut self,
        now: Time,
        config: &RegistryConfig,
        claim: Claim<'_>,
    ) -> Result<u32, Refusal> {
        config.check_game(&claim.game)?;
        let (dialect, ip) = (claim.origin as usize, claim.from.remote.ip());
        let allowance = config.allowance(claim.origin);
        let (mut is_news, mut was_at) = (true, None);
        let slot = match self.store.find(claim.key) {
            Some(slot) if claim.revision < self.store.slot(slot).revision => return Ok(slot),
            Some(slot) => {
                self.follow(config, slot, ip)?;
                // A heartbeat need not touch the record, which is seldom in the processor's cache.
                let known = self.store.slot(slot);
                is_news = claim.origin == Origin::Plain
                    || (known.revision, known.sender()) != (claim.revision, claim.from.remote);
                was_at = is_news.then(|| self.address(config, slot));
                slot
            }
            None => {
                let standing = config.host_standing(ip);
                match self.roll_call.is_missing(now, claim.key) {
                    true => self.tallies[dialect].check_return(ip, standing)?,
                    false => self.tallies[dialect].check(ip, standing)?,
                }
                let rate = match standing {
                    Standing::Trusted => None,
                    Standing::Raised(games) => Some(Rate::new(games, games / 32)),
                    Standing::Ordinary => Some(allowance.new_games),
                };
                rate.map_or(Ok(()), |rate| self.births[dialect].take(now, host_block(ip), rate))?;
                self.tallies[dialect].add(ip, standing);
                self.create(claim.key, claim.origin)
            }
        };
        let is_told_anew = self.hear(slot, &claim, now + allowance.game_life);
        if is_news {
            self.believe(now, config, slot, &claim);
            let addr = self.address(config, slot);
            if claim.origin == Origin::Proven && was_at != Some(addr) {
                self.index(config, slot, was_at);
                self.call(now, config, addr, |other, port| other != slot && port == addr.port());
            }
        }
        if is_news || is_told_anew {
            self.unsaved.changed(now, slot);
        }
        Ok(slot)
    }

    /// Probes the games that may be in the way of a proven one for which there is no room.
    pub fn call_neighbours(&mut self, now: Time, config: &RegistryConfig, ip: IpAddr, port: u16) {
        let addr = SocketAddr::new(config.public(ip), port);
        if self
            .full_roll_calls
            .take(now, self.addresses.group(config, addr), FULL_ROLL_CALLS)
            .is_ok()
        {
            self.call(now, config, addr, |_, _| true);
        }
    }

    /// Lists a game of an earlier run again. They must come in order of expiry.
    pub fn revive(
        &mut self,
        now: Time,
        config: &RegistryConfig,
        claim: Claim<'_>,
        id: u32,
        expires: Time,
    ) -> Result<(), Refusal> {
        config.check_game(&claim.game)?;
        self.withdraw(now, config, claim.key);
        let (tally, ip) = (&mut self.tallies[claim.origin as usize], claim.from.remote.ip());
        match claim.origin {
            Origin::Proven => tally.check_return(ip, config.host_standing(ip))?,
            _ => tally.check(ip, config.host_standing(ip))?,
        }
        tally.add(ip, config.host_standing(ip));
        let slot = self.store.create(claim.key, claim.origin, id);
        let longest = now + config.allowance(claim.origin).game_life;
        self.hear(slot, &claim, expires.min(longest));
        self.believe(now, config, slot, &claim);
        if claim.origin == Origin::Proven {
            self.index(config, slot, None);
        }
        self.unsaved.restored(slot);
        // Its record would give it a whole life again at each start.
        if claim.origin == Origin::Plain && expires > longest {
            self.unsaved.changed(now, slot);
        }
        Ok(())
    }

    /// Lists or updates one of the application's games, and returns its id.
    pub fn list_own(
        &mut self,
        now: Time,
        config: &RegistryConfig,
        key: Key,
        port: u16,
        game: &Game<&[u8]>,
    ) -> Result<u32, Refusal> {
        config.fields.check(game)?;
        let host = config.public_host.as_deref().map(|host| host.trim().trim_matches(['[', ']']));
        if host.is_some_and(|host| host.len() > LONGEST_HOST_NAME) {
            return Err(Refusal::TooLong(Field::Message));
        }
        let host = host.map_or(Address::Registry, |host| Address::parse(host.as_bytes()));
        let slot = self.store.find(key).unwrap_or_else(|| self.create(key, Origin::Own));
        self.describe(now, slot, (host, port), &game.at(host.ip()));
        Ok(self.store.slot(slot).id)
    }

    pub fn withdraw(&mut self, now: Time, config: &RegistryConfig, key: Key) {
        if let Some(slot) = self.store.find(key) {
            self.remove(now, config, slot);
        }
    }

    pub fn withdraw_plain(&mut self, now: Time, config: &RegistryConfig, sender: SocketAddr) {
        if self.count(Origin::Plain) > 0 {
            self.withdraw(now, config, self.plain_key(sender));
        }
    }

    pub fn remove(&mut self, now: Time, config: &RegistryConfig, slot: u32) {
        let (origin, ip) = (self.store.slot(slot).origin, self.store.slot(slot).sender().ip());
        if let Some(tally) = self.tallies.get_mut(origin as usize) {
            tally.remove(ip, config.host_standing(ip));
            self.unsaved.removed(now, slot, self.store.slot(slot).id);
        }
        if origin == Origin::Proven {
            self.addresses.remove(self.addresses.group(config, self.address(config, slot)), slot);
        }
        self.expiry.cancel(slot);
        self.store.remove(now, slot);
    }

    /// Where a host's game is listed.
    pub fn address(&self, config: &RegistryConfig, slot: u32) -> SocketAddr {
        let slot = self.store.slot(slot);
        SocketAddr::new(config.public(slot.sender().ip()), slot.game_port)
    }

    /// The game at `named` that is `listing`'s [twin], if one there says so too.
    pub fn twin(
        &self,
        config: &RegistryConfig,
        listing: &Listing<&[u8]>,
        named: SocketAddr,
    ) -> Option<Listing<&[u8]>> {
        let near = self.addresses.slots(self.addresses.group(config, named));
        let there = near.filter(|&slot| self.store.slot(slot).game_port == named.port());
        there.take(TWINS_TRIED).find_map(|slot| {
            let (other, its_twin) = twin::split(self.store.listing(self.store.log.get(slot).1));
            let is_mutual = (other.socket_addr(), its_twin) == (Some(named), listing.socket_addr());
            (is_mutual && same_name(other.game.game, listing.game.game)).then_some(other)
        })
    }

    /// How many games the hosts of one dialect have listed.
    pub fn count(&self, origin: Origin) -> usize {
        self.tallies[origin as usize].total()
    }

    /// Deals with one game whose time is up, if there is one, and says whether it was removed.
    ///
    /// A registry that was paused has missed heartbeats. So, as after a restart, the proven games
    /// that come due before their hosts can be heard get one more life.
    pub fn expire_one(&mut self, now: Time, config: &RegistryConfig) -> Option<bool> {
        let (at, slot) = self.expiry.first().filter(|&(at, _)| at <= now)?;
        if now - at > PAUSE {
            self.deaf_until = now + config.proven.game_life / 3;
        }
        let is_spared = at < self.deaf_until
            && self.store.slot(slot).origin == Origin::Proven
            && self.store.take_reprieve(slot);
        if is_spared {
            self.expiry.renew(slot, Origin::Proven as usize, now + config.proven.game_life);
        } else {
            self.remove(now, config, slot);
        }
        Some(!is_spared)
    }

    pub fn deadline(&self) -> Option<Time> {
        Time::earliest([self.expiry.first().map(|(at, _)| at), self.roll_call.deadline()])
    }

    fn create(&mut self, key: Key, origin: Origin) -> u32 {
        loop {
            let id = self.ids.take(self.unsaved.saver.is_failing());
            if self.store.find_id(id).is_none() {
                return self.store.create(key, origin, id);
            }
        }
    }

    fn index(&mut self, config: &RegistryConfig, slot: u32, was_at: Option<SocketAddr>) {
        if let Some(was_at) = was_at {
            self.addresses.remove(self.addresses.group(config, was_at), slot);
        }
        let addr = self.address(config, slot);
        let group = self.addresses.group(config, addr);
        let is_there = |&other: &u32| self.store.slot(other).game_port == addr.port();
        if self.addresses.slots(group).count() < INDEXED_IN_A_GROUP
            && self.addresses.slots(group).filter(is_there).count() < INDEXED_ON_A_PORT
        {
            self.addresses.insert(group, slot);
        }
    }

    /// Probes those games in the group of `addr` of which `is_meant`, given the slot and port.
    fn call(
        &mut self,
        now: Time,
        config: &RegistryConfig,
        addr: SocketAddr,
        is_meant: impl Fn(u32, u16) -> bool,
    ) {
        for slot in self.addresses.slots(self.addresses.group(config, addr)) {
            let game = self.store.slot(slot);
            let is_there =
                || host_block(config.public(game.sender().ip())) == host_block(addr.ip());
            if is_meant(slot, game.game_port) && is_there() {
                self.roll_call.call(now, game.id, self.expiry.of(slot));
            }
        }
    }

    /// Counts a game against the address that its host has moved to, if that has room.
    fn follow(&mut self, config: &RegistryConfig, slot: u32, ip: IpAddr) -> Result<(), Refusal> {
        let slot = self.store.slot(slot);
        let (tally, old_ip) = (&mut self.tallies[slot.origin as usize], slot.sender().ip());
        if old_ip == ip {
            return Ok(());
        }
        tally.remove(old_ip, config.host_standing(old_ip));
        let room = tally.check(ip, config.host_standing(ip));
        let counted = if room.is_ok() { ip } else { old_ip };
        tally.add(counted, config.host_standing(counted));
        room
    }

    fn hear(&mut self, slot: u32, claim: &Claim<'_>, expires: Time) -> bool {
        self.expiry.renew(slot, claim.origin as usize, expires);
        self.store.heard(slot, claim.from, claim.nonce, claim.revision)
    }

    fn believe(&mut self, now: Time, config: &RegistryConfig, slot: u32, claim: &Claim<'_>) {
        let host = config.public(claim.from.remote.ip()).into();
        self.describe(now, slot, (host, claim.port), &claim.game);
    }

    fn describe(&mut self, now: Time, slot: u32, at: (Address<&[u8]>, u16), game: &Game<&[u8]>) {
        self.cleaned.clean_from(game);
        let mut cleaned = self.cleaned.borrowed();
        cleaned.data = game.data.and(cleaned.data);
        self.store.describe(now, slot, at, cleaned);
    }
}

/// The salt must not reach a log.
impl fmt::Debug for Games {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Games({})", self.store.len())
    }
}
