//! The arguments and values that a game sends.

use alloc::vec::Vec;
use core::mem;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tinyvec::TinyVec;

use super::{Command, Rpc, Rule};

/// What an [`Rpc`], a [`Command`] or a [`Property`](super::Property) can carry: any serde type, as
/// postcard, or `str` or `[u8]`, as they are and read without a copy.
pub trait Data: 'static {
    /// What a reader gets.
    type Value<'a>;

    /// Appends the value to `buf`.
    ///
    /// # Panics
    ///
    /// If its `Serialize` fails, as one that needs a self-describing format does.
    fn write(&self, buf: &mut Vec<u8>);

    /// The value that fills `bytes`, if one does.
    fn read(bytes: &[u8]) -> Option<Self::Value<'_>>;
}

impl<T: Serialize + DeserializeOwned + 'static> Data for T {
    type Value<'a> = T;

    fn write(&self, buf: &mut Vec<u8>) {
        append(self, buf);
    }

    fn read(bytes: &[u8]) -> Option<T> {
        postcard::take_from_bytes(bytes).ok().filter(|(_, rest)| rest.is_empty()).map(|read| read.0)
    }
}

impl Data for str {
    type Value<'a> = &'a str;

    fn write(&self, buf: &mut Vec<u8>) {
        buf.extend_from_slice(self.as_bytes());
    }

    fn read(bytes: &[u8]) -> Option<&str> {
        str::from_utf8(bytes).ok()
    }
}

impl Data for [u8] {
    type Value<'a> = &'a [u8];

    fn write(&self, buf: &mut Vec<u8>) {
        buf.extend_from_slice(self);
    }

    fn read(bytes: &[u8]) -> Option<&[u8]> {
        Some(bytes)
    }
}

/// An RPC or a game's command as a client receives it. Up to 256 bytes need no allocation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    /// The template of an RPC's entity. A command has none.
    template: Option<u32>,
    id: u8,
    data: TinyVec<[u8; 256]>,
}

impl Message {
    pub(super) fn new(template: Option<u32>, id: u8, data: &[u8]) -> Message {
        Message { template, id, data: data.into() }
    }

    /// The id of the RPC or command.
    pub fn id(&self) -> u8 {
        self.id
    }

    /// Its data, as sent.
    pub fn bytes(&self) -> &[u8] {
        &self.data
    }

    /// The arguments, if this is a sound call of `rpc`, on an entity of one of its templates.
    pub fn args<T: Data + ?Sized>(&self, rpc: Rpc<T>) -> Option<T::Value<'_>> {
        rpc.rule().belongs_to(self.template?).then(|| self.read::<T>(rpc.rule()))?
    }

    /// The value, if this is a sound `command`.
    pub fn value<T: Data + ?Sized>(&self, command: Command<T>) -> Option<T::Value<'_>> {
        self.template.is_none().then(|| self.read::<T>(command.rule()))?
    }

    fn read<T: Data + ?Sized>(&self, rule: Rule) -> Option<T::Value<'_>> {
        (rule.id == self.id && self.data.len() <= rule.max_len).then(|| T::read(&self.data))?
    }
}

pub(super) fn append(value: &impl Serialize, buf: &mut Vec<u8>) {
    *buf = postcard::to_extend(value, mem::take(buf)).expect("a type that postcard can write");
}
