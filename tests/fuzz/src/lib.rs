//! What the fuzz targets share.
//!
//! Random bytes rarely get past a handshake. So a target runs a real server and real clients on the
//! virtual network, and its input is a script that tampers with what they tell each other.

mod edit;
mod program;
mod rig;
mod tampered;

pub use edit::{Edit, Text};
pub use program::{assert_one_line, scratch_file};
pub use rig::{Fault, Rig, Store, encoded};
pub use tampered::Tampered;
