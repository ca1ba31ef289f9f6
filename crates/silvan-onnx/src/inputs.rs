//! The graph's inputs, and the matrix of numbers that the trees read.
//!
//! A numeric feature is one column of the matrix. A categorical one is a column of level codes, for splits by level.
//! A tree may instead order the levels and split that order by thresholds; each such tree adds a column of positions.
//! Each part of a date that the trees read is a further column, which the graph works out from the date in float64.

use std::collections::{BTreeSet, HashMap};

use silvan::data::{Arithmetic, DatePart, Feature};
use silvan::model::{Branching, Rule};
use silvan::{Model, Result};

use crate::graph::{Graph, ML, STANDARD};
use crate::proto::{AttributeProto, DataType, MOST_BYTES, TensorProto};
use crate::{refusal, too_large};

/// A tensor of strings has no null, so the empty string stands for a missing value.
const MISSING_TEXT: &str = "";
/// Positions lie below twice the number of levels, and must be exact in float32.
const MOST_LEVELS: usize = (1 << (f32::MANTISSA_DIGITS - 1)) - 1;
/// What the column of codes holds for a missing value. It lies above every level's code.
pub const MISSING_CODE: u32 = MOST_LEVELS as u32 + 1;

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
            Err(refusal(format!("column `{name}` has more than {MOST_LEVELS} levels")))
        }
        Some(levels) if levels.iter().any(|level| level == MISSING_TEXT) => Err(refusal(format!(
            "column `{name}` has the empty string as a level, and in ONNX that stands for a missing value"
        ))),
        Some(_) => Ok(graph.input(name, DataType::String, 1)),
    };
    features.iter().map(declare).collect()
}

pub struct Matrix {
    /// The name of the float64 matrix in the graph.
    pub name: String,
    /// For each feature, its column of values or of codes.
    columns: Vec<usize>,
    /// The columns of positions, by feature and tree.
    positions: HashMap<(usize, usize), usize>,
    /// The columns of the parts of dates, by feature and part.
    parts: HashMap<(usize, DatePart), usize>,
}

impl Matrix {
    pub fn build(model: &Model, inputs: &[String], graph: &mut Graph) -> Result<Self> {
        let features = model.schema().features();
        let mut columns = Vec::new();
        let mut positions = HashMap::new();
        let mut parts = HashMap::new();
        let mut pieces = Vec::new();
        let name = if takes_matrix(model) {
            columns.extend(0..features.len());
            widen(&inputs[0], graph)
        } else {
            let ordering = ordering_trees(model)?;
            for (index, (feature, input)) in features.iter().zip(inputs).enumerate() {
                let column = columns.len() + positions.len();
                columns.push(column);
                positions.extend(ordering[index].iter().map(|&tree| (index, tree)).zip(column + 1..));
                let piece = match feature.levels() {
                    Some(levels) => look_up(input, levels, level_lookup(model, index, &ordering[index])?, graph),
                    None => input.clone(),
                };
                pieces.push(widen(&piece, graph));
            }
            for (&(feature, part), column) in model.date_parts().iter().zip(columns.len() + positions.len()..) {
                parts.insert((feature, part), column);
                pieces.push(
                    part.steps().iter().fold(inputs[feature].clone(), |value, &step| compute(&value, step, graph)),
                );
            }
            let pieces: Vec<&str> = pieces.iter().map(String::as_str).collect();
            graph.apply((STANDARD, "Concat"), &pieces, vec![AttributeProto::int("axis", 1)])
        };
        Ok(Self { name, columns, positions, parts })
    }

    /// The column that a tree compares with the threshold of a split.
    pub fn compared(&self, &Branching { feature, part, .. }: &Branching, tree: usize) -> usize {
        match part {
            Some(part) => self.parts[&(feature, part)],
            None => self.positions.get(&(feature, tree)).copied().unwrap_or(self.columns[feature]),
        }
    }

    /// The column of a categorical feature's codes.
    pub fn codes(&self, feature: usize) -> usize {
        self.columns[feature]
    }
}

/// On float64, thresholds need no rounding, and runtimes add the trees up in float64 too.
fn widen(value: &str, graph: &mut Graph) -> String {
    graph.apply((STANDARD, "Cast"), &[value], vec![AttributeProto::int("to", DataType::Double as i64)])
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

/// For each categorical feature, the trees that split it by threshold.
fn ordering_trees(model: &Model) -> Result<Vec<BTreeSet<usize>>> {
    let features = model.schema().features();
    let mut trees = vec![BTreeSet::new(); features.len()];
    for (index, tree) in model.trees().enumerate() {
        for branching in (0..tree.nodes()).filter_map(|node| tree.branching(node)) {
            if matches!(branching.rule, Rule::Threshold { .. }) && features[branching.feature].levels().is_some() {
                trees[branching.feature].insert(index);
            }
        }
    }
    let cells =
        features.iter().zip(&trees).map(|(feature, trees)| feature.levels().map_or(0, <[_]>::len) * trees.len());
    if cells.sum::<usize>() > MOST_BYTES / size_of::<f32>() { Err(too_large()) } else { Ok(trees) }
}

/// A matrix with a row for each level, one for an unseen level and one for a missing value. A row holds the code, and
/// then the position in each of `trees`.
fn level_lookup(model: &Model, feature: usize, trees: &BTreeSet<usize>) -> Result<TensorProto> {
    let levels = model.schema().levels(feature).map_or(0, <[_]>::len);
    let trees: Vec<_> = trees.iter().map(|&tree| model.tree(tree)).collect::<Result<_>>()?;
    let mut lookup = TensorProto::shaped(DataType::Float, &[levels + 2, 1 + trees.len()]);
    for code in (0..=levels as u32).map(Some).chain([None]) {
        let positions = trees.iter().map(|tree| tree.position(feature, code.map_or(f64::NAN, f64::from)));
        lookup
            .float_data
            .extend([code.unwrap_or(MISSING_CODE).into()].into_iter().chain(positions).map(|cell| cell as f32));
    }
    Ok(lookup)
}

/// Adds the operators that turn a column of strings into their rows of `lookup`.
fn look_up(input: &str, levels: &[String], lookup: TensorProto, graph: &mut Graph) -> String {
    let unseen = levels.len() as i64;
    let coding = vec![
        AttributeProto::strings("keys_strings", levels.iter().cloned().chain([MISSING_TEXT.into()]).collect()),
        AttributeProto::ints("values_int64s", (0..unseen).chain([unseen + 1]).collect()),
        AttributeProto::int("default_int64", unseen),
    ];
    let codes = graph.apply((ML, "LabelEncoder"), &[input], coding);
    let lookup = graph.constant(lookup);
    let rows = graph.apply((STANDARD, "Gather"), &[&lookup, &codes], Vec::new());
    graph.apply((STANDARD, "Flatten"), &[&rows], Vec::new())
}
