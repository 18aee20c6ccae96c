//! The records of finished deals, kept in the tarot server's store.

use std::net::{IpAddr, Ipv6Addr};
use std::path::Path;
use std::str::FromStr;

use anyhow::{Context, ensure};
use jiff::Timestamp;
use oudler_runtimes::proto::engine::{Claim, Holdings, host_block};
use oudler_runtimes::proto::tarot::FinishedDeal;
use oudler_runtimes::proto::tarot::rules::parse_records;
use oudler_runtimes::proto::tarot::wire::Name;
use redb::{
    Key, ReadOnlyTable, ReadTransaction, ReadableTable, Table, TableDefinition, TableError,
    TypeName, Value, WriteTransaction,
};

use super::inspect::inspect_as_guest;

/// By a number that rises with each. A value is the comment `# TIME table ID deal NUMBER`, then the
/// record.
const DEALS: TableDefinition<u64, Text> = TableDefinition::new("deals");
/// The address that a deal counts against, as IPv6, if it is known.
const HOLDERS: TableDefinition<u64, u128> = TableDefinition::new("deal_holders");

/// The latest `count` records, oldest first, of one table or of all. A server may be running.
///
/// # Errors
///
/// If the store or one of these records is damaged, or the store is newer than this program.
pub fn read(path: &Path, table: Option<Name>, count: usize) -> anyhow::Result<Vec<String>> {
    let wanted = |text: &[u8]| {
        table.is_none_or(|table| heading(text, 3).is_some_and(|id| table.matches(&id)))
    };
    inspect_as_guest(path, |view| {
        let mut found = Vec::new();
        let Some(deals) = open(view, DEALS)? else { return Ok(found) };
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
    open(view, HOLDERS)?;
    let Some(deals) = open(view, DEALS)? else { return Ok(()) };
    let last = deals.last()?.map_or(0, |(key, _)| key.value());
    ensure!(i64::try_from(last).is_ok(), "its deal {last} has no possible number");
    Ok(())
}

/// The records, as one transaction changes them.
pub(super) struct Deals<'a> {
    deals: Table<'a, u64, Text>,
    holders: Table<'a, u64, u128>,
    holdings: Holdings<()>,
}

impl<'a> Deals<'a> {
    /// `known` is what [`close`](Self::close) gave in the last transaction, if that was committed.
    pub fn open(
        transaction: &'a WriteTransaction,
        known: Option<Holdings<()>>,
    ) -> anyhow::Result<Self> {
        let (deals, holders) = (transaction.open_table(DEALS)?, transaction.open_table(HOLDERS)?);
        if let Some(holdings) = known {
            return Ok(Deals { deals, holders, holdings });
        }
        let mut holdings = Holdings::default();
        for deal in deals.iter()? {
            let number = deal?.0.value();
            holdings.insert(claim(holders.get(number)?.map(|it| it.value()), number), (), 1);
        }
        Ok(Deals { deals, holders, holdings })
    }

    pub fn len(&self) -> u64 {
        self.holdings.total() as u64
    }

    pub fn add(&mut self, date: Timestamp, deal: &FinishedDeal) -> anyhow::Result<()> {
        let Some(record) = deal.record() else { return Ok(()) };
        let text = format!("# {date} table {} deal {}\n{record}", deal.table, deal.number);
        let number = self.deals.last()?.map_or(0, |(last, _)| last.value()) + 1;
        self.deals.insert(number, text.as_bytes())?;
        let holder = deal.address.map(|ip| host_block(ip.to_canonical()));
        match holder {
            Some(IpAddr::V4(ip)) => self.holders.insert(number, ip.to_ipv6_mapped().to_bits())?,
            Some(IpAddr::V6(ip)) => self.holders.insert(number, ip.to_bits())?,
            None => self.holders.remove(number)?,
        };
        self.holdings.insert(Claim::new(holder, number, 0), (), 1);
        Ok(())
    }

    /// The first records, as far as they are dated before `cutoff`.
    ///
    /// One that a slow clock dated waits for those before it. One from after `now` was dated by a
    /// fast clock, and holds up no other.
    pub fn oldest(
        &self,
        cutoff: Timestamp,
        now: Timestamp,
    ) -> anyhow::Result<Vec<(u64, Timestamp)>> {
        let mut found = Vec::new();
        for deal in self.deals.iter()? {
            let (number, text) = deal?;
            match heading(text.value(), 1) {
                Some(date) if date < cutoff => found.push((number.value(), date)),
                Some(date) if date <= now => break,
                _ => {}
            }
        }
        Ok(found)
    }

    /// Removes the oldest record of whoever holds most, and returns its date.
    pub fn make_room(&mut self) -> anyhow::Result<Option<Timestamp>> {
        let (claim, ()) = self.holdings.first_to_go().context("there is no record to remove")?;
        self.remove(claim.last_use())
    }

    /// Removes a record that is there, and returns its date.
    pub fn remove(&mut self, number: u64) -> anyhow::Result<Option<Timestamp>> {
        self.holdings.remove(claim(self.holders.remove(number)?.map(|it| it.value()), number), 1);
        Ok(self.deals.remove(number)?.and_then(|text| heading(text.value(), 1)))
    }

    pub fn close(self) -> Holdings<()> {
        self.holdings
    }
}

fn open<K: Key, V: Value>(
    view: &ReadTransaction,
    table: TableDefinition<K, V>,
) -> Result<Option<ReadOnlyTable<K, V>>, TableError> {
    match view.open_table(table) {
        Err(TableError::TableDoesNotExist(_)) => Ok(None),
        table => table.map(Some),
    }
}

fn claim(holder: Option<u128>, number: u64) -> Claim {
    Claim::new(holder.map(|bits| Ipv6Addr::from_bits(bits).into()), number, 0)
}

/// A word of a record's first line, counted from the `#`.
fn heading<T: FromStr>(text: &[u8], word: usize) -> Option<T> {
    str::from_utf8(text.split(|&byte| byte == b' ').nth(word)?).ok()?.parse().ok()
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
