//! A boosted tree predicts nothing alone. Each of its leaves holds an addition to one of the model's scores.

use silvan::Model;
use silvan::explain::ShapScale;

use super::TreeView;
use crate::draw::Colour;
use crate::spelling::{name, rounded};

/// The tint of the greatest addition in a tree.
const DEEPEST_TINT: f64 = 0.4;

/// The score that a boosted tree adds to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AddsTo<'m> {
    /// What kind of score it is.
    pub scale: ShapScale,
    /// The class whose score it is, unless the model is a regression.
    pub class: Option<&'m str>,
}

impl<'m> AddsTo<'m> {
    /// That of the tree at an index, if the model is a sum of trees.
    pub fn of(model: &'m Model, tree: usize) -> Option<Self> {
        let scores = model.combiner().as_sum()?.base.len();
        let scale = model.shap_scale();
        let class = if scale == ShapScale::LogOdds { 1 } else { tree % scores };
        Some(Self { scale, class: model.classes().map(|classes| classes.labels()[class].as_str()) })
    }

    pub(super) fn note(self) -> String {
        let class = self.class.map(|label| format!(" of class {}", name(label)));
        format!("Each leaf adds its number to the {}{}.", self.scale.name(), class.unwrap_or_default())
    }
}

impl TreeView<'_> {
    pub(super) fn addition(&self, node: usize) -> String {
        let value = self.values[node];
        format!("{}{}", if value > 0.0 { "+" } else { "" }, rounded(value, 4))
    }

    /// One colour for raising the score and another for lowering it, deeper for a larger addition.
    pub(super) fn tint_of_addition(&self, node: usize) -> Colour {
        let value = self.values[node];
        let strength = if value == 0.0 { 0.0 } else { DEEPEST_TINT * value.abs() / self.greatest_value };
        Colour::of_series((value > 0.0).into()).tint(strength)
    }
}
