//! The stores on disk: true ones with records forged into them, and with their bytes damaged.

#![no_main]

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::fs;
use std::path::Path;
use std::sync::{LazyLock, mpsc};
use std::time::Duration;

use arbitrary::Arbitrary;
use oudler::{Retention, Store, Writer};
use oudler_fuzz::{Edit, assert_one_line, scratch_file};
use oudler_proto::engine::*;
use oudler_proto::tarot::rules::{Action, Bid, Deal, Layout, Players, parse_records};
use oudler_proto::{ogc, tarot};
use redb::{Database, ReadableDatabase, ReadableTable, TableDefinition, WriteTransaction};

#[rustfmt::skip]
const WORDS: &[&[u8]] = &[
    b" ", b"\n", b"- ", b"# ", b"table ", b"seat ", b"sheet ", b"hand ", b"deal ", b"move ", b"runs ",
    b"server", b"registry", b"game ", b"oudler-record 1\n", b"\x1b[2J", b"\xc2\x85", b"\xff",
    b"\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01", b"18446744073709551615 ", b"4294967295 ",
];
const PAGE: usize = 4096;

const VERSIONS: TableDefinition<&str, u32> = TableDefinition::new("versions");
const RECORDS: TableDefinition<&[u8], &[u8]> = TableDefinition::new("records");
const DEALS: TableDefinition<u64, &str> = TableDefinition::new("deals");

#[derive(Arbitrary, Debug)]
struct Case {
    of_tarot: bool,
    crashed: bool,
    damages: Vec<Damage>,
    forgeries: Vec<Forgery>,
}

/// What a bad disk or a bad copy does. Places wrap around.
#[derive(Arbitrary, Debug)]
enum Damage {
    Header(u16, u8),
    Bytes(u8, u16, Vec<u8>),
    FillPage(u8, u8),
    CopyPage(u8, u8),
    Resize(u8, Option<u16>),
}

/// A change whose checksums are right.
#[derive(Arbitrary, Debug)]
enum Forgery {
    Key(u8, Edit),
    Value(u8, Edit),
    Deal(i8, Edit),
    Version(bool, Option<u8>),
    /// A table is dropped, and perhaps made again with other types.
    Table(u8, bool),
}

/// What a store holds, as far as it can be read.
#[derive(Debug, PartialEq)]
struct Content(Option<Stored>, Option<Vec<String>>);

/// The registry's and the tarot server's, each as a stop leaves it and as a crash does.
static TRUE_FILES: LazyLock<[[Vec<u8>; 2]; 2]> = LazyLock::new(|| {
    let files: [&[u8]; 2] = [
        include_bytes!("../../../examples/tests/cli/state/format-1/ogc.redb"),
        include_bytes!("../../../examples/tests/cli/state/format-1/tarot.redb"),
    ];
    files.map(|stopped| {
        let path = scratch_file("true.redb", stopped);
        let database = Database::open(&path).unwrap();
        // Damage to one flag of the header makes a crash look to have come a commit earlier.
        for _ in 0..2 {
            let mut transaction = database.begin_write().unwrap();
            transaction.set_two_phase_commit(true);
            transaction.commit().unwrap();
        }
        [stopped.into(), fs::read(&path).unwrap()]
    })
});

libfuzzer_sys::fuzz_target!(|case: Case| run(case));

fn run(Case { of_tarot, crashed, damages, forgeries }: Case) {
    let mut bytes = TRUE_FILES[usize::from(of_tarot)][usize::from(crashed)].clone();
    let path = scratch_file("store.redb", &bytes);
    let database = Database::open(&path).unwrap();
    let is_forged = !forgeries.is_empty();
    if is_forged {
        let transaction = database.begin_write().unwrap();
        forgeries.iter().for_each(|forgery| _ = forgery.apply(&transaction));
        transaction.commit().unwrap();
        database.begin_write().unwrap().commit().unwrap();
    }
    let Content(true_records, true_deals) = content(&database);
    drop(database);
    if is_forged {
        bytes = fs::read(&path).unwrap();
    }
    damages.iter().for_each(|damage| damage.apply(&mut bytes));
    fs::write(&path, &bytes).unwrap();

    let (opened, deals) = (open(&path, of_tarot), oudler::read_deals(&path, None, usize::MAX));
    assert!(fs::read(&path).unwrap() == bytes, "reading changed the file");
    for error in [opened.as_ref().err(), deals.as_ref().err()].into_iter().flatten() {
        let line = assert_one_line(error);
        assert!(is_forged || !damages.is_empty(), "{line}");
        assert!(line.contains("store.redb") && line.contains("was left as it is"), "{line}");
    }
    if let Ok(deals) = &deals {
        assert_eq!(Some(deals), true_deals.as_ref());
        assert_eq!(parse_records(&deals.concat()).unwrap().len(), deals.len());
    }
    if let Ok((store, mut stored)) = opened {
        assert_eq!(Some(&stored), true_records.as_ref());
        stored.apply(&save_more(store));
        let mut database = Database::open(&path).unwrap();
        database.check_integrity().unwrap();
        let Content(records, deals) = content(&database);
        assert_eq!(records, Some(stored));
        assert!(deals.unwrap().last().unwrap().contains("table last deal 1"));
    }
}

/// The store, and the records that its machine was given and took.
fn open(path: &Path, of_tarot: bool) -> anyhow::Result<(Store, Stored)> {
    let mut witness = Witness { of_tarot, stored: Stored::default() };
    Ok((oudler::restore(&mut witness, path.into())?, witness.stored))
}

