//! What the server asks its parent.

use alloc::string::String;

use super::Response;
use crate::engine::ConnId;

/// A request for a path that is no asset. It must get an [`Answer`].
///
/// One comes in each turn of the loop, so that however many ask at once, others wait for one answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Query {
    /// Who asks.
    pub conn: ConnId,
    /// The path, as it was sent.
    pub path: String,
    /// What followed the `?`, as it was sent.
    pub query: String,
    /// How the client named this server: its `Host` header, unless its target names a host.
    pub host: String,
}

/// The answer to a [`Query`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answer {
    /// Who asked.
    pub conn: ConnId,
    /// What they get.
    pub response: Response,
}
