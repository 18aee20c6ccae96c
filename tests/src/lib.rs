//! What crosses Oudler's crates: real-socket test helpers, and the benchmark.

#[cfg(target_os = "linux")]
pub mod bench;
mod clients;
#[cfg(target_os = "linux")]
mod process;
#[cfg(target_os = "linux")]
mod served;
pub mod sim;
mod spawned;
#[cfg(target_os = "linux")]
pub mod stress;
mod tarot;

pub use clients::{PATIENCE, TcpClient, UdpClient};
#[cfg(target_os = "linux")]
pub use process::Process;
#[cfg(target_os = "linux")]
pub use served::Served;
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
