//! The graph's inputs, and the matrix of numbers that the trees read.
//!
//! A numeric feature is one column of the matrix. A categorical one is a column of level codes, for splits by level.
//! A tree may instead order the levels and split that order by thresholds; each distinct order adds a column of positions.
//! Each part of a date that the trees read is a further column, which the graph works out from the date in float64.

use std::collections::{BTreeSet, HashMap};

use silvan::data::{Arithmetic, DatePart, Feature};
use silvan::model::Branching;
use silvan::{Model, Result};

use crate::graph::{Graph, ML, STANDARD};
use crate::orders::Orders;
use crate::proto::{AttributeProto, DataType, TensorProto};
use crate::refusal;

/// A tensor of strings has no null, so the empty string stands for a missing value.
const MISSING_TEXT: &str = "";
/// Positions lie below twice the number of levels, and must be exact in float32.
const MOST_LEVELS: usize = (1 << (f32::MANTISSA_DIGITS - 1)) - 1;
/// What the column of codes holds for a missing value. It lies above every level's code.
pub const MISSING_CODE: u32 = MOST_LEVELS as u32 + 1;

/// In a sum, a feature with more orders than this gets their columns only beside the trees that read them.
const FEW_ORDERS: usize = 32;
/// Unless it has more levels than this. Such orders are shared by many trees, and too long to store again.
const FEW_LEVELS: usize = 256;

/// Whether all features fit one float32 matrix.
fn takes_matrix(model: &Model) -> bool {
    !model.schema().has_levels() && model.date_parts().is_empty()
}

/// Adds the inputs, and returns their names.
pub fn declare(model: &Model, graph: &mut Graph) -> Result<Vec<String>> {
    let features = model.schema().features();
    if takes_matrix(model) {
        return Ok(vec![graph.input("X", DataType::Float, features.len())]);
    }
    let dates = model.features_with_parts();
    let declare = |feature @ Feature { name, .. }: &Feature| match feature.levels() {
        None if dates.contains(&feature) => Ok(graph.input(name, DataType::Double, 1)),
        None => Ok(graph.input(name, DataType::Float, 1)),
        Some(levels) if levels.len() > MOST_LEVELS => {
            Err(refusal(format!("column `{name}` has more than {MOST_LEVELS} categories")))
        }
        Some(levels) if levels.iter().any(|level| level == MISSING_TEXT) => Err(refusal(format!(
            "column `{name}` has the empty string as a category, and in ONNX that stands for a missing value"
        ))),
        Some(_) => Ok(graph.input(name, DataType::String, 1)),
    };
    features.iter().map(declare).collect()
}

#[derive(Clone)]
pub struct Matrix<'m> {
    /// The name of the float64 matrix in the graph. On float64, thresholds need no rounding, and runtimes add the trees
    /// up in float64 too.
    pub name: String,
    model: &'m Model,
    orders: &'m Orders<'m>,
    /// For each feature, its column of values or of codes.
    columns: Vec<usize>,
    /// The columns of positions, by feature and order.
    positions: HashMap<(usize, usize), usize>,
    /// The columns of the parts of dates, by feature and part.
    parts: HashMap<(usize, DatePart), usize>,
    /// By categorical feature, the name of each input row's place in a table of its levels.
    places: HashMap<usize, String>,
}

impl<'m> Matrix<'m> {
    pub fn build(model: &'m Model, orders: &'m Orders, inputs: &[String], graph: &mut Graph) -> Self {
        let features = model.schema().features();
        let mut matrix = Self {
            name: String::new(),
            model,
            orders,
            columns: Vec::new(),
            positions: HashMap::new(),
            parts: HashMap::new(),
            places: HashMap::new(),
        };
        if takes_matrix(model) {
            let name = graph.cast(&inputs[0], DataType::Double);
            return Self { name, columns: (0..features.len()).collect(), ..matrix };
        }
        let mut pieces = Vec::new();
        for (index, (feature, input)) in features.iter().zip(inputs).enumerate() {
            matrix.columns.push(matrix.width());
            let Some(levels) = feature.levels() else {
                pieces.push(graph.cast(input, DataType::Double));
                continue;
            };
            matrix.places.insert(index, encode(input, levels, model.schema().unseen_is_missing(), graph));
            let is_late =
                model.combiner().as_sum().is_some() && orders.count(index) > FEW_ORDERS && levels.len() <= FEW_LEVELS;
            let own = Vec::from_iter(0..if is_late { 0 } else { orders.count(index) });
            pieces.push(matrix.add_orders(index, true, &own, graph));
        }
        for &(feature, part) in model.date_parts() {
            matrix.parts.insert((feature, part), matrix.width());
            pieces.push(part.steps().iter().fold(inputs[feature].clone(), |value, &step| compute(&value, step, graph)));
        }
        Self { name: side_by_side(&pieces, graph), ..matrix }
    }

