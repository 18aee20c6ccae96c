//! If anything under oudler-proto linked std, this second panic handler would not compile.

#![no_std]

pub use oudler_proto;

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    unreachable!("this crate is only ever checked")
}
