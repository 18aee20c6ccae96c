//! What the conformance tests and the benchmark share.
