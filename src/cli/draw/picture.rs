//! A board as SVG. Lengths are in a unit that makes a square 60 wide.

use std::fmt::{self, Display, Formatter};

use super::colours::{self, SHADES};
use super::figures::{Axis, INK, PAPER, Point, ROUTE, dot, ladder, route_line, snake};
use crate::cli::words::count;
use crate::game::{Board, Move, Shape};

const START: &str = "#15803d";
const CELL: f64 = 60.0;
const MARGIN: f64 = 16.0;
const NARROWEST: f64 = 360.0;
// These three grow with the board, so that they can be read at any zoom.
const TITLE_HEIGHT: f64 = 44.0;
const CAPTION_HEIGHT: f64 = 34.0;
const LEGEND_HEIGHT: f64 = 66.0;

pub(super) struct Picture<'a> {
    /// For the document. It is not drawn.
    pub(super) name: &'a str,
    pub(super) title: Option<&'a str>,
    pub(super) columns: u32,
    pub(super) board: &'a Board,
    pub(super) start: u32,
    /// If it is to be shown: a shortest game, or that there is none.
    pub(super) solution: Option<Option<Vec<Move>>>,
    /// How often a game visits each position.
    pub(super) visits: Option<Vec<f64>>,
}

impl Display for Picture<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (scale, width) = (self.scale(), self.board_width().max(NARROWEST) + 2.0 * MARGIN);
        let board_end = self.top() + CELL * f64::from(self.shape().rows);
        let caption_end = board_end + scale * CAPTION_HEIGHT * f64::from(self.solution.is_some());
        let height =
            caption_end + scale * LEGEND_HEIGHT * f64::from(self.visits.is_some()) + MARGIN;
        writeln!(
            f,
            r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height:.0}" width="{width}" height="{height:.0}" font-family="Helvetica, Arial, sans-serif" stroke-linecap="round" stroke-linejoin="round">"#
        )?;
        let name = self.title.unwrap_or(if self.name.is_empty() {
            "Snakes and Ladders"
        } else {
            self.name
        });
        writeln!(f, "<title>{}</title>", escape(name))?;
        writeln!(f, r#"<rect width="100%" height="100%" rx="12" fill="{PAPER}"/>"#)?;
        if let Some(title) = self.title {
            // A long one shrinks to fit.
            let size =
                f64::min(28.0 * scale, 1.6 * (width - 2.0 * MARGIN) / title.chars().count() as f64);
            let (x, y) = (width / 2.0, MARGIN + 28.0 * scale);
            writeln!(
                f,
                r#"<text x="{x}" y="{y:.1}" font-size="{size:.1}" font-weight="700" text-anchor="middle" fill="{INK}">{}</text>"#,
                escape(title)
            )?;
        }
        self.squares(f)?;
        self.jumps_and_route(f)?;
        self.numbers(f)?;
        if self.solution.is_none() {
            self.start_tag(f)?;
        } else {
            note(f, Point(MARGIN, board_end + 28.0 * scale), scale, &self.caption(width / scale))?;
        }
        self.legend(f, caption_end)?;
        writeln!(f, "</svg>")
    }
}

