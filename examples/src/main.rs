//! The bundled servers and clients.

fn main() {}
