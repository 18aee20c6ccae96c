//! The pages, built into the program.

use oudler_runtimes::proto::web::Asset;

const HTML: &str = "text/html; charset=utf-8";

macro_rules! asset {
    ($path:literal, $file:literal, $content_type:expr) => {
        Asset {
            path: $path,
            content_type: $content_type,
            body: include_bytes!(concat!("../../web/", $file)),
        }
    };
}

pub const ALL: &[Asset] = &[asset!("/", "index.html", HTML)];
