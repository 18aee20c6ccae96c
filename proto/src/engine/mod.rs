//! What every protocol stands on.
