//! Adding records of deals to a store, and removing those that are past its limits.

use std::num::{NonZeroU32, NonZeroU64};
use std::time::{Duration, Instant};
use std::{fmt, mem};

use jiff::Timestamp;
use oudler_runtimes::proto::engine::Holdings;
use redb::WriteTransaction;

use super::backlog::Backlog;
use super::clock::{Reading, SteadyClock};
use super::deals::Deals;
use super::store::Store;

/// A record goes for its age only if two readings of the clock, so far apart, both call it too old.
const NOTICE: Duration = Duration::from_hours(1);
/// A full store removes a record with each deal, so the log sums them up.
const REPORT_INTERVAL: Duration = Duration::from_mins(10);

/// The limits on records of deals. The default has none.
#[derive(Clone, Copy, Default)]
pub struct Retention {
    /// The most that are kept. Past it, the address that has most loses its oldest.
    pub deals: Option<NonZeroU64>,
    /// For how many days each is kept.
    pub days: Option<NonZeroU32>,
}

pub struct Archive {
    retention: Retention,
    clock: SteadyClock,
    /// What the store holds. It is read by the first write, and again after each that fails.
    holdings: Option<Holdings<()>>,
    /// When ages were last looked at.
    reviewed: Option<Reading>,
    crowded_out: Tally,
    reported_at: Option<Instant>,
}

impl Archive {
    pub fn new(retention: Retention, start: Reading) -> Archive {
        let (holdings, reviewed, crowded_out, reported_at) = Default::default();
        let clock = SteadyClock::new(start);
        Archive { retention, clock, holdings, reviewed, crowded_out, reported_at }
    }

    /// Adds `backlog` and applies the limits, in one transaction with whatever `also` does.
    pub fn write(
        &mut self,
        store: &mut Store,
        now: Reading,
        backlog: &Backlog,
        also: impl FnOnce(&WriteTransaction) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let now = self.clock.correct(now);
        let (known, mut crowded_out) = (self.holdings.take(), self.crowded_out);
        let (holdings, review) = store.write(|transaction| {
            let mut deals = Deals::open(transaction, known)?;
            for (at, deal) in backlog.iter() {
                deals.add(timestamp(now.wall_at(*at)), deal)?;
            }
            let review = self.review(&mut deals, now)?;
            while self.retention.deals.is_some_and(|most| deals.len() > most.get()) {
                crowded_out.add(deals.make_room()?);
            }
            also(transaction)?;
            Ok((deals.close(), review))
        })?;
        (self.holdings, self.crowded_out) = (Some(holdings), crowded_out);
        if let Some(review) = review {
            self.reviewed = Some(now);
            review.report();
        }
        self.report_if_due(now.at);
        Ok(())
    }

    /// Does what is due while no deal ends.
    pub fn idle(&mut self, store: &mut Store, now: Reading) -> anyhow::Result<()> {
        self.clock.correct(now);
        self.report_if_due(now.at);
        match self.review_due(now.at) {
            Some(_) => self.write(store, now, &Backlog::default(), |_| Ok(())),
            None => Ok(()),
        }
    }

    /// Logs the records that went for want of room since it last did.
    pub fn report(&mut self, now: Instant) {
        if let Some(most) = self.retention.deals.filter(|_| self.crowded_out.count > 0) {
            let removed = mem::take(&mut self.crowded_out);
            log::warn!(
                "--keep-records is {most}: removed {removed}, the oldest of the addresses that \
                 have most"
            );
            self.reported_at = Some(now);
        }
    }

    fn report_if_due(&mut self, now: Instant) {
        if self.reported_at.is_none_or(|last| now - last >= REPORT_INTERVAL) {
            self.report(now);
        }
    }

    fn review_due(&self, now: Instant) -> Option<NonZeroU32> {
        self.retention.days.filter(|_| self.reviewed.is_none_or(|last| now - last.at >= NOTICE))
    }

    fn review(&self, deals: &mut Deals<'_>, now: Reading) -> anyhow::Result<Option<Review>> {
        let Some(days) = self.review_due(now.at) else { return Ok(None) };
        let cutoff =
            |wall: Duration| timestamp(wall.saturating_sub(Duration::from_hours(24) * days.get()));
        let earlier_cutoff = self.reviewed.map(|last| cutoff(last.wall));
        let mut review = Review { days, removed: Tally::default(), next: Tally::default() };
        for (number, date) in deals.oldest(cutoff(now.wall), timestamp(now.wall))? {
            if earlier_cutoff.is_some_and(|cutoff| date < cutoff) {
                review.removed.add(deals.remove(number)?);
            } else {
                review.next.add(Some(date));
            }
        }
        Ok(Some(review))
    }
}

/// What a look at the records' ages found.
struct Review {
    days: NonZeroU32,
    removed: Tally,
    /// Those that only this reading of the clock calls too old.
    next: Tally,
}

impl Review {
    fn report(&self) {
        let Review { days, removed, next } = self;
        if removed.count > 0 {
            log::info!("--keep-records-days is {days}: removed {removed}");
        }
        if next.count > 0 {
            log::warn!("--keep-records-days is {days}: in an hour, {next} will be removed");
        }
    }
}

/// Some records, as the log tells of them.
#[derive(Clone, Copy, Default)]
struct Tally {
    count: u64,
    dates: Option<(Timestamp, Timestamp)>,
}

impl Tally {
    fn add(&mut self, date: Option<Timestamp>) {
        self.count += 1;
        if let Some(date) = date {
            let (first, last) = self.dates.unwrap_or((date, date));
            self.dates = Some((first.min(date), last.max(date)));
        }
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} record{}", self.count, if self.count == 1 { "" } else { "s" })?;
        match self.dates {
            Some((first, last)) if first < last => write!(f, " from {first} to {last}"),
            Some((only, _)) => write!(f, " of {only}"),
            None => Ok(()),
        }
    }
}

/// To the second.
fn timestamp(wall: Duration) -> Timestamp {
    let second = i64::try_from(wall.as_secs()).ok();
    second.and_then(|second| Timestamp::from_second(second).ok()).unwrap_or(Timestamp::MAX)
}
