//! A server's numbers, for metrics.

/// What a [`Server`](super::Server) holds now, and what it has done since it started.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Clients that are connected.
    pub clients: usize,
    /// Clients that dropped, and may yet resume.
    pub away: usize,
    /// Entities.
    pub entities: usize,
    /// Distinct views.
    pub views: usize,

    /// Clients admitted.
    pub joins: u64,
    /// Connections that resumed a client.
    pub resumes: u64,
    /// Connections turned away, by the game, by a cap or for their version.
    pub refusals: u64,
    /// Connections closed as malformed, silent or too slow, or by the game.
    pub expulsions: u64,
    /// Ticks run.
    pub ticks: u64,
    /// Moves, RPCs, claims and commands accepted.
    pub calls: u64,
    /// Those dropped.
    pub dropped: u64,
    /// Bytes of the world sent, with two for the framing of each packet.
    pub bytes_sent: u64,
}