impl Picture<'_> {
    fn shape(&self) -> Shape {
        Shape { rows: self.board.squares().div_ceil(self.columns), columns: self.columns }
    }

    fn board_width(&self) -> f64 {
        CELL * f64::from(self.columns)
    }

    fn scale(&self) -> f64 {
        (self.board_width() / 600.0).max(1.0)
    }

    fn top(&self) -> f64 {
        MARGIN + (self.scale() * TITLE_HEIGHT).round() * f64::from(self.title.is_some())
    }

    fn route(&self) -> Option<&[Move]> {
        self.solution.as_ref()?.as_deref()
    }

    fn corner(&self, square: u32) -> Point {
        let cell = self.shape().cell_of(square);
        Point(
            MARGIN + CELL * f64::from(cell % self.columns),
            self.top() + CELL * f64::from(cell / self.columns),
        )
    }

    /// A little below the middle, clear of the number. Position 0 is beside square 1.
    fn centre(&self, position: u32) -> Point {
        let Point(x, y) = self.corner(position.max(1));
        Point(if position == 0 { x - 7.0 } else { x + 0.53 * CELL }, y + 0.6 * CELL)
    }

    /// The visits that each shade but the first spans: a round number. The busiest twentieth
    /// of the squares is left out of it, or a few crowded ones would pale all the rest.
    fn shade_step(&self) -> Option<f64> {
        let mut visits = self.visits.as_ref()?[1..].to_vec();
        visits.retain(|&count| count > 0.0);
        visits.sort_by(f64::total_cmp);
        let step =
            visits.get(visits.len() * 19 / 20).map_or(1.0, |high| high / (SHADES.len() - 1) as f64);
        let power = 10_f64.powf(step.log10().floor());
        [1.0, 1.5, 2.0, 3.0, 4.0, 5.0, 8.0, 10.0]
            .map(|digit| digit * power)
            .into_iter()
            .find(|&round| round >= step)
    }

    fn squares(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let shading = self.visits.as_ref().zip(self.shade_step());
        let edge = if shading.is_some() { "#e6dcc5" } else { PAPER };
        (1..=self.board.squares()).try_for_each(|square| {
            let fill = match shading {
                Some((visits, step)) => SHADES[((visits[square as usize] / step).ceil() as usize).min(SHADES.len() - 1)],
                None if square == self.board.squares() => "#ffd966",
                None => ["#efe4cb", "#faf3e1"][square as usize % 2],
            };
            let Point(x, y) = self.corner(square);
            writeln!(f, r#"<rect x="{x}" y="{y}" width="{CELL}" height="{CELL}" fill="{fill}" stroke="{edge}"/>"#)
        })
    }

    fn legend(&self, f: &mut Formatter<'_>, top: f64) -> fmt::Result {
        let (Some(step), scale) = (self.shade_step(), self.scale()) else {
            return Ok(());
        };
        note(f, Point(MARGIN, top + 26.0 * scale), scale, "Times stood on in a game, on average")?;
        let (width, y) =
            (self.board_width().max(NARROWEST) / SHADES.len() as f64, top + 36.0 * scale);
        let bound = |index: usize| match index as f64 * step {
            bound @ 1e-3..1e4 => format!("{}", (bound * 1e4).round() / 1e4),
            bound => format!("{bound:.1e}"),
        };
        for (index, shade) in SHADES.iter().enumerate() {
            let label = match index {
                0 => "never".into(),
                _ if index + 1 < SHADES.len() => format!("≤ {}", bound(index)),
                _ => "more".into(),
            };
            let x = MARGIN + width * index as f64;
            writeln!(
                f,
                r##"<rect class="legend" x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{:.1}" fill="{shade}" stroke="#e6dcc5"/>"##,
                28.0 * scale
            )?;
            note(f, Point(x.round() + 6.0, y + 19.0 * scale), 0.9 * scale, &label)?;
        }
        Ok(())
    }

    fn jumps_and_route(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let axis = |(source, target)| Axis::new(self.centre(source), self.centre(target));
        let paths = self.solution.is_some().then(|| self.route_paths());
        paths.iter().try_for_each(|(rolls, _)| route_line(f, rolls, "none"))?;
        self.board
            .jumps()
            .filter(|(source, target)| source < target)
            .try_for_each(|jump| ladder(f, &axis(jump)))?;
        // From the top down, so that no body covers a head.
        let mut snakes: Vec<_> =
            self.board.jumps().filter(|(source, target)| source > target).map(axis).collect();
        snakes.reverse();
        snakes
            .iter()
            .zip(colours::of_snakes(&snakes))
            .try_for_each(|(axis, colour)| snake(f, axis, &colour))?;
        paths.iter().try_for_each(|(_, jumps)| route_line(f, jumps, "0.1 8"))?;
        self.move_numbers(f)
    }

    /// Drawn last, over a halo, so that nothing hides them. The halo is a copy of its own, because
    /// some renderers ignore `paint-order`, and would paint an outline over each number.
    fn numbers(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let size = if self.columns > 12 { 17 } else { 14 };
        let halo = format!(
            r#"fill="{PAPER}" stroke="{PAPER}" stroke-width="3" stroke-opacity=".8" aria-hidden="true""#
        );
        for paint in [halo, format!(r#"fill="{INK}""#)] {
            writeln!(f, r#"<g font-size="{size}" font-weight="600" {paint}>"#)?;
            for square in 1..=self.board.squares() {
                let Point(x, y) = self.corner(square);
                let (x, y) = (x + 4.0, y + f64::from(size) + 1.0);
                writeln!(f, r#"<text x="{x}" y="{y}">{square}</text>"#)?;
            }
            writeln!(f, "</g>")?;
        }
        Ok(())
    }

    /// A tag at the foot of square 1, or in the margin beside it if pieces start off the board.
    fn start_tag(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Point(x, y) = self.corner(1);
        let place = match self.start {
            0 => format!("translate({} {}) rotate(-90)", x - 8.0, y + CELL / 2.0),
            _ => format!("translate({} {})", x + CELL / 2.0, y + CELL - 9.0),
        };
        writeln!(f, r#"<g class="start" transform="{place}">"#)?;
        writeln!(f, r#"<rect x="-25" y="-7" width="50" height="14" rx="7" fill="{START}"/>"#)?;
        writeln!(
            f,
            r#"<text y="4" font-size="11" font-weight="700" text-anchor="middle" fill="{PAPER}">START</text></g>"#
        )
    }

    /// The route's rolls, square by square, and its jumps.
    fn route_paths(&self) -> (String, String) {
        let (mut at, mut rolls, mut jumps) = (self.start, String::new(), String::new());
        for played in self.route().unwrap_or_default() {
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
        let Some(route) = self.route() else {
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
        let Some(route) = self.route() else {
            return "The last square cannot be reached".into();
        };
        let count = format!("Shortest game: {}", count(route.len(), "move"));
        let rolls: Vec<_> = route.iter().map(|played| played.roll.to_string()).collect();
        let full = format!("{count}, rolling {}", rolls.join(", "));
        if !route.is_empty() && full.len() as f64 * 8.0 < width { full } else { count }
    }
}

fn note(f: &mut Formatter<'_>, Point(x, y): Point, scale: f64, text: &str) -> fmt::Result {
    writeln!(
        f,
        r#"<text x="{x}" y="{y:.1}" font-size="{:.1}" fill="{INK}">{text}</text>"#,
        15.0 * scale
    )
}

/// XML cannot hold control characters or the two non-characters at all, even escaped.
fn escape(text: &str) -> String {
    let text =
        text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), "\u{fffd}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
