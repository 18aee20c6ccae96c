//! Turning a message into bytes.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

/// A message that can be sent. Text goes through [`format_args!`], with no allocation.
pub trait Encode {
    /// Appends the message to `buf`, without framing.
    fn encode(&self, buf: &mut Vec<u8>);
}

/// A message written by a closure.
#[derive(Clone, Copy, Debug)]
pub struct EncodeWith<F: Fn(&mut Vec<u8>)>(pub F);

impl<F: Fn(&mut Vec<u8>)> Encode for EncodeWith<F> {
    fn encode(&self, buf: &mut Vec<u8>) {
        self.0(buf);
    }
}

impl<T: Encode + ?Sized> Encode for &T {
    fn encode(&self, buf: &mut Vec<u8>) {
        T::encode(self, buf);
    }
}

impl<const N: usize> Encode for [u8; N] {
    fn encode(&self, buf: &mut Vec<u8>) {
        buf.extend_from_slice(self);
    }
}

macro_rules! encode_as_bytes {
    ($($bytes:ty),*) => {$(
        impl Encode for $bytes {
            #[inline]
            fn encode(&self, buf: &mut Vec<u8>) {
                buf.extend_from_slice(self.as_ref());
            }
        }
    )*};
}

encode_as_bytes!([u8], Vec<u8>, str, String);

impl Encode for fmt::Arguments<'_> {
    fn encode(&self, buf: &mut Vec<u8>) {
        struct Append<'a>(&'a mut Vec<u8>);

        impl fmt::Write for Append<'_> {
            fn write_str(&mut self, text: &str) -> fmt::Result {
                text.encode(self.0);
                Ok(())
            }
        }

        fmt::write(&mut Append(buf), *self)
            .expect("a Display impl failed though its writer cannot");
    }
}
