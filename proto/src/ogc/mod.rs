//! The OGC registry: find a game.
