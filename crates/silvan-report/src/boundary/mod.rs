//! The decision boundary: what a model of two features predicts all over their plane, under the points of a table.
//!
//! A `scale` lays one feature's values along a side, a `palette` colours predictions and targets, and `layout` puts
//! axes and a legend around the map.

mod layout;
mod palette;
mod points;
mod scale;

use silvan::{Error, Model, Result, Run, Table, Target};

use self::layout::{Layout, MAP_SIZE};
use self::palette::Palette;
use self::scale::Scale;
use crate::draw::{Colour, Dot, Picture, Point, Shape};
use crate::spelling::{counted, list, name};

/// The side of the squares in which the model is asked, in pixels.
const CELL: f64 = 3.0;
const MOST_FEATURES_NAMED: usize = 5;

/// A plot of a model of two features, before it has its points.
pub struct Boundary<'m>(&'m Model);

impl<'m> Boundary<'m> {
    /// A model of any other number of features is refused.
    pub fn of(model: &'m Model) -> Result<Self> {
        let features = model.schema().features();
        if features.len() == 2 {
            return Ok(Self(model));
        }
        let names = list(features.iter().map(|feature| name(&feature.name)), MOST_FEATURES_NAMED);
        let count = features.len();
        Err(Error::Incompatible(format!(
            "a boundary needs a model of two features, and this one has {count} ({names})"
        )))
    }

    /// Plots the model's first output under a table that has its two columns, in its order. The rows take the colour
    /// of their `target`, or are grey without one. Of a large table, a sample is drawn.
    pub fn plot(&self, table: &Table, target: Option<&Target>, run: Run) -> Result<Picture> {
        let model = self.0;
        if table.width() != 2 {
            return Err(Error::ColumnCount { expected: 2, found: table.width() });
        }
        let targets =
            target.and_then(|target| target.as_classes().map(<[_]>::len).or(target.as_values().map(<[_]>::len)));
        let targets = targets.or(target.and_then(Target::as_survival).map(<[_]>::len));
        if let Some(targets) = targets.filter(|&targets| targets != table.rows()) {
            return Err(Error::Data(format!("there are {targets} targets for {}", counted(table.rows(), "row"))));
        }
        let rows = points::choose(table.rows(), target.and_then(Target::as_classes));
        let drawn = table.select(&rows)?;
        let features = model.schema().features();
        let [x, y] = [0, 1].map(|side| {
            Scale::new(&features[side], drawn.column(side).expect("the table has two columns"), MAP_SIZE[side])
        });

        let [columns, lines] = MAP_SIZE.map(|length| (length / CELL) as usize);
        let middle = |index: usize| (index as f64 + 0.5) * CELL;
        let centres = Vec::from_iter((0..lines).rev().flat_map(|y| (0..columns).map(move |x| [middle(x), middle(y)])));
        let grid = vec![x.column_at(centres.iter().map(|at| at[0])), y.column_at(centres.iter().map(|at| at[1]))];
        let predictions = model.predict(&Table::from_columns(grid)?, run)?;
        let (palette, colours) = Palette::of(model, &predictions, target, &rows)?;
        let cells = centres
            .iter()
            .zip(colours.cells)
            .map(|(centre, colour)| if x.is_gap(centre[0]) || y.is_gap(centre[1]) { Colour::WHITE } else { colour });

        let layout = Layout::new(&x, &y);
        let radius = points::radius(rows.len());
        let dot = |(index, colour)| {
            let place: Point = [x.place(index, points::jitter(index, 0)), y.place(index, points::jitter(index, 1))];
            Dot { centre: layout.point(place), radius, colour }
        };
        let top_left = layout.point([0.0, MAP_SIZE[1]]);
        let map = vec![
            Shape::Mosaic { top_left, side: CELL, columns, colours: cells.collect() },
            Shape::OutlinedDots(colours.points.into_iter().enumerate().map(dot).collect()),
        ];
        let title = format!("{} by {} and {}", palette.subject(), name(&features[0].name), name(&features[1].name));
        let mut notes = vec![palette.note(), points::note(rows.len(), table.rows())];
        notes.extend(x.note().into_iter().chain(y.note()));
        Ok(layout.picture(&title, map, &palette, &notes))
    }
}
