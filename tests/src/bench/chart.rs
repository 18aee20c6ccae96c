//! The chart: a line for each target, with a mark for each runtime, on a scale of ratios.

use svg::Document;
use svg::node::element::{Circle, Line, Rectangle, Text};

use super::target::Score;

const WIDTH: f64 = 900.0;
const LEFT: f64 = 400.0;
const RIGHT: f64 = WIDTH - 70.0;
const TOP: f64 = 84.0;
const LINE: f64 = 30.0;
const TICKS: [f64; 7] = [0.05, 0.1, 0.2, 0.5, 1.0, 1.5, 2.0];
const SCALE: (f64, f64) = (0.03, 2.5);
/// Told apart by most kinds of colour vision.
const COLOURS: [&str; 3] = ["#0072b2", "#e69f00", "#009e73"];
const INK: &str = "#222";

pub fn draw(scores: &[Score]) -> String {
    let bottom = TOP + LINE * scores.len() as f64;
    let heading = "Oudler's server CPU, as a ratio to a peer's or a bare loop's. Less is better.";
    let mut chart = Document::new()
        .set("viewBox", (0.0, 0.0, WIDTH, bottom + 12.0))
        .set("font-family", "sans-serif")
        .set("font-size", 13)
        .add(Rectangle::new().set("width", "100%").set("height", "100%").set("fill", "#fff"))
        .add(text(heading, 12.0, 22.0, "start").set("font-size", 15))
        .add(upright(330.0, 36.0, 52.0, INK).set("stroke-width", 2))
        .add(text("target", 340.0, 44.0, "start"));
    for (index, name) in ["mio, or no runtime", "async-io", "smol"].into_iter().enumerate() {
        let x = [18.0, 160.0, 255.0][index];
        chart = chart.add(dot(x, 44.0, index)).add(text(name, x + 10.0, 44.0, "start"));
    }
    for tick in TICKS {
        let (x, colour) = (place(tick), if tick == 1.0 { "#888" } else { "#ddd" });
        let label = text(&format!("{tick}×"), x, TOP - 12.0, "middle");
        chart = chart.add(upright(x, TOP, bottom, colour)).add(label);
    }
    for (number, score) in scores.iter().enumerate() {
        let y = TOP + LINE * (number as f64 + 0.5);
        let first = score.ratios[0].1.median;
        let digits = if first < 0.1 { 3 } else { 2 };
        chart = chart
            .add(text(&format!("{} / {}", score.work, score.rival), LEFT - 12.0, y, "end"))
            .add(upright(place(score.limit), y - 12.0, y + 12.0, INK).set("stroke-width", 2))
            .add(text(&format!("{first:.digits$}×"), WIDTH - 12.0, y, "end"));
        let middle = (score.ratios.len() - 1) as f64 / 2.0;
        for (index, (_, ratio)) in score.ratios.iter().enumerate() {
            chart = chart.add(dot(place(ratio.median), y + 7.0 * (index as f64 - middle), index));
        }
    }
    format!("{chart}\n")
}

fn place(ratio: f64) -> f64 {
    let (least, most) = SCALE;
    let share = (ratio.clamp(least, most) / least).ln() / (most / least).ln();
    (LEFT + share * (RIGHT - LEFT)).round()
}

fn text(words: &str, x: f64, y: f64, anchor: &str) -> Text {
    Text::new(words).set("x", x).set("y", y + 4.0).set("text-anchor", anchor).set("fill", INK)
}

fn upright(x: f64, top: f64, bottom: f64, colour: &str) -> Line {
    Line::new().set("x1", x).set("x2", x).set("y1", top).set("y2", bottom).set("stroke", colour)
}

fn dot(x: f64, y: f64, index: usize) -> Circle {
    Circle::new().set("cx", x).set("cy", y).set("r", 4).set("fill", COLOURS[index])
}
