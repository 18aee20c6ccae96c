//! The records of finished deals, kept in the tarot server's store.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, ensure};
use jiff::Timestamp;
use oudler_runtimes::proto::tarot::FinishedDeal;
use oudler_runtimes::proto::tarot::rules::{Record, parse_records};
use oudler_runtimes::proto::tarot::wire::Name;
use redb::{
    ReadOnlyTable, ReadTransaction, ReadableTable, ReadableTableMetadata, TableDefinition,
    TableError, TypeName, Value, WriteTransaction,
};

use super::inspect::{Reader, inspect};
use super::wall_time;

/// By the microsecond since the Unix epoch, moved on where needed to keep them apart and in order.
/// A value is the comment `# TIME table ID deal NUMBER`, then the record.
const DEALS: TableDefinition<u64, Text> = TableDefinition::new("deals");

/// How many records are kept, and for how long. The oldest go first.
#[derive(Clone, Copy)]
pub struct Retention {
    /// The most that are kept.
    pub deals: u64,
    /// The longest that each is.
    pub age: Duration,
}

/// The latest `count` records, oldest first, of one table or of all. A server may be running.
///
/// # Errors
///
/// If the store or one of these records is damaged, or the store is newer than this program.
pub fn read(path: &Path, table: Option<Name>, count: usize) -> anyhow::Result<Vec<String>> {
    let wanted = |text: &[u8]| {
        let id = || str::from_utf8(text.split(|&byte| byte == b' ').nth(3)?).ok()?.parse().ok();
        table.is_none_or(|table| id().is_some_and(|id| table.matches(&id)))
    };
    inspect(path, Reader::Guest, |view| {
        let mut found = Vec::new();
        let Some(deals) = open(view)? else { return Ok(found) };
        let mut latest_first = deals.iter()?.rev();
        while found.len() < count
            && let Some((key, text)) = latest_first.next().transpose()?
        {
            if wanted(text.value()) {
                let why = || format!("its deal {} is no record", key.value());
                found.push(sound(text.value()).with_context(why)?.to_owned());
            }
        }
        found.reverse();
        Ok(found)
    })
}

/// Checks that more records can be added.
pub(super) fn check(view: &ReadTransaction) -> anyhow::Result<()> {
    let Some(deals) = open(view)? else { return Ok(()) };
    let last = deals.last()?.map_or(0, |(key, _)| key.value());
    ensure!(i64::try_from(last).is_ok(), "its deal {last} is from no possible time");
    Ok(())
}

/// Adds `finished`, and removes what is no longer to be kept.
pub(super) fn write(
    transaction: &WriteTransaction,
    finished: &[(Duration, FinishedDeal)],
    retention: Retention,
) -> anyhow::Result<()> {
    let micros = |wall: Duration| u64::try_from(wall.as_micros()).unwrap_or(u64::MAX);
    let mut deals = transaction.open_table(DEALS)?;
    let mut key = deals.last()?.map_or(0, |(key, _)| key.value());
    for (at, FinishedDeal { table, number, nicks, deal, .. }) in finished {
        let Some(record) = Record::new(*deal, nicks.iter().flatten().map(Name::as_str)) else {
            continue;
        };
        let time = Timestamp::from_second(at.as_secs().try_into()?)?;
        key = micros(*at).max(key + 1);
        deals.insert(key, format!("# {time} table {table} deal {number}\n{record}").as_bytes())?;
    }
    let oldest_kept = micros(wall_time().saturating_sub(retention.age));
    while deals.len()? > retention.deals
        || deals.first()?.is_some_and(|(key, _)| key.value() < oldest_kept)
    {
        deals.pop_first()?;
    }
    Ok(())
}

fn open(view: &ReadTransaction) -> Result<Option<ReadOnlyTable<u64, Text>>, TableError> {
    match view.open_table(DEALS) {
        Err(TableError::TableDoesNotExist(_)) => Ok(None),
        deals => deals.map(Some),
    }
}

/// The text, if it is whole lines that hold one record and cannot steer a terminal.
fn sound(text: &[u8]) -> Option<&str> {
    let text = str::from_utf8(text).ok()?;
    let is_lines = text.ends_with('\n') && !text.contains(|c: char| c.is_control() && c != '\n');
    (is_lines && parse_records(text).ok()?.len() == 1).then_some(text)
}

/// redb's `&str`, as its bytes: redb panics at one that is not UTF-8.
#[derive(Debug)]
struct Text;

impl Value for Text {
    type SelfType<'a> = &'a [u8];
    type AsBytes<'a> = &'a [u8];

    fn fixed_width() -> Option<usize> {
        None
    }

    fn from_bytes<'a>(bytes: &'a [u8]) -> &'a [u8]
    where
        Self: 'a,
    {
        bytes
    }

    fn as_bytes<'a, 'b: 'a>(bytes: &'a &'b [u8]) -> &'a [u8] {
        bytes
    }

    fn type_name() -> TypeName {
        <&str>::type_name()
    }
}
