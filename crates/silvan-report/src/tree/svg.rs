//! A tree drawn from left to right, with a column for each depth and a row for each leaf.

use std::io;

use super::TreeView;
use super::walk::Node;
use crate::draw::{Colour, Picture, Shape, Stroke, Text, text_width};

/// The most nodes in an SVG drawing.
pub const MAX_DRAWN_NODES: usize = 20_000;

const FONT_SIZE: f64 = 13.0;
const LINE_HEIGHT: f64 = 18.0;
const PADDING: f64 = 8.0;
const ROW_SPACING: f64 = 10.0;
const COLUMN_SPACING: f64 = 36.0;
const MARGIN: f64 = 16.0;
const BRANCH: Stroke = Stroke::solid(Colour::GREY, 1.0);

/// A node's box.
struct Card {
    node: Node,
    /// The condition, the contents, any impurity, and the outcome.
    lines: Vec<String>,
    /// The index of the parent's card.
    parent: Option<usize>,
    /// The distance of its middle from the top.
    y: f64,
}

impl Card {
    fn height(&self) -> f64 {
        self.lines.len() as f64 * LINE_HEIGHT + 1.5 * PADDING
    }
}

/// The left edge and the width of the cards at one depth.
#[derive(Clone, Copy, Default)]
struct Column {
    x: f64,
    width: f64,
}

impl TreeView<'_> {
    /// Draws the tree as an SVG document. More than [`MAX_DRAWN_NODES`] nodes are refused.
    pub fn to_svg(&self) -> io::Result<String> {
        let mut cards = self.cards()?;
        let bottom = place_rows(&mut cards);
        let columns = place_columns(&cards);
        let mut shapes = Vec::new();
        for card in &cards {
            let column = columns[card.node.depth];
            if let Some(parent) = card.parent.map(|parent| &cards[parent]) {
                let [start, bend] = [1.0, 0.5].map(|share| column.x - share * COLUMN_SPACING);
                let points = vec![[start, parent.y], [bend, parent.y], [bend, card.y], [column.x, card.y]];
                shapes.push(Shape::Polyline { points, stroke: BRANCH });
            }
            shapes.push(self.draw_card(card, column));
        }
        let mut right = columns.last().map_or(0.0, |column| column.x + column.width);
        let mut baseline = bottom;
        for note in self.notes() {
            right = right.max(MARGIN + text_width(&note, FONT_SIZE));
            baseline += LINE_HEIGHT;
            shapes.push(Shape::Text(Text::new(note, [MARGIN, baseline], FONT_SIZE, Colour::GREY)));
        }
        Ok(Picture { size: [right + MARGIN, baseline + MARGIN], shapes }.svg())
    }

    fn cards(&self) -> io::Result<Vec<Card>> {
        let mut cards = Vec::new();
        let mut ancestors = Vec::new();
        for node in self.nodes() {
            if cards.len() == MAX_DRAWN_NODES {
                let problem = format!("the drawing would have more than {MAX_DRAWN_NODES} nodes, which is the limit");
                return Err(io::Error::new(io::ErrorKind::InvalidInput, problem));
            }
            ancestors.truncate(node.depth);
            let parent = ancestors.last().copied();
            ancestors.push(cards.len());
            let mut lines = vec![self.short_condition(&node), self.contents(&node)];
            lines.extend(self.impurity(&node).into_iter().chain([self.outcome(&node)]));
            cards.push(Card { node, lines, parent, y: 0.0 });
        }
        Ok(cards)
    }

    fn draw_card(&self, card @ Card { node, lines, y, .. }: &Card, column: Column) -> Shape {
        let top = y - card.height() / 2.0;
        let is_leaf = node.feature.is_none();
        let mut shapes = vec![Shape::Rectangle {
            top_left: [column.x, top],
            size: [column.width, card.height()],
            corner_radius: if is_leaf { 12.0 } else { 0.0 },
            fill: self.tint(node),
            border: Colour::GREY,
        }];
        let mut baseline = top + 1.0;
        for (index, line) in lines.iter().enumerate() {
            let is_bold = index == 0 || is_leaf && index + 1 == lines.len();
            baseline += LINE_HEIGHT;
            let text = Text::new(line, [column.x + PADDING, baseline], FONT_SIZE, Colour::BLACK);
            shapes.push(Shape::Text(Text { is_bold, ..text }));
        }
        Shape::WithTooltip { tooltip: self.full_condition(node), shapes }
    }
}

/// Stacks the cards without children, centres each parent on its children, and returns the bottom edge.
fn place_rows(cards: &mut [Card]) -> f64 {
    let mut bottom = MARGIN;
    for card in cards.iter_mut().filter(|card| !card.node.shows_children()) {
        card.y = bottom + card.height() / 2.0;
        bottom += card.height() + ROW_SPACING;
    }
    for index in (0..cards.len()).rev() {
        let Card { parent: Some(parent), y, ref node, .. } = cards[index] else { continue };
        // The first and the last child each add half of their `y`. An only child is both.
        let ends = u8::from(index == parent + 1) + u8::from(node.branch.as_ref().is_some_and(|way| way.is_last));
        cards[parent].y += f64::from(ends) * y / 2.0;
    }
    bottom
}

fn place_columns(cards: &[Card]) -> Vec<Column> {
    let mut columns = vec![Column::default(); cards.iter().map(|card| card.node.depth + 1).max().unwrap_or(0)];
    for card in cards {
        let column = &mut columns[card.node.depth];
        column.width =
            card.lines.iter().map(|line| text_width(line, FONT_SIZE) + 2.0 * PADDING).fold(column.width, f64::max);
    }
    let mut x = MARGIN;
    for column in &mut columns {
        column.x = x;
        x += column.width + COLUMN_SPACING;
    }
    columns
}
