//! Drives Oudler's machines on real sockets.

pub use oudler_proto as proto;
