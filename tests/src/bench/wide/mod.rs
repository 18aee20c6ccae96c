//! Shapes that nothing was tuned to, each at a tenth of its usual size and at ten times it.

mod cores;
mod feed;
mod ogc;
mod sockets;
mod tarot;
mod web;

use super::{Options, Row, Sample};

pub fn run(options: &Options) {
    ogc::run(options);
    web::run(options);
    tarot::run(options);
    feed::run(options);
    sockets::run(options);
    cores::run(options);
}

/// Prints a row of one shape at three sizes, counted in `units`.
fn at_three_sizes(
    options: &Options,
    name: &str,
    (usual, units): (usize, &str),
    shape: impl Fn(usize) -> anyhow::Result<Sample>,
) {
    let shape = &shape;
    let mut row = Row::new(format!("wide {name}"));
    for size in [usual, usual / 10, usual * 10] {
        row = row.with(&format!("{size} {units}"), move || shape(size));
    }
    row.print(options);
}
