//! Reading deals files and records.

use alloc::string::String;
use alloc::vec::Vec;

use super::names::{Reading, excerpt, fold};
use super::record::{MAGIC, VERSIONS, scores};
use super::{
    Action, BadCard, BadLayout, Card, Cards, Deal, HouseRules, Illegal, Layout, Phase, Record,
    Seat, UnknownWord, word,
};

/// Reads a deals file: one [`Layout`] a line, where `#` starts a comment. A [`Record`] in it
/// counts as the line of its deal. A file with no deal is refused.
pub fn parse_deals(text: &str) -> Result<Vec<Layout>, BadLine> {
    let mut lines = lines(text);
    let mut layouts = Vec::new();
    while let Some(line) = lines.next() {
        layouts.push(if line.is_header() {
            *read_record(line, &mut lines)?.deal().layout()
        } else {
            line.text.parse().map_err(|fault: BadLayout| line.blame(fault))?
        });
    }
    let nothing = BadLine { line: 1, cause: Fault::Expected("a deal, but the file has none") };
    if layouts.is_empty() { Err(nothing) } else { Ok(layouts) }
}

/// Reads a file of records, and checks each by playing it again: every action must be legal, and
/// the scores must be those of the rules.
pub fn parse_records(text: &str) -> Result<Vec<Record>, BadLine> {
    let mut lines = lines(text);
    core::iter::from_fn(|| Some(read_record(lines.next()?, &mut lines))).collect()
}

/// The first bad line of a file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct BadLine {
    /// Its number, from 1.
    pub line: usize,
    /// What is wrong with it.
    pub cause: Fault,
}

/// What is wrong with a line of a deals file or a record.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    /// Its cards make no deal.
    #[error(transparent)]
    Layout(#[from] BadLayout),
    /// A word is no card.
    #[error(transparent)]
    Card(#[from] BadCard),
    /// A keyword is unknown, or has no place here.
    #[error(transparent)]
    Word(#[from] UnknownWord),
    /// Something else belongs here.
    #[error("expected {0}")]
    Expected(&'static str),
    /// The record is of another version of the format.
    #[error("this record has version {0:?}, and this program reads versions 1 and 2")]
    Version(String),
    /// The rules forbid what this seat does.
    #[error("place {0} breaks the rules: {1}")]
    Illegal(Seat, Illegal),
    /// The scores come while the deal waits for this.
    #[error("the deal is not over: it waits for {0}")]
    Unfinished(Phase),
    /// The recorded scores are not these.
    #[error("the rules give the scores {0}")]
    Scores(String),
    /// The record that starts on this line stops before its scores.
    #[error("the record that starts here is cut short: it has no `scores` line")]
    CutShort,
}

/// A line that has something besides a comment and empty cells.
#[derive(Clone, Copy)]
struct Line<'a> {
    number: usize,
    /// With its comment, as a nick may have a `#`.
    whole: &'a str,
    text: &'a str,
}

fn lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    let all = text.lines().flat_map(|line| line.trim_end_matches('\r').split('\r'));
    all.zip(1..).filter_map(|(line, number)| {
        let whole = line.trim_start_matches('\u{feff}').trim();
        let text = whole.split('#').next()?.trim_end();
        let is_blank = text.chars().all(|c| c.is_whitespace() || "|;,".contains(c));
        (!is_blank).then_some(Line { number, whole, text })
    })
}

impl Line<'_> {
    fn is_header(self) -> bool {
        fold(first_word(self.text).0).eq(MAGIC.chars())
    }

    fn blame(self, cause: impl Into<Fault>) -> BadLine {
        BadLine { line: self.number, cause: cause.into() }
    }
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(first, rest)| (first, rest.trim()))
}

fn read_record<'a>(
    header: Line<'a>,
    lines: &mut impl Iterator<Item = Line<'a>>,
) -> Result<Record, BadLine> {
    match first_word(header.text).1 {
        _ if !header.is_header() => {
            return Err(header.blame(Fault::Expected("`oudler-record 1`, which starts a record")));
        }
        version if VERSIONS.contains(&version) => {}
        other => return Err(header.blame(Fault::Version(excerpt(other)))),
    }
    let mut next = || {
        lines.next().filter(|line| !line.is_header()).ok_or_else(|| header.blame(Fault::CutShort))
    };
    let mut setting = Setting::default();
    let mut replay = loop {
        let line = next()?;
        if let Some(deal) = setting.read(line).map_err(|fault| line.blame(fault))? {
            break Replay { deal, poignees: [None; Seat::MAX] };
        }
    };
    loop {
        let line = next()?;
        if let Some(record) = replay.read(line, &setting).map_err(|fault| line.blame(fault))? {
            return Ok(record);
        }
    }
}

/// What a record says before its `deal` line.
#[derive(Default)]
struct Setting<'a> {
    nicks: &'a str,
    stand_ins: [u8; Seat::MAX],
    rules: HouseRules,
    dealer: Option<Seat>,
}

