//! The entity feed: replicate a live world.
