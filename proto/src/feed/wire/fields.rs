//! A packet's fields. Postcard's numbers are the wire's `var`, `zig`, `u8` and `f32`.

use alloc::vec::Vec;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Malformed;
use crate::feed::{EntityId, data};

pub const HANDSHAKE: u8 = 0;
pub const COMMAND: u8 = 1;
pub const RPC: u8 = 2;

/// What is left of a packet.
#[derive(Clone, Debug)]
pub struct Fields<'a>(pub &'a [u8]);

impl<'a> Fields<'a> {
    #[inline]
    pub fn take<T: DeserializeOwned>(&mut self) -> Result<T, Malformed> {
        let value;
        (value, self.0) = postcard::take_from_bytes(self.0).or(Err(Malformed))?;
        Ok(value)
    }

    pub fn i32(&mut self) -> Result<i32, Malformed> {
        self.take().map(i32::from_le_bytes)
    }

    pub fn i64(&mut self) -> Result<i64, Malformed> {
        self.take().map(i64::from_le_bytes)
    }

    /// An id in version 1's four bytes.
    pub fn entity(&mut self) -> Result<EntityId, Malformed> {
        self.take().map(u32::from_le_bytes).map(EntityId)
    }

    pub fn rest(&mut self) -> &'a [u8] {
        core::mem::take(&mut self.0)
    }

    /// `packet`, if nothing follows it.
    pub fn end<T>(self, packet: T) -> Result<T, Malformed> {
        self.0.is_empty().then_some(packet).ok_or(Malformed)
    }
}

#[inline]
pub fn command(buf: &mut Vec<u8>, id: u8, fields: impl Serialize, rest: &[u8]) {
    buf.extend_from_slice(&[COMMAND, id]);
    data::append(&fields, buf);
    buf.extend_from_slice(rest);
}

#[inline]
pub fn rpc(buf: &mut Vec<u8>, entity: EntityId, id: u8, fields: impl Serialize, rest: &[u8]) {
    let [a, b, c, d] = entity.0.to_le_bytes();
    buf.extend_from_slice(&[RPC, a, b, c, d, id]);
    data::append(&fields, buf);
    buf.extend_from_slice(rest);
}
