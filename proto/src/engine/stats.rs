//! What an engine has carried.

/// An engine's counts, over all of its services.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// The connections that it holds, those that are still closing included.
    pub connections: usize,
    /// The connections so far that it accepted.
    pub accepted: u64,
    /// The connections so far that it refused, before any machine heard of them.
    pub refused: u64,
    /// The connections so far that it closed for stalling or for too large a backlog.
    pub too_slow: u64,
    /// The bytes so far that came in, on streams and in datagrams.
    pub bytes_in: u64,
    /// The bytes so far that it handed to the wire.
    pub bytes_out: u64,
}
