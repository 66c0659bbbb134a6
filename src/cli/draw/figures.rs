//! Ladders, snakes and lines, each drawn along the axis between two squares.

use std::f64::consts::PI;
use std::fmt::{self, Display, Formatter};

pub(super) const INK: &str = "#3d3a35";
pub(super) const PAPER: &str = "#fffdf7";
pub(super) const ROUTE: &str = "#1d4ed8";
const WOOD: &str = "#9a6228";

#[derive(Clone, Copy)]
pub(super) struct Point(pub(super) f64, pub(super) f64);

impl Display for Point {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{:.1},{:.1}", self.0, self.1)
    }
}

/// The line between two squares, as a frame of reference for what is drawn along it.
pub(super) struct Axis {
    from: Point,
    direction: Point,
    length: f64,
}

impl Axis {
    pub(super) fn new(from: Point, to: Point) -> Self {
        let length = (to.0 - from.0).hypot(to.1 - from.1);
        Self { from, direction: Point((to.0 - from.0) / length, (to.1 - from.1) / length), length }
    }

    /// How near the two lines come, which is 0 if they cross.
    pub(super) fn distance_to(&self, other: &Self) -> f64 {
        let [seen_from_here, seen_from_there] =
            [(self, other), (other, self)].map(|(frame, line)| {
                let ends = [0.0, line.length].map(|along| frame.locate(line.at(along, 0.0)));
                let distances = ends
                    .map(|(along, across)| (along - along.clamp(0.0, frame.length)).hypot(across));
                (ends[0].1 * ends[1].1 < 0.0, distances[0].min(distances[1]))
            });
        if seen_from_here.0 && seen_from_there.0 {
            0.0
        } else {
            seen_from_here.1.min(seen_from_there.1)
        }
    }

    /// The inverse of [`Self::at`].
    fn locate(&self, Point(x, y): Point) -> (f64, f64) {
        let ((x, y), Point(dx, dy)) = ((x - self.from.0, y - self.from.1), self.direction);
        (x * dx + y * dy, y * dx - x * dy)
    }

    fn at(&self, along: f64, across: f64) -> Point {
        let (Point(x, y), Point(dx, dy)) = (self.from, self.direction);
        Point(x + along * dx - across * dy, y + along * dy + across * dx)
    }
}

pub(super) fn route_line(f: &mut Formatter<'_>, path: &str, dashes: &str) -> fmt::Result {
    [(PAPER, 8.0), (ROUTE, 4.5)].into_iter().try_for_each(|(colour, width)| {
        writeln!(f, r#"<path class="route" d="{path}" fill="none" stroke="{colour}" stroke-width="{width}" stroke-dasharray="{dashes}"/>"#)
    })
}

pub(super) fn ladder(f: &mut Formatter<'_>, axis: &Axis) -> fmt::Result {
    const HALF_WIDTH: f64 = 8.0;
    let mut path = String::new();
    for side in [-HALF_WIDTH, HALF_WIDTH] {
        path += &format!("M{}L{}", axis.at(-4.0, side), axis.at(axis.length + 4.0, side));
    }
    let rungs = (axis.length / 15.0).round();
    for rung in 0..rungs as u32 {
        let along = (f64::from(rung) + 0.5) * axis.length / rungs;
        path += &format!("M{}L{}", axis.at(along, -HALF_WIDTH), axis.at(along, HALF_WIDTH));
    }
    writeln!(f, r#"<path class="ladder" d="{path}" fill="none" stroke="{WOOD}" stroke-width="3"/>"#)
}

/// A wave that thins from its head, on the source, to the tip of its tail.
pub(super) fn snake(f: &mut Formatter<'_>, axis: &Axis, colour: &str) -> fmt::Result {
    let (bends, steps) = ((axis.length / 55.0).round().max(2.0), (axis.length / 4.0) as u32);
    let edge = |step: u32, side: f64| {
        let part = f64::from(step) / f64::from(steps);
        let height = (axis.length / 12.0).min(10.0) * (part * 6.0).min(1.0);
        axis.at(
            part * axis.length,
            height * (part * bends * PI).sin() + side * (5.5 - 5.0 * part.powi(3)),
        )
    };
    let points = |points: &mut dyn Iterator<Item = Point>| {
        points.map(|point| format!("{point} ")).collect::<String>()
    };
    let outline = points(
        &mut (0..=steps)
            .map(|step| edge(step, 1.0))
            .chain((0..=steps).rev().map(|step| edge(step, -1.0))),
    );
    let spine = points(&mut (2..steps * 5 / 6).map(|step| edge(step, 0.0)));
    let tongue = format!(
        "M{}L{}L{}M{1}L{}",
        axis.at(-8.0, 0.0),
        axis.at(-14.0, 0.0),
        axis.at(-18.0, 3.0),
        axis.at(-18.0, -3.0)
    );
    writeln!(
        f,
        r#"<g class="snake"><polygon points="{outline}" fill="{colour}" stroke="{PAPER}"/>"#
    )?;
    writeln!(
        f,
        r#"<polyline points="{spine}" fill="none" stroke="{PAPER}" stroke-opacity=".6" stroke-width="3" stroke-dasharray="0.1 9"/>"#
    )?;
    writeln!(f, r##"<path d="{tongue}" fill="none" stroke="#c1121f" stroke-width="1.5"/>"##)?;
    dot(f, axis.at(1.0, 0.0), 9.0, colour)?;
    dot(f, axis.at(-4.0, 0.0), 6.5, colour)?;
    for side in [-4.2, 4.2] {
        dot(f, axis.at(-1.0, side), 2.8, PAPER)?;
        dot(f, axis.at(-1.7, side), 1.4, INK)?;
    }
    writeln!(f, "</g>")
}

pub(super) fn dot(
    f: &mut Formatter<'_>,
    Point(x, y): Point,
    radius: f64,
    fill: &str,
) -> fmt::Result {
    writeln!(f, r#"<circle cx="{x:.1}" cy="{y:.1}" r="{radius}" fill="{fill}"/>"#)
}
