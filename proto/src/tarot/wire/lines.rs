//! Every line of the protocol.

use alloc::borrow::Cow;
use alloc::vec::Vec;

use super::field::{Field, Words, keywords, write_word};
use super::{
    Announcement, BadLine, BySeat, Chien, Choices, Ending, Entry, Holder, Listing, Name, Setup,
    SheetRow, Ticket, Topic, Working,
};
use crate::engine::Encode;
use crate::tarot::rules::{Action, Bid, Card, Cards, Contract, Players, Seat};

/// Defines one side's lines, each by its command and its fields, with their parser and encoder.
macro_rules! lines {
    (
        $(#[$meta:meta])*
        pub enum $name:ident<$a:lifetime> {$(
            $(#[$doc:meta])*
            $command:literal => $variant:ident $(($($field:ident: $type:ty),+))?,
        )*}
    ) => {
        $(#[$meta])*
        #[allow(clippy::large_enum_variant, reason = "names are inline, so that no line allocates")]
        pub enum $name<$a> {$(
            #[doc = concat!("`", $command, $($(" ", stringify!($field),)+)? "`.")]
            $(#[$doc])*
            $variant $(($($type),+))?,
        )*}

        impl<$a> $name<$a> {
            /// Reads a line, without its end.
            pub fn parse(line: &$a [u8]) -> Result<Self, BadLine> {
                Words::whole(line)
            }
        }

        impl Encode for $name<'_> {
            #[inline]
            fn encode(&self, line: &mut Vec<u8>) {
                match self {$(
                    Self::$variant $(($($field),+))? => {
                        $command.encode(line);
                        $($($field.write(line);)+)?
                    }
                )*}
            }
        }

        impl<$a> Field<$a> for $name<$a> {
            fn read(words: &mut Words<$a>) -> Result<Self, BadLine> {
                let command = words.next().ok_or(BadLine::Empty)?;
                $(if command.eq_ignore_ascii_case($command) {
                    return Ok(Self::$variant $(($(words.read::<$type>()?),+))?);
                })*
                Err(BadLine::Unknown)
            }

            fn write(&self, line: &mut Vec<u8>) {
                write_word(line, self);
            }
        }
    };
}

pub(super) use lines;

lines! {
    /// What a client says.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum ClientLine<'a> {
        "SAY_card" => Card(card: Card),
        "SAY_bid" => Bid(bid: Bid),
        "SAY_announce" => Announce(announcement: Announcement),
        /// The taker's discard.
        "SAY_chien" => Chien(cards: Chien),
        "SAY_play_again" => PlayAgain(yes: bool),
        "SAY_nick" => Nick(nick: Name),
        "SAY_game" => Game(entry: Entry),
        /// Gives the empty seats to bots.
        "SAY_bots" => Bots,
        /// Goes back to the lobby.
        "SAY_leave" => Leave,
        "SAY_chat" => Chat(text: &'a str),
        /// The prefix may be empty.
        "ASK_game_list" => GameList(prefix: &'a str),
        "ASK_hint" => Hint,
        "ASK_ping" => Ping,
    }
}

lines! {
    /// What the server says.
    #[derive(Clone, Debug, PartialEq, Eq)]
    pub enum ServerLine<'a> {
        /// The trick so far.
        "INFO_cards_on_board" => Board(cards: BySeat<Card>),
        /// What is awaited, and from whom.
        "INFO_order" => Order(topic: Topic, place: Option<Seat>),
        "INFO_choices" => Choices(choices: Choices),
        "ASK_card" => AskCard,
        /// The card that this seat played.
        "INFO_card_is_valid" => CardIsValid(card: Card),
        /// A finished trick.
        "INFO_end_of_turn" => EndOfTurn(cards: BySeat<Card>),
        "INFO_trick_winner" => TrickWinner(place: Seat),

        /// A new deal.
        "INFO_deal" => Deal(number: u32, dealer: Seat),
        "INFO_cards_in_hand" => Hand(cards: Cards),
        "INFO_petit_sec" => PetitSec(place: Seat),
        "INFO_bids" => Bids(bids: BySeat<Bid>),
        "ASK_bid" => AskBid,
        /// The bids are over.
        "INFO_taker" => Taker(place: Seat, contract: Contract),
        "ASK_announce" => AskAnnounce,
        "INFO_announce" => Announce(place: Seat, announcement: Announcement),
        "INFO_chien" => Chien(cards: Chien),
        "INFO_king_in_chien" => KingInChien(card: Card),
        "ASK_chien" => AskChien,
        /// The discard that this seat made.
        "INFO_chien_is_valid" => ChienIsValid(cards: Chien),
        "INFO_trumps_in_chien" => TrumpsInChien(cards: Cards),
        /// The called card has fallen.
        "INFO_partner" => Partner(place: Seat),
        /// The tricks won so far, for a late watcher.
        "INFO_tricks" => Tricks(won: BySeat<u8>),
        "INFO_score" => Score(working: Working),
        "INFO_sheet" => Sheet(row: SheetRow),
        "INFO_end_of_game" => EndOfGame(ending: Ending),
        "ASK_play_again" => AskPlayAgain,

        /// The client has arrived, and is being brought up to date.
        "INFO_table" => Table(id: Name, setup: Setup),
        "INFO_token" => Token(ticket: Ticket),
        "INFO_seats" => Seats(holders: BySeat<Holder>),
        "INFO_resume" => Resume(
            place: Option<Seat>, players: Players, nicks: BySeat<Name>, totals: BySeat<i32>
        ),
        /// The client is up to date.
        "INFO_live" => Live,
        /// The seconds of a turn and those left of this one, while the clock runs.
        "INFO_clock" => Clock(turn: Option<u32>, left: Option<u32>),
        /// A player's time is up, for so many turns in a row.
        "INFO_timeout" => Timeout(place: Seat, count: u8),
        /// The answer that a bot would send.
        "INFO_hint" => Hint(answer: ClientLine<'a>),
        "INFO_chat" => Chat(place: Option<Seat>, nick: Name, text: &'a str),
        /// This player left a `tarot` table.
        "INFO_game_stopped" => GameStopped(place: Seat),
        "INFO_table_closed" => TableClosed(why: Closure),
        /// Another connection has taken the seat, with its token.
        "INFO_replaced" => Replaced,

        "ASK_nick" => AskNick,
        "INFO_game_list" => GameList(tables: Cow<'a, [Listing]>),
        "ASK_game" => AskGame,
        "INFO_pong" => Pong,
        /// A notice for people.
        "INFO" => Notice(text: &'a str),
        /// The client's line was refused.
        "ERROR" => Error(code: ErrorCode, text: &'a str),
    }
}

impl ClientLine<'_> {
    /// The action that it stands for as an answer about `topic`. A call of `NONE` has none, as it
    /// depends on the hand.
    pub fn action(&self, topic: Topic) -> Option<Action> {
        use Announcement as Said;
        Some(match (topic, *self) {
            (Topic::Card, Self::Card(card)) => Action::Card(card),
            (Topic::Bid, Self::Bid(bid)) => Action::Bid(bid),
            (Topic::Chien, Self::Chien(Chien(cards))) => Action::Discard(cards),
            (Topic::Call, Self::Announce(Said::Call(card))) => Action::Call(card),
            (Topic::Chelem, Self::Announce(Said::Chelem)) => Action::Chelem(true),
            (Topic::Chelem, Self::Announce(Said::None)) => Action::Chelem(false),
            (Topic::Poignee, Self::Announce(Said::Poignee(cards))) => Action::Poignee(Some(cards)),
            (Topic::Poignee, Self::Announce(Said::None)) => Action::Poignee(None),
            _ => return None,
        })
    }

    /// Whether it is the kind of line that answers a question about `topic`.
    pub fn answers(&self, topic: Topic) -> bool {
        matches!(
            (self, topic),
            (Self::Card(_), Topic::Card)
                | (Self::Bid(_), Topic::Bid)
                | (Self::Announce(_), Topic::Call | Topic::Chelem | Topic::Poignee)
                | (Self::Chien(_), Topic::Chien)
                | (Self::PlayAgain(_), Topic::PlayAgain)
                | (Self::Nick(_), Topic::Nick)
                | (Self::Game(_), Topic::Game)
        )
    }
}

impl From<Action> for ClientLine<'_> {
    fn from(action: Action) -> Self {
        match action {
            Action::Card(card) => Self::Card(card),
            Action::Bid(bid) => Self::Bid(bid),
            Action::Discard(cards) => Self::Chien(Chien(cards)),
            Action::Call(card) => Self::Announce(Announcement::Call(card)),
            Action::Chelem(true) => Self::Announce(Announcement::Chelem),
            Action::Poignee(Some(cards)) => Self::Announce(Announcement::Poignee(cards)),
            Action::Chelem(false) | Action::Poignee(None) => Self::Announce(Announcement::None),
        }
    }
}

impl ServerLine<'_> {
    /// The line that asks about `topic`.
    pub fn ask(topic: Topic) -> Self {
        match topic {
            Topic::Card => Self::AskCard,
            Topic::Nick => Self::AskNick,
            Topic::Game => Self::AskGame,
            Topic::Bid => Self::AskBid,
            Topic::Call | Topic::Chelem | Topic::Poignee => Self::AskAnnounce,
            Topic::Chien => Self::AskChien,
            Topic::PlayAgain => Self::AskPlayAgain,
        }
    }
}

keywords! {
    /// Why the server refuses a line.
    pub enum ErrorCode, expecting "an error code" {
        /// It cannot be read.
        Syntax = "syntax",
        /// It is not what was asked, or makes no sense where the client is.
        Unexpected = "unexpected",
        /// The rules forbid it.
        Illegal = "illegal",
        /// A table has that id, or someone at the table that nick.
        NameTaken = "name_taken",
        /// No table has that id, or no seat that token.
        NoTable = "no_table",
        /// No seat is free.
        TableFull = "table_full",
        /// A limit of size, number, rate or time.
        Limit = "limit",
    }
}

keywords! {
    /// Why a table closes.
    pub enum Closure, expecting "EMPTY or IDLE" {
        /// No player is left.
        Empty = "EMPTY",
        /// No move was made for too long.
        Idle = "IDLE",
    }
}
