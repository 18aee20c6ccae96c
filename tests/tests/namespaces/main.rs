//! The registry between network namespaces. These tests need root, `unshare`, `ip`, `tc` and
//! `nft`: `cargo test -p oudler-tests --test namespaces -- --ignored`.

#![cfg(target_os = "linux")]

mod departed;
mod loss;
mod namespace;
mod nat;
mod slow_link;
