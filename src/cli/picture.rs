//! A board as SVG. Lengths are in a unit that makes a square 60 wide.

use std::f64::consts::PI;
use std::fmt::{self, Display, Formatter};

use crate::game::{Board, Move, Shape};

const CELL: f64 = 60.0;
const MARGIN: f64 = 16.0;
const CAPTION_HEIGHT: f64 = 34.0;
const NARROWEST: f64 = 360.0;
const INK: &str = "#3d3a35";
const PAPER: &str = "#fffdf7";
const ROUTE: &str = "#1d4ed8";
const WOOD: &str = "#9a6228";
const SCALES: [&str; 3] = ["#2e9160", "#d1495b", "#8a5cb8"];

pub(super) struct Picture<'a> {
    pub(super) title: &'a str,
    pub(super) columns: u32,
    pub(super) board: &'a Board,
    pub(super) start: u32,
    pub(super) route: Option<&'a [Move]>,
}

#[derive(Clone, Copy)]
struct Point(f64, f64);

impl Display for Point {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{:.1},{:.1}", self.0, self.1)
    }
}

/// The line between two squares, as a frame of reference for what is drawn along it.
struct Axis {
    from: Point,
    direction: Point,
    length: f64,
}

impl Axis {
    fn new(from: Point, to: Point) -> Self {
        let length = (to.0 - from.0).hypot(to.1 - from.1);
        Self { from, direction: Point((to.0 - from.0) / length, (to.1 - from.1) / length), length }
    }

    fn at(&self, along: f64, across: f64) -> Point {
        let (Point(x, y), Point(dx, dy)) = (self.from, self.direction);
        Point(x + along * dx - across * dy, y + along * dy + across * dx)
    }
}

impl Display for Picture<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        // The caption grows with the board, so that it can be read at any zoom.
        let board_width = CELL * f64::from(self.columns);
        let scale = (board_width / 600.0).max(1.0);
        let (width, bottom) = (
            board_width.max(NARROWEST) + 2.0 * MARGIN,
            CELL * f64::from(self.shape().rows) + MARGIN,
        );
        let height = bottom + scale * CAPTION_HEIGHT + MARGIN;
        writeln!(
            f,
            r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height:.0}" width="{width}" height="{height:.0}" font-family="Helvetica, Arial, sans-serif" stroke-linecap="round" stroke-linejoin="round">"#
        )?;
        writeln!(
            f,
            "<title>{}</title>",
            escape(if self.title.is_empty() { "Snakes and Ladders" } else { self.title })
        )?;
        writeln!(f, r#"<rect width="100%" height="100%" rx="12" fill="{PAPER}"/>"#)?;
        self.squares(f)?;
        let (rolls, jumps) = self.route_paths();
        route_line(f, &rolls, "none")?;
        for (source, target) in self.board.jumps().filter(|(source, target)| source < target) {
            ladder(f, &Axis::new(self.centre(source), self.centre(target)))?;
        }
        // From the top down, so that no body covers a head.
        let snakes: Vec<_> =
            self.board.jumps().filter(|(source, target)| source > target).collect();
        for (index, &(source, target)) in snakes.iter().rev().enumerate() {
            snake(
                f,
                &Axis::new(self.centre(source), self.centre(target)),
                SCALES[index % SCALES.len()],
            )?;
        }
        route_line(f, &jumps, "0.1 8")?;
        self.move_numbers(f)?;
        self.numbers(f)?;
        writeln!(
            f,
            r#"<text x="{MARGIN}" y="{:.1}" font-size="{:.1}" fill="{INK}">{}</text>"#,
            bottom + 28.0 * scale,
            15.0 * scale,
            self.caption(width / scale)
        )?;
        writeln!(f, "</svg>")
    }
}

