//! The tarot protocol.
