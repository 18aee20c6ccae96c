//! What crosses Oudler's crates: real-socket test helpers, and the benchmark.

pub mod bench;
mod clients;
pub mod sim;
mod spawned;
#[cfg(target_os = "linux")]
pub mod stress;
mod tarot;

pub use clients::{PATIENCE, TcpClient, UdpClient};
pub use spawned::{LOOPBACK, Spawned};
pub use tarot::PlainPlayer;

/// Makes a test for each runtime out of each named `fn(Runtime)`.
#[macro_export]
macro_rules! on_each_runtime {
    ($($scenario:ident),* $(,)?) => {$(
        mod $scenario {
            use oudler_runtimes::Runtime;

            #[test]
            fn mio() {
                super::$scenario(Runtime::Mio);
            }

            #[test]
            fn async_io() {
                super::$scenario(Runtime::AsyncIo);
            }

            #[test]
            fn smol() {
                super::$scenario(Runtime::Smol);
            }
        }
    )*};
}
