//! The arguments and values that a game sends.

use alloc::vec::Vec;

use postcard::ser_flavors::Flavor;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// What an [`Rpc`](super::Rpc), a [`Command`](super::Command) or a [`Property`](super::Property)
/// can carry: any serde type, as postcard, or `str` or `[u8]`, as they are and read without a
/// copy.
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

/// Appends a value as postcard.
#[inline]
pub(super) fn append(value: &impl Serialize, buf: &mut Vec<u8>) {
    postcard::serialize_with_flavor(value, Append(buf)).expect("a type that postcard can write");
}

/// Writes in place. Postcard's own `to_extend` moves the vector in and out, which a tick shows.
struct Append<'a>(&'a mut Vec<u8>);

impl Flavor for Append<'_> {
    type Output = ();

    #[inline]
    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.0.push(byte);
        Ok(())
    }

    #[inline]
    fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        self.0.extend_from_slice(bytes);
        Ok(())
    }

    fn finalize(self) -> postcard::Result<()> {
        Ok(())
    }
}
