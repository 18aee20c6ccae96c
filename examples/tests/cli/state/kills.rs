//! A busy server, killed again and again. `OUDLER_KILLS` sets how often.

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;
use std::thread;
use std::time::{Duration, Instant};

use oudler_runtimes::proto::engine::Seed;
use oudler_runtimes::proto::tarot::rules::parse_records;
use rand::RngExt;

use super::clients::{Account, Seat, games, host};
use super::{flag, records};
use crate::harness::Server;

const PLAYERS: u32 = 8;

/// One person's game, over all the server's lives.
#[derive(Default)]
struct Game {
    ticket: Option<String>,
    told: Account,
    /// When each move was heard of, by its deal and its count of lines.
    heard_at: BTreeMap<(u32, usize), Instant>,
    /// When the server was last found dead in the middle of play.
    cut_at: Option<Instant>,
    /// The longest stretch of play that a crash has undone.
    worst_loss: Duration,
    hands: Vec<String>,
}

#[test]
fn sigkill_loses_no_token_and_no_result_and_repeats_no_id_and_no_shuffle() {
    let kills = std::env::var("OUDLER_KILLS").map_or(4, |count| count.parse().unwrap());
    let (folder, mut random) = (tempfile::tempdir().unwrap(), Seed::from_number(1).random());
    let mut games_of: Vec<Game> = (0..PLAYERS).map(|_| Game::default()).collect();
    let (mut ids, mut hosts) = (BTreeMap::new(), Vec::new());
    for life in 0..=kills {
        let mut server = Server::start(&[&flag(folder.path()), "--seed=1"]);
        let addr = server.addr("tarot");
        // One player in turn opens a new table, so that tokens are given out in every life.
        games_of[(life % PLAYERS) as usize].ticket = None;
        thread::scope(|scope| {
            for (game, n) in games_of.iter_mut().zip(0..) {
                let pause = Duration::from_millis([0, 0, 2, 60][n % 4]);
                scope.spawn(move || game.play(addr, &format!("t{life}-{n}"), pause));
            }
            // Some lives end during the very first saves.
            let end = Instant::now() + Duration::from_millis(random.random_range(0..40u64).pow(2));
            while Instant::now() < end {
                let name = format!("g{}", hosts.len());
                hosts.push(host(&server, &name));
                for (id, name) in games(&server, &name).unwrap() {
                    assert_eq!(*ids.entry(id).or_insert(name.clone()), name, "id {id} came twice");
                }
                thread::sleep(Duration::from_millis(300).min(end - Instant::now()));
            }
            server.process.signal("KILL");
        });
    }
    let hands: Vec<_> = games_of.iter().flat_map(|game| &game.hands).collect();
    assert_eq!(BTreeSet::from_iter(&hands).len(), hands.len(), "a shuffle came twice");
    let worst_loss = games_of.iter().map(|game| game.worst_loss).max().unwrap();
    let recorded = parse_records(&records(folder.path(), &[])).unwrap().len();
    println!(
        "{} deals, {recorded} recorded, {} ids; at most {worst_loss:?} lost",
        hands.len(),
        ids.len()
    );
}

impl Game {
    /// Plays until the server dies.
    fn play(&mut self, server: SocketAddr, new_table: &str, pause: Duration) {
        let entry = match &self.ticket {
            Some(ticket) => format!("resume {ticket}"),
            None => format!("create solo 4 {new_table} level=easy"),
        };
        let Ok(mut seat) = Seat::enter(server, &entry) else { return };
        if self.ticket.replace(seat.ticket.clone()).is_some() {
            self.compare(&seat.account);
        } else {
            (self.told, self.heard_at) = Default::default();
        }
        loop {
            self.note(&seat.account);
            thread::sleep(pause);
            if seat.step().is_err() {
                self.cut_at = Some(Instant::now());
                return self.note(&seat.account);
            }
        }
    }

    fn compare(&mut self, restored: &Account) {
        if let Some(result) = self.told.sheet.last() {
            assert!(restored.sheet.contains(result), "{result} was told, and lost");
        }
        if restored.number == self.told.number {
            assert!(self.told.deal.iter().zip(&restored.deal).all(|(told, kept)| told == kept));
        }
        let lost = self.heard_at.split_off(&(restored.number, restored.deal.len() + 1));
        let loss = self.cut_at.zip(lost.into_values().min()).map(|(cut, since)| cut - since);
        self.worst_loss = self.worst_loss.max(loss.unwrap_or_default());
    }

    fn note(&mut self, account: &Account) {
        // A deal that a crash undid is no longer among those heard of, and so must be dealt anew.
        let is_new = self.heard_at.range((account.number, 1)..).next().is_none();
        self.hands.extend(account.deal.first().filter(|_| is_new).cloned());
        self.heard_at.entry((account.number, account.deal.len())).or_insert_with(Instant::now);
        self.told.clone_from(account);
    }
}
