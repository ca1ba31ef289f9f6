//! A plot with two axes.

use askama::Template;

use super::{Axis, Dot};

#[derive(Template)]
#[template(path = "chart.html")]
pub struct Chart {
    x: Axis,
    y: Axis,
    /// Each line's CSS class and points.
    lines: Vec<(String, String)>,
    /// The left edge, width and top of each, in percent.
    bars: Vec<[f64; 3]>,
    dots: Vec<Dot>,
}

impl Chart {
    pub fn new(x: Axis, y: Axis) -> Self {
        Self { x, y, lines: Vec::new(), bars: Vec::new(), dots: Vec::new() }
    }

    /// A dashed line to compare with.
    pub fn guide(mut self, ends: [[f64; 2]; 2]) -> Self {
        self.add_line("guide".into(), ends);
        self
    }

    pub fn line(&mut self, colour: usize, points: impl IntoIterator<Item = [f64; 2]>) {
        self.add_line(format!("c{colour}"), points);
    }

    pub fn dot(&mut self, class: impl Into<String>, point: [f64; 2], radius: f64) {
        let [x, y] = self.place(point);
        self.dots.push(Dot { x, y, radius, class: class.into() });
    }

    /// A bar that stands on zero.
    pub fn bar(&mut self, [left, right]: [f64; 2], height: f64) {
        let [left, top] = self.place([left, height]);
        self.bars.push([left, self.x.place(right) - left, top]);
    }

    fn add_line(&mut self, class: String, points: impl IntoIterator<Item = [f64; 2]>) {
        let points = points.into_iter().map(|point| self.place(point)).map(|[x, y]| format!("{x},{y:.1}"));
        let points = points.collect::<Vec<_>>().join(" ");
        self.lines.push((class, points));
    }

    fn place(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        [self.x.place(x), 100.0 - self.y.place(y)]
    }
}