impl Picture<'_> {
    fn shape(&self) -> Shape {
        Shape { rows: self.board.squares().div_ceil(self.columns), columns: self.columns }
    }

    fn corner(&self, square: u32) -> Point {
        let cell = self.shape().cell_of(square);
        Point(
            MARGIN + CELL * f64::from(cell % self.columns),
            MARGIN + CELL * f64::from(cell / self.columns),
        )
    }

    /// A little below the middle, clear of the number. Position 0 is beside square 1.
    fn centre(&self, position: u32) -> Point {
        let Point(x, y) = self.corner(position.max(1));
        Point(if position == 0 { x - 7.0 } else { x + 0.53 * CELL }, y + 0.6 * CELL)
    }

    fn squares(&self, f: &mut Formatter<'_>) -> fmt::Result {
        (1..=self.board.squares()).try_for_each(|square| {
            let fill = if square == self.board.squares() { "#ffd966" } else { ["#efe4cb", "#faf3e1"][square as usize % 2] };
            let Point(x, y) = self.corner(square);
            writeln!(f, r#"<rect x="{x}" y="{y}" width="{CELL}" height="{CELL}" fill="{fill}" stroke="{PAPER}"/>"#)
        })
    }

    /// Drawn last, over a halo, so that nothing hides them.
    fn numbers(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let size = if self.columns > 12 { 17 } else { 14 };
        writeln!(
            f,
            r#"<g font-size="{size}" font-weight="600" fill="{INK}" stroke="{PAPER}" stroke-width="3" stroke-opacity=".8" paint-order="stroke">"#
        )?;
        for square in 1..=self.board.squares() {
            let Point(x, y) = self.corner(square);
            writeln!(
                f,
                r#"<text x="{}" y="{}">{square}</text>"#,
                x + 4.0,
                y + f64::from(size) + 1.0
            )?;
        }
        writeln!(f, "</g>")
    }

    /// The route's rolls, square by square, and its jumps.
    fn route_paths(&self) -> (String, String) {
        let (mut at, mut rolls, mut jumps) = (self.start, String::new(), String::new());
        for played in self.route.unwrap_or_default() {
            let farthest = (at + played.roll).min(self.board.squares());
            rolls += &format!("M{}", self.centre(at));
            rolls.extend(
                (at + 1..=farthest)
                    .chain((played.landed_on..farthest).rev())
                    .map(|square| format!("L{}", self.centre(square))),
            );
            at = played.landed_on;
            jumps += &format!("M{}", self.centre(at));
            while at != played.ended_on {
                at = self.board.destination(at);
                jumps += &format!("L{}", self.centre(at));
            }
        }
        (rolls, jumps)
    }

    fn move_numbers(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Some(route) = self.route else {
            return Ok(());
        };
        dot(f, self.centre(self.start), 6.0, ROUTE)?;
        for (played, number) in route.iter().zip(1..) {
            let Point(x, y) = self.centre(played.landed_on);
            writeln!(
                f,
                r#"<circle cx="{x:.1}" cy="{y:.1}" r="12" fill="{ROUTE}" stroke="{PAPER}" stroke-width="2"/>"#
            )?;
            let size = if number < 100 { 14.0 } else { 10.0 };
            writeln!(
                f,
                r#"<text x="{x:.1}" y="{:.1}" font-size="{size}" font-weight="700" text-anchor="middle" fill="{PAPER}">{number}</text>"#,
                y + 0.36 * size
            )?;
        }
        Ok(())
    }

    /// The rolls are listed if they fit in `width`.
    fn caption(&self, width: f64) -> String {
        let Some(route) = self.route else {
            return "The last square cannot be reached".into();
        };
        let count = format!(
            "Shortest game: {} move{}",
            route.len(),
            if route.len() == 1 { "" } else { "s" }
        );
        let rolls: Vec<_> = route.iter().map(|played| played.roll.to_string()).collect();
        let full = format!("{count}, rolling {}", rolls.join(", "));
        if !route.is_empty() && full.len() as f64 * 8.0 < width { full } else { count }
    }
}

fn route_line(f: &mut Formatter<'_>, path: &str, dashes: &str) -> fmt::Result {
    [(PAPER, 8.0), (ROUTE, 4.5)].into_iter().try_for_each(|(colour, width)| {
        writeln!(f, r#"<path class="route" d="{path}" fill="none" stroke="{colour}" stroke-width="{width}" stroke-dasharray="{dashes}"/>"#)
    })
}

fn ladder(f: &mut Formatter<'_>, axis: &Axis) -> fmt::Result {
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
fn snake(f: &mut Formatter<'_>, axis: &Axis, colour: &str) -> fmt::Result {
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

fn dot(f: &mut Formatter<'_>, Point(x, y): Point, radius: f64, fill: &str) -> fmt::Result {
    writeln!(f, r#"<circle cx="{x:.1}" cy="{y:.1}" r="{radius}" fill="{fill}"/>"#)
}

/// XML cannot hold control characters or the two non-characters at all, even escaped.
fn escape(text: &str) -> String {
    let text =
        text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), "\u{fffd}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
