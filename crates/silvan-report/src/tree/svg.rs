//! A tree drawn from left to right, with a column for each depth and a row for each leaf.
//!
//! Text stays text, so that the viewer's own fonts set any script.

use std::io;

use svg::Document;
use svg::node::element::{Group, Path, Rectangle, Text, Title};
use unicode_width::UnicodeWidthStr;

use super::TreeView;
use super::walk::Node;

/// The most nodes in an SVG drawing.
pub const MAX_DRAWN_NODES: usize = 20_000;

const FONT_SIZE: usize = 13;
/// The viewer's font is unknown. This leaves room for a wide one in bold, and twice this for a Chinese character.
const CHARACTER_WIDTH: f64 = 8.6;
const LINE_HEIGHT: f64 = 18.0;
const PADDING: f64 = 8.0;
const CARD_HEIGHT: f64 = 3.0 * LINE_HEIGHT + 1.5 * PADDING;
const ROW_HEIGHT: f64 = CARD_HEIGHT + 10.0;
const COLUMN_GAP: f64 = 36.0;
const MARGIN: f64 = 16.0;
const INK: &str = "#666";

/// A node's box.
struct Card {
    node: Node,
    lines: [String; 3],
    /// The index of the parent's card.
    parent: Option<usize>,
    /// The height of its middle.
    y: f64,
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
        let (bottom, columns, notes) = (place_rows(&mut cards), place_columns(&cards), self.notes());
        let right = columns.last().map_or(0.0, |column| column.x + column.width);
        let width = notes.iter().map(|note| MARGIN + text_width(note)).fold(right, f64::max) + MARGIN;
        let height = bottom + notes.len() as f64 * LINE_HEIGHT + MARGIN;
        let mut document = Document::new()
            .set("width", width)
            .set("height", height)
            .set("viewBox", (0, 0, width, height))
            .set("font-family", "sans-serif")
            .set("font-size", FONT_SIZE)
            .add(Rectangle::new().set("width", width).set("height", height).set("fill", "white"));
        for card in &cards {
            if let Some(parent) = card.parent.map(|parent| &cards[parent]) {
                let (start, gap) = (columns[card.node.depth].x - COLUMN_GAP, COLUMN_GAP / 2.0);
                let elbow = format!("M{start} {} h{gap} V{} h{gap}", parent.y, card.y);
                document = document.add(Path::new().set("d", elbow).set("fill", "none").set("stroke", INK));
            }
            document = document.add(self.draw_card(card, columns[card.node.depth]));
        }
        for (note, line) in notes.into_iter().zip(1u8..) {
            let y = bottom + f64::from(line) * LINE_HEIGHT;
            document = document.add(Text::new(note).set("x", MARGIN).set("y", y).set("fill", INK));
        }
        Ok(format!("{document}\n"))
    }

    fn cards(&self) -> io::Result<Vec<Card>> {
        let (mut cards, mut ancestors) = (Vec::new(), Vec::new());
        for node in self.nodes() {
            if cards.len() == MAX_DRAWN_NODES {
                let problem = format!("the drawing would have more than {MAX_DRAWN_NODES} nodes, which is the limit");
                return Err(io::Error::new(io::ErrorKind::InvalidInput, problem));
            }
            ancestors.truncate(node.depth);
            let parent = ancestors.last().copied();
            ancestors.push(cards.len());
            let lines = [self.short_condition(&node), self.contents(&node), self.outcome(&node)];
            cards.push(Card { node, lines, parent, y: 0.0 });
        }
        Ok(cards)
    }

    fn draw_card(&self, Card { node, lines, y, .. }: &Card, column: Column) -> Group {
        let frame = Rectangle::new()
            .set("width", column.width)
            .set("height", CARD_HEIGHT)
            .set("rx", if node.feature.is_none() { 12 } else { 0 })
            .set("fill", self.tint(node))
            .set("stroke", INK);
        let group = Group::new()
            .set("transform", format!("translate({} {})", column.x, y - CARD_HEIGHT / 2.0))
            .add(Title::new(self.full_condition(node)))
            .add(frame);
        lines.iter().zip(1u8..).fold(group, |group, (line, place)| {
            let text = Text::new(line).set("x", PADDING).set("y", f64::from(place) * LINE_HEIGHT + 1.0);
            let is_bold = place == 1 || (place == 3 && node.feature.is_none());
            group.add(if is_bold { text.set("font-weight", "bold") } else { text })
        })
    }
}

/// Stacks the last cards of the branches, centres each parent on its children, and returns the bottom edge.
fn place_rows(cards: &mut [Card]) -> f64 {
    let mut bottom = MARGIN;
    for card in cards.iter_mut().filter(|card| !card.node.shows_children()) {
        card.y = bottom + CARD_HEIGHT / 2.0;
        bottom += ROW_HEIGHT;
    }
    for index in (0..cards.len()).rev() {
        let Card { parent: Some(parent), y, ref node, .. } = cards[index] else { continue };
        let ends = u8::from(index == parent + 1) + u8::from(node.branch.as_ref().is_some_and(|way| way.is_last));
        cards[parent].y += f64::from(ends) * y / 2.0;
    }
    bottom
}

fn place_columns(cards: &[Card]) -> Vec<Column> {
    let mut columns = vec![Column::default(); cards.iter().map(|card| card.node.depth + 1).max().unwrap_or(0)];
    for card in cards {
        let column = &mut columns[card.node.depth];
        column.width = card.lines.iter().map(|line| text_width(line) + 2.0 * PADDING).fold(column.width, f64::max);
    }
    let mut x = MARGIN;
    for column in &mut columns {
        column.x = x;
        x += column.width + COLUMN_GAP;
    }
    columns
}

fn text_width(text: &str) -> f64 {
    (text.width() as f64 * CHARACTER_WIDTH).ceil()
}
