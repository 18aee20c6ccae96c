//! The feed protocol.
