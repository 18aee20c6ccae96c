//! Showing one thing at a time of what the server tells all at once.

use std::collections::VecDeque;
use std::time::Duration;

use oudler_runtimes::proto::engine::Time;
use oudler_runtimes::proto::tarot::rules::Seat;
use oudler_runtimes::proto::tarot::wire::Announcement;
use oudler_runtimes::proto::tarot::{Change, DealView, Departure, TableView};

/// A watcher of quick players skips what is further behind than this: about one deal.
const MAX_BEATS: usize = 256;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Pace {
    Slow,
    #[default]
    Normal,
    Fast,
    Instant,
}

impl Pace {
    const ALL: [Pace; 4] = [Pace::Slow, Pace::Normal, Pace::Fast, Pace::Instant];

    pub fn faster(self, steps: isize) -> Pace {
        *Pace::ALL.get((self as usize).saturating_add_signed(steps)).unwrap_or(&self)
    }

    fn scale(self, pause: Duration) -> Duration {
        pause * [7, 4, 2, 0][self as usize] / 4
    }
}

/// One thing to show.
pub enum Beat {
    Deal(Change, Box<DealView>),
    /// It waits its turn too, or the totals would give the result away.
    Table(Box<TableView>),
    Left(Departure),
}

#[derive(Default)]
pub struct Pacer {
    /// Each with the pause before it, unless it follows at once.
    beats: VecDeque<(Beat, Option<Duration>)>,
    /// When the last thing that takes reading was shown, and how long it takes.
    shown: (Time, Duration),
    hurried: bool,
}

impl Pacer {
    pub fn push(&mut self, beat: Beat, own: Option<Seat>) {
        let pause = match beat {
            Beat::Deal(change, _) => match change {
                Change::Card(seat, _) | Change::Bid(seat, _) | Change::Announced(seat, _) => {
                    (Some(seat) != own).then_some(700)
                }
                Change::Trick(_) => Some(1400),
                Change::Taken | Change::Chien | Change::Ended => Some(700),
                Change::Started => Some(0),
                _ => None,
            },
            Beat::Table(_) => None,
            Beat::Left(_) => Some(0),
        };
        self.beats.push_back((beat, pause.map(Duration::from_millis)));
    }

    pub fn pop(&mut self, now: Time, pace: Pace) -> Option<Beat> {
        self.deadline(pace).filter(|&due| due <= now)?;
        let (beat, pause) = self.beats.pop_front()?;
        self.hurried &= !self.beats.is_empty();
        if let Beat::Deal(change, _) = beat {
            match change {
                Change::Ended => self.shown = (now, Duration::from_secs(8)),
                Change::Chien | Change::PetitSec(_) => self.shown = (now, Duration::from_secs(4)),
                Change::Announced(_, Announcement::Poignee(_) | Announcement::Chelem) => {
                    self.shown = (now, Duration::from_secs(3));
                }
                Change::Started | Change::Card(..) | Change::Bid(..) => {
                    self.shown = (now, Duration::ZERO);
                }
                _ if pause.is_some() => self.shown = (now, Duration::ZERO),
                _ => {}
            }
        }
        Some(beat)
    }

    pub fn deadline(&self, pace: Pace) -> Option<Time> {
        let (since, reading) = self.shown;
        Some(match self.beats.front()?.1 {
            Some(pause) if !self.hurried && self.beats.len() <= MAX_BEATS => {
                since + pace.scale(pause.max(reading))
            }
            _ => Time::ZERO,
        })
    }

    /// The user has seen what is shown.
    pub fn acknowledge(&mut self) {
        self.shown.1 = Duration::ZERO;
    }

    /// Shows all that waits, at once.
    pub fn hurry(&mut self) {
        self.hurried = !self.beats.is_empty();
    }

    pub fn trick_winner(&self) -> Option<Seat> {
        match self.beats.front()?.0 {
            Beat::Deal(Change::Trick(seat), _) => Some(seat),
            _ => None,
        }
    }

    pub fn holds_question(&self) -> bool {
        self.beats.iter().any(|(beat, _)| matches!(beat, Beat::Deal(Change::Asked, _)))
    }
}
