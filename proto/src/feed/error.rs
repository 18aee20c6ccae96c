//! Why a world refuses a call.

/// Why a [`World`](super::World) did not do as it was asked. Nothing has changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum WorldError {
    /// The entity or client is gone, or never was.
    #[error("there is no such entity or client")]
    Gone,
    /// The entity's template has no such RPC or property, or it is another template's.
    #[error("the entity's template does not declare that")]
    Undeclared,
    /// The data is past its `max_len`.
    #[error("the data is longer than its declaration allows")]
    TooLong,
    /// A position is not finite or is past [`bounds`](super::ServerConfig::bounds), or a radius is no length.
    #[error("the position or radius is out of bounds")]
    OutOfBounds,
    /// There are [`max_entities`](super::ServerConfig::max_entities), or no id is left.
    #[error("the world can take no more entities")]
    Full,
    /// The ids that the last stored [snapshot](super::World::save) set aside are used up.
    #[error("the world must be saved before it gives more ids")]
    Unsaved,
}
