//! The rules of French Tarot.