impl<'a> Setting<'a> {
    fn read(&mut self, line: Line<'a>) -> Result<Option<Deal>, Fault> {
        let (key, rest) = first_word(line.text);
        let keys = ["players", "standin", "rule", "dealer", "deal"].map(|key| (key, key));
        match word(key, &keys, "`players`, `stand-in`, `rule`, `dealer` or `deal`")? {
            "players" => self.nicks = first_word(line.whole).1,
            "standin" => {
                let (seat, moves) = first_word(rest);
                self.stand_ins[place(seat)?.index()] =
                    moves.parse().map_err(|_| Fault::Expected("a number of moves"))?;
            }
            "rule" => {
                let rules = [("misere", true), ("petitimprenable", false)];
                match word(rest, &rules, "misere or petit-imprenable")? {
                    true => self.rules.misere = true,
                    false => self.rules.petit_imprenable = true,
                }
            }
            "dealer" => self.dealer = Some(place(rest)?),
            _ => {
                let layout: Layout = rest.parse()?;
                let dealer = self.dealer.and_then(|seat| layout.players().seat(seat.place()));
                let missing =
                    Fault::Expected("a `dealer` line before this, with a place of this deal");
                return Ok(Some(Deal::new(layout, dealer.ok_or(missing)?, self.rules)));
            }
        }
        Ok(None)
    }
}

/// A record's deal, being played again.
struct Replay {
    deal: Deal,
    /// Listed before the tricks, and shown when their seat is first to play.
    poignees: [Option<Cards>; Seat::MAX],
}

impl Replay {
    fn read(&mut self, line: Line<'_>, setting: &Setting<'_>) -> Result<Option<Record>, Fault> {
        let (key, rest) = first_word(line.text);
        let keys = [
            ("bid", Phase::Bid),
            ("call", Phase::Call),
            ("discard", Phase::Discard),
            ("chelem", Phase::Chelem),
            ("poignee", Phase::Poignee),
            ("trick", Phase::Card),
            ("scores", Phase::Over),
        ];
        let expected = "`bid`, `call`, `discard`, `chelem`, `poignee`, `trick` or `scores`";
        let phase = word(key, &keys, expected)?;
        if phase == Phase::Over {
            return self.finish(rest, setting).map(Some);
        }
        let (seat, rest) = first_word(rest);
        let seat = place(seat)?;
        if let (Phase::Chelem, true, Some(taker)) =
            (self.deal.phase(), phase > Phase::Chelem, self.deal.turn())
        {
            self.apply(taker, Action::Chelem(false))?;
        }
        match phase {
            Phase::Bid => self.apply(seat, Action::Bid(rest.parse()?))?,
            Phase::Call => match cards(rest)?[..] {
                [card] => self.apply(seat, Action::Call(card))?,
                _ => return Err(Fault::Expected("one card")),
            },
            Phase::Discard => self.apply(seat, Action::Discard(Cards::from_iter(cards(rest)?)))?,
            Phase::Chelem => self.apply(seat, Action::Chelem(true))?,
            Phase::Poignee => self.keep_poignee(seat, Cards::from_iter(cards(rest)?))?,
            Phase::Card | Phase::Over => self.trick(seat, &cards(rest)?)?,
        }
        Ok(None)
    }

    fn keep_poignee(&mut self, seat: Seat, shown: Cards) -> Result<(), Fault> {
        let mut board = *self.deal.board();
        if board.phase != Phase::Card || board.play_count > 0 {
            return Err(Fault::Expected("each `poignee` just before the first `trick`"));
        }
        board.turn = seat;
        let action = Action::Poignee(Some(shown));
        board.check(self.deal.hand(seat), action).map_err(|why| Fault::Illegal(seat, why))?;
        self.poignees[seat.index()] = Some(shown);
        Ok(())
    }

    fn trick(&mut self, leader: Seat, cards: &[Card]) -> Result<(), Fault> {
        let players = self.deal.board().players();
        if cards.len() != players.count() {
            return Err(Fault::Expected("one card from each player"));
        }
        for (seat, &card) in players.from(leader).zip(cards) {
            if self.deal.phase() == Phase::Poignee {
                self.apply(seat, Action::Poignee(self.poignees[seat.index()]))?;
            }
            self.apply(seat, Action::Card(card))?;
        }
        Ok(())
    }

    fn finish(&self, recorded: &str, setting: &Setting<'_>) -> Result<Record, Fault> {
        let record = Record::new(self.deal, setting.nicks.split_whitespace());
        let record = record.ok_or(Fault::Unfinished(self.deal.board().phase()))?;
        let record = record.with_stand_ins(setting.stand_ins);
        let seats = (0..Seat::MAX).filter_map(Seat::from_index);
        if !seats.map(|seat| record.stand_in_moves(seat)).eq(setting.stand_ins) {
            return Err(Fault::Expected("no `stand-in` for more moves than its place made"));
        }
        let due = scores(&self.deal);
        let number = |score: &str| score.replace(['−', '–'], "-").parse::<i32>().ok();
        let same = recorded.split_whitespace().map(number).eq(due.split(' ').map(number));
        if same { Ok(record) } else { Err(Fault::Scores(due)) }
    }

    fn apply(&mut self, seat: Seat, action: Action) -> Result<(), Fault> {
        self.deal.apply(seat, action).map_err(|why| Fault::Illegal(seat, why))
    }
}

fn place(text: &str) -> Result<Seat, Fault> {
    text.parse().ok().and_then(Seat::from_place).ok_or(Fault::Expected("a place from 1 to 5"))
}

fn cards(text: &str) -> Result<Vec<Card>, BadCard> {
    let mut cards = Vec::new();
    let keep = |card| {
        cards.push(card);
        Ok(())
    };
    Reading::ENGLISH.cards(text, keep).map(|()| cards)
}
