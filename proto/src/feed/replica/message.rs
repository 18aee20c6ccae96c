//! A game's own packets, as a client receives them.

use tinyvec::TinyVec;

use crate::feed::{Command, Data, Rpc, Rule};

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
