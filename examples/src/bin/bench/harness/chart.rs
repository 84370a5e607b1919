//! The suite's results as a bar chart in SVG.

use super::measure::Outcome;
use super::row::Group;

const WIDTH: f64 = 760.0;
/// Where the bars start, and how long one of 100% is. A bar stops growing at `LONGEST` times that.
const LEFT: f64 = 140.0;
const FULL: f64 = 320.0;
const LONGEST: f64 = 1.5;
const TOP: f64 = 40.0;
/// The height of a bar with its gap, and the further gap between rows.
const BAR: f64 = 15.0;
const GAP: f64 = 7.0;

pub fn chart(outcomes: &[Outcome]) -> String {
    let (mut bars, mut y) = (String::new(), TOP);
    for outcome in outcomes.iter().filter(|outcome| outcome.row.group == Group::Suite) {
        let twin = outcome.ratio().map(|ratio| (("CUDA C++", 1.0 / ratio), "#c4561d"));
        let peer = outcome.against_peers().map(|peer| (peer, "#4a7fb0"));
        bars += &text(LEFT - 8.0, y, "end", outcome.row.name);
        for ((name, speed), colour) in twin.into_iter().chain(peer) {
            let (length, height) = (FULL * speed.min(LONGEST), BAR - 2.0);
            bars += &format!(
                "<rect x='{LEFT}' y='{y}' width='{length:.1}' height='{height}' fill='{colour}'/>\n"
            );
            let label = format!("{:.0}% of {name}", speed * 100.0);
            bars += &text(LEFT + length.max(FULL).round() + 6.0, y, "start", &label);
            y += BAR;
        }
        y += GAP;
    }

    let title = text(
        WIDTH / 2.0,
        12.0,
        "middle",
        "Speed of Rust with checks on. Longer is faster, and the line is level.",
    );
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{WIDTH}' height='{height}' font-family='sans-serif' \
         font-size='12'>\n<rect width='100%' height='100%' fill='white'/>\n{title}{bars}\
         <path d='M{level} {above}V{y}' stroke='black'/>\n</svg>\n",
        height = y + GAP,
        level = LEFT + FULL,
        above = TOP - GAP,
    )
}

/// Words beside the bar whose top is at `y`.
fn text(x: f64, y: f64, anchor: &str, words: &str) -> String {
    format!("<text x='{x}' y='{}' text-anchor='{anchor}'>{words}</text>\n", y + BAR - 4.0)
}
