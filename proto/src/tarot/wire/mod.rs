//! The protocol's lines, read and written by one codec for both sides.
//!
//! ```
//! use oudler_proto::engine::Encode;
//! use oudler_proto::tarot::rules::Card;
//! use oudler_proto::tarot::wire::ClientLine;
//!
//! let line = ClientLine::parse(b"  say_CARD\t77")?;
//! assert_eq!(line, ClientLine::Card(Card::EXCUSE));
//!
//! let mut bytes = Vec::new();
//! line.encode(&mut bytes);
//! assert_eq!(bytes, b"SAY_card 77");
//! # Ok::<(), oudler_proto::tarot::wire::BadLine>(())
//! ```

mod deal;
mod field;
mod lines;
mod lobby;
mod name;
mod saved;
mod values;

pub use deal::{Announcement, Chien, Choices, Ending, SheetRow, Topic, Verdict, Working};
pub use field::BadLine;
pub use lines::{ClientLine, Closure, ErrorCode, ServerLine};
pub use lobby::{Entry, Holder, Kind, Listing, Setup, Ticket, Token};
pub use name::{BadName, Name};
pub(super) use saved::{SavedLine, SavedSeat};

/// The longest line that a client may send, in bytes.
pub const MAX_LINE: usize = 1024;

/// A slot for each seat of the largest table.
pub type BySeat<T> = [Option<T>; super::rules::Seat::MAX];