    pub fn width(&self) -> usize {
        self.columns.len() + self.positions.len() + self.parts.len()
    }

    /// Those of a tree's orders that have no column, by feature and number.
    pub fn lacking_orders(&self, tree: usize) -> impl Iterator<Item = (usize, usize)> {
        self.orders.of_tree(tree).iter().copied().filter(|order| !self.positions.contains_key(order))
    }

    /// This matrix, followed by columns for more orders.
    pub fn with_orders(&self, orders: &BTreeSet<(usize, usize)>, graph: &mut Graph) -> Self {
        let mut wider = self.clone();
        let mut pieces = vec![self.name.clone()];
        for of_feature in Vec::from_iter(orders).chunk_by(|a, b| a.0 == b.0) {
            let numbers = Vec::from_iter(of_feature.iter().map(|order| order.1));
            pieces.push(wider.add_orders(of_feature[0].0, false, &numbers, graph));
        }
        Self { name: side_by_side(&pieces, graph), ..wider }
    }

    /// Gives the next columns to some orders of a feature, and returns the name of their values, which may follow its
    /// codes. They come from a table with a row for each level, one for an unseen level and one for a missing value.
    fn add_orders(&mut self, feature: usize, with_codes: bool, orders: &[usize], graph: &mut Graph) -> String {
        for &order in orders {
            self.positions.insert((feature, order), self.width());
        }
        let levels = self.model.schema().levels(feature).map_or(0, <[_]>::len);
        let mut table = TensorProto::shaped(DataType::Float, &[levels + 2, usize::from(with_codes) + orders.len()]);
        for code in (0..=levels as u32).map(Some).chain([None]) {
            table.float_data.extend(with_codes.then(|| code.unwrap_or(MISSING_CODE) as f32));
            table.float_data.extend(orders.iter().map(|&order| self.orders.position(feature, order, code)));
        }
        let table = graph.constant(table);
        let rows = graph.apply((STANDARD, "Gather"), &[&table, &self.places[&feature]], Vec::new());
        let rows = graph.apply((STANDARD, "Flatten"), &[&rows], Vec::new());
        graph.cast(&rows, DataType::Double)
    }

    /// The column that a tree compares with the threshold of a split.
    pub fn compared(&self, &Branching { feature, part, .. }: &Branching, tree: usize) -> usize {
        let orders = self.orders.of_tree(tree);
        match (part, orders.binary_search_by_key(&feature, |order| order.0)) {
            (Some(part), _) => self.parts[&(feature, part)],
            (None, Ok(index)) => self.positions[&orders[index]],
            (None, Err(_)) => self.columns[feature],
        }
    }

    /// The column of a categorical feature's codes.
    pub fn codes(&self, feature: usize) -> usize {
        self.columns[feature]
    }
}

fn side_by_side(pieces: &[String], graph: &mut Graph) -> String {
    if let [only] = pieces {
        return only.clone();
    }
    let pieces: Vec<&str> = pieces.iter().map(String::as_str).collect();
    graph.apply((STANDARD, "Concat"), &pieces, vec![AttributeProto::int("axis", 1)])
}

/// Adds the operators of one step from a date to a part of it.
fn compute(value: &str, step: Arithmetic, graph: &mut Graph) -> String {
    let with_number = |operator, number, graph: &mut Graph| {
        let number =
            graph.constant(TensorProto { double_data: vec![number], ..TensorProto::shaped(DataType::Double, &[]) });
        graph.apply((STANDARD, operator), &[value, &number], Vec::new())
    };
    match step {
        Arithmetic::Add(term) => with_number("Add", term, graph),
        Arithmetic::Multiply(factor) => with_number("Mul", factor, graph),
        Arithmetic::Quotient(divisor) => {
            let ratio = with_number("Div", divisor, graph);
            graph.apply((STANDARD, "Floor"), &[&ratio], Vec::new())
        }
        Arithmetic::Remainder(divisor) => {
            let quotient = compute(value, Arithmetic::Quotient(divisor), graph);
            let multiple = compute(&quotient, Arithmetic::Multiply(divisor), graph);
            graph.apply((STANDARD, "Sub"), &[value, &multiple], Vec::new())
        }
    }
}

/// Adds the operator that numbers a column of strings: the levels, then an unseen level, then a missing value.
fn encode(input: &str, levels: &[String], unseen_is_missing: bool, graph: &mut Graph) -> String {
    let unseen = levels.len() as i64;
    let coding = vec![
        AttributeProto::strings("keys_strings", levels.iter().cloned().chain([MISSING_TEXT.into()]).collect()),
        AttributeProto::ints("values_int64s", (0..unseen).chain([unseen + 1]).collect()),
        AttributeProto::int("default_int64", unseen + i64::from(unseen_is_missing)),
    ];
    graph.apply((ML, "LabelEncoder"), &[input], coding)
}
