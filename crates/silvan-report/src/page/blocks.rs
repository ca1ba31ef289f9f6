//! The parts that a page is made of. They hold plain text, which the templates escape.

use askama::Template;

use super::Rows;
use crate::draw::Colour;
use crate::plot::{Chart, Strips};
use crate::spelling::name;

/// One of the few scores at the head of the page.
pub struct Tile {
    pub name: String,
    pub value: String,
    pub remark: String,
}

pub struct Section {
    pub id: &'static str,
    pub title: &'static str,
    /// Whether it judges predictions, and so is labelled with their basis.
    pub is_scored: bool,
    pub blocks: Vec<Block>,
}

pub enum Block {
    Text(String),
    List(Vec<String>),
    /// Side by side, where there is room.
    Figures(Vec<Figure>),
}

pub struct Figure {
    pub title: String,
    pub drawing: Drawing,
    pub legend: Vec<(Colour, String)>,
    pub caption: String,
    /// Whether two short figures stand beside it.
    pub is_tall: bool,
}

pub enum Drawing {
    Chart(Chart),
    Strips(Strips),
    Grid(Grid),
}

#[derive(Template)]
#[template(path = "grid.html")]
pub struct Grid {
    /// The CSS class, which says how the columns align.
    pub class: &'static str,
    pub heading: Vec<String>,
    pub rows: Vec<(String, Vec<Cell>)>,
}

pub struct Cell {
    pub text: String,
    /// The CSS class and the strength, from 0 to 1, of a background.
    pub shade: Option<(&'static str, f64)>,
}

impl Figure {
    pub fn new(title: impl Into<String>, drawing: Drawing, caption: impl Into<String>) -> Self {
        Self { title: title.into(), drawing, legend: Vec::new(), caption: caption.into(), is_tall: false }
    }

    pub fn tall(self) -> Self {
        Self { is_tall: true, ..self }
    }

    /// Names the colours of several series, in their order.
    pub fn with_series(mut self, names: Vec<String>) -> Self {
        if names.len() > 1 {
            self.legend =
                names.into_iter().enumerate().map(|(series, name)| (Colour::of_series(series), name)).collect();
        }
        self
    }
}

impl Drawing {
    /// A grid whose first cell names each row.
    pub fn grid(class: &'static str, rows: Rows) -> Self {
        let mut rows = rows.into_iter();
        let heading = rows.next().unwrap_or_default();
        let body = rows.filter_map(|row| {
            let mut cells = row.into_iter();
            Some((name(&cells.next()?), cells.map(|text| Cell { text, shade: None }).collect()))
        });
        Self::Grid(Grid { class, heading, rows: body.collect() })
    }
}
