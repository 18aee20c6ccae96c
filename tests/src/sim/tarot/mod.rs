//! The people at the tarot tables, and the truth that what they hear is held against.

mod ledger;
mod person;
mod witness;

pub use self::ledger::Ledger;
pub use self::person::Person;
