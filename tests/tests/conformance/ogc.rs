//! The ogc protocol.