/// A store that was accepted can be written to.
fn save_more(store: Store) -> Save {
    let (sender, receipts) = mpsc::channel();
    let retention = Retention { deals: 2u64.try_into().ok(), days: 1u32.try_into().ok() };
    let answer = move |receipt| sender.send(receipt).unwrap();
    let mut writer = Writer::start(store, Some(retention), answer).unwrap();
    let (table, nicks) = ("last".parse().unwrap(), Default::default());
    let (deal, address, stand_ins) = (passed_deal(), None, Default::default());
    writer.record(tarot::FinishedDeal { table, number: 1, address, nicks, stand_ins, deal });
    let mut save = Save::new(1, 1);
    save.put("more", vec![b'm'; 30 * PAGE]);
    writer.save(save.clone());
    assert!(receipts.recv().unwrap().saved_at.is_some());
    writer.close().wait().unwrap();
    save
}

fn passed_deal() -> Deal {
    let players = Players::ALL[0];
    let layout = Layout::shuffled(players, &mut Seed::from_number(1).random());
    let mut deal = Deal::new(layout, players.dealer(0), Default::default());
    while let Some(seat) = deal.turn() {
        deal.apply(seat, Action::Bid(Bid::ALL[0])).unwrap();
    }
    deal
}

/// Read with redb alone.
fn content(database: &Database) -> Content {
    let view = database.begin_read().unwrap();
    let stored = || {
        let format = view.open_table(VERSIONS).ok()?.get("format").unwrap().map(|it| it.value());
        let table = view.open_table(RECORDS).ok()?;
        let rows = table.iter().unwrap().flatten();
        let records = rows.map(|(key, value)| (key.value().into(), value.value().into()));
        Some(Stored { format: format.unwrap_or(0), records: BTreeMap::from_iter(records) })
    };
    let deals = match view.open_table(DEALS) {
        Ok(table) => Some(table.iter().unwrap().flatten().map(|it| it.1.value().into()).collect()),
        Err(why) => matches!(why, redb::TableError::TableDoesNotExist(_)).then(Vec::new),
    };
    Content(stored(), deals)
}

impl Damage {
    fn apply(&self, bytes: &mut Vec<u8>) {
        let pages = (bytes.len() / PAGE).max(1);
        let start = |page: &u8| usize::from(*page) % pages * PAGE;
        let (at, new) = match self {
            Damage::Header(at, byte) => (usize::from(*at) % 320, vec![*byte]),
            Damage::Bytes(page, at, new) => (start(page) + usize::from(*at) % PAGE, new.clone()),
            Damage::FillPage(page, byte) => (start(page), vec![*byte; PAGE]),
            Damage::CopyPage(from, to) => {
                (start(to), bytes.iter().skip(start(from)).take(PAGE).copied().collect())
            }
            Damage::Resize(pages, more) => {
                return bytes
                    .resize(usize::from(*pages % 64) * PAGE + more.map_or(0, usize::from), 0);
            }
        };
        bytes.iter_mut().skip(at).zip(new).for_each(|(byte, new)| *byte = new);
    }
}

impl Forgery {
    /// Fails if an earlier one has replaced its table.
    fn apply(&self, transaction: &WriteTransaction) -> Result<(), redb::Error> {
        match self {
            Forgery::Key(index, edit) | Forgery::Value(index, edit) => {
                let mut table = transaction.open_table(RECORDS)?;
                let row = table.iter()?.nth(usize::from(index % 4)).transpose()?;
                let row = row.map(|(key, value)| [key.value().to_vec(), value.value().to_vec()]);
                let mut row = row.unwrap_or_default();
                let part = &mut row[usize::from(matches!(self, Forgery::Value(..)))];
                *part = edit.apply(part, WORDS);
                table.insert(&row[0][..], &row[1][..])?;
            }
            Forgery::Deal(key, edit) => {
                let mut table = transaction.open_table(DEALS)?;
                let text = table.last()?.map(|(_, text)| text.value().to_owned());
                let text = edit.apply(text.unwrap_or_default().as_bytes(), WORDS);
                table.insert(i64::from(*key).cast_unsigned(), &*String::from_utf8_lossy(&text))?;
            }
            Forgery::Version(of_layout, version) => {
                let mut table = transaction.open_table(VERSIONS)?;
                let key = if *of_layout { "layout" } else { "format" };
                match version {
                    Some(version) => table.insert(key, u32::from(*version))?,
                    None => table.remove(key)?,
                };
            }
            Forgery::Table(index, again) => {
                let name = ["versions", "records", "deals", "deal_holders"][usize::from(index % 4)];
                let other = TableDefinition::<u8, u8>::new(name);
                transaction.delete_table(other)?;
                if *again {
                    transaction.open_table(other)?.insert(1, 1)?;
                }
            }
        }
        Ok(())
    }
}

/// Notes what a service's machine is restored from.
struct Witness {
    of_tarot: bool,
    stored: Stored,
}

impl Restore for Witness {
    fn restore(&mut self, now: Time, wall: Duration, stored: &Stored) -> Result<(), RestoreError> {
        self.stored = stored.clone();
        let seed = Seed::from_number(1);
        if self.of_tarot {
            tarot::Server::new(Default::default(), seed).restore(now, wall, stored)
        } else {
            ogc::Registry::new(Default::default(), seed).restore(now, wall, stored)
        }
    }
}

impl Machine for Witness {
    type Command = Receipt;
    type Event = Infallible;

    fn handle(&mut self, _: Time, _: Input<'_>, _: &mut Outbox<'_, Infallible>) {}

    fn command(&mut self, _: Time, _: Receipt, _: &mut Outbox<'_, Infallible>) {}

    fn deadline(&self) -> Option<Time> {
        None
    }
}
