//! The records of finished deals, kept in the tarot server's store.

use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;
use oudler_runtimes::proto::tarot::FinishedDeal;
use oudler_runtimes::proto::tarot::rules::Record;
use oudler_runtimes::proto::tarot::wire::Name;
use redb::{ReadableTable, ReadableTableMetadata, TableDefinition, TableError, WriteTransaction};

use super::{store, wall_time};

/// By the microsecond since the Unix epoch, moved on where needed to keep them apart and in order.
/// A value is the comment `# TIME table ID deal NUMBER`, then the record.
const DEALS: TableDefinition<u64, &str> = TableDefinition::new("deals");

/// How many records are kept, and for how long. The oldest go first.
#[derive(Clone, Copy)]
pub struct Retention {
    pub deals: u64,
    pub age: Duration,
}

/// The latest `count` records, oldest first, of one table or of all.
pub fn read(path: &Path, table: Option<Name>, count: usize) -> anyhow::Result<Vec<String>> {
    let wanted = |text: &str| {
        let id = text.split(' ').nth(3).and_then(|id| id.parse().ok());
        table.is_none_or(|table| id.is_some_and(|id| table.matches(&id)))
    };
    store::inspect(path, |view| {
        let mut found = Vec::new();
        let deals = match view.open_table(DEALS) {
            Err(TableError::TableDoesNotExist(_)) => return Ok(found),
            deals => deals?,
        };
        let mut latest_first = deals.iter()?.rev();
        while found.len() < count
            && let Some((_, text)) = latest_first.next().transpose()?
        {
            found.extend(wanted(text.value()).then(|| text.value().to_owned()));
        }
        found.reverse();
        Ok(found)
    })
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
    for (at, FinishedDeal { table, number, nicks, deal }) in finished {
        let Some(record) = Record::new(*deal, nicks.iter().flatten().map(Name::as_str)) else {
            continue;
        };
        let time = Timestamp::from_second(at.as_secs().try_into()?)?;
        key = micros(*at).max(key + 1);
        deals.insert(key, format!("# {time} table {table} deal {number}\n{record}").as_str())?;
    }
    let oldest_kept = micros(wall_time().saturating_sub(retention.age));
    while deals.len()? > retention.deals
        || deals.first()?.is_some_and(|(key, _)| key.value() < oldest_kept)
    {
        deals.pop_first()?;
    }
    Ok(())
}
