//! The words for a node, which all formats for people share.

use silvan::Base;
use silvan::data::{DatePart, Kind, Unit};
use silvan::model::Rule;
use silvan::settings::Named;
use unicode_width::UnicodeWidthStr;

use super::walk::{Branch, Node, Values};
use super::{AddsTo, TreeView, ranked};
use crate::draw::Colour;
use crate::spelling::{list, name, rounded, spell_threshold};

const MISSING_NOTE: &str = "* A missing value goes this way too.";
const LEVEL_NOTE: &str = "A category without a branch gets the most common class of the rows that are split.";
const PATH_NOTE: &str = "Each leaf gives a path length; the shorter it is, the stranger the row.";
const RISK_NOTE: &str = "The higher the risk, the earlier the event. Splits are chosen by the log-rank test.";
const MOST_LEVELS: usize = 50;
/// The width, in characters, that a drawing's lists of levels try to keep to.
const DRAWN_WIDTH: usize = 64;

impl TreeView<'_> {
    /// What the rows of a node have in common, such as `size ≤ 2.5 *` or `colour in {blue, red}`.
    pub(super) fn full_condition(&self, node: &Node) -> String {
        self.condition(node, MOST_LEVELS)
    }

    /// The condition with as many levels as a drawing has room for, and at least one.
    pub(super) fn short_condition(&self, node: &Node) -> String {
        let mut longest_first = (2..=DRAWN_WIDTH / 4).rev().map(|most_levels| self.condition(node, most_levels));
        longest_first.find(|text| text.width() <= DRAWN_WIDTH).unwrap_or_else(|| self.condition(node, 1))
    }

    fn condition(&self, node: &Node, most_levels: usize) -> String {
        let Some(branch) = &node.branch else { return "all rows".into() };
        let feature = self.subject(branch.feature, branch.part);
        match self.test(branch, most_levels) {
            Some(test) => format!("{feature} {test}{}", if branch.takes_missing { " *" } else { "" }),
            None if branch.takes_missing => format!("{feature} is missing"),
            None => format!("{feature} is anything else"),
        }
    }

    /// What a split tests, such as `size` or `weekday(opened)`.
    fn subject(&self, feature: usize, part: Option<DatePart>) -> String {
        let feature = name(&self.feature(feature).name);
        match part {
            Some(part) => format!("{}({feature})", part.name()),
            None => feature,
        }
    }

    /// `None` where no known value passes.
    fn test(&self, branch: &Branch, most_levels: usize) -> Option<String> {
        let feature = self.feature(branch.feature);
        let unit = if let Kind::Numeric(unit) = feature.kind { unit } else { Unit::Number };
        let level = |&code: &u32| {
            let level = name(&feature.levels().unwrap_or_default()[code as usize]);
            if level.is_empty() || level.contains(',') { format!("\"{level}\"") } else { level }
        };
        let spell =
            |threshold| branch.part.map_or_else(|| spell_threshold(threshold, unit), |part| part.spell(threshold));
        Some(match &branch.values {
            Values::UpTo(f64::INFINITY) => "is present".into(),
            Values::Above(f64::INFINITY) => return None,
            Values::UpTo(0.0..1.0) if unit == Unit::Boolean => "is false".into(),
            Values::Above(0.0..1.0) if unit == Unit::Boolean => "is true".into(),
            Values::UpTo(threshold) => format!("≤ {}", spell(*threshold)),
            Values::Above(threshold) => format!("> {}", spell(*threshold)),
            Values::Levels(set) => match set.codes() {
                [] => return None,
                [code] => format!("= {}", level(code)),
                codes => format!("in {{{}}}", list(codes.iter().map(level), most_levels)),
            },
        })
    }

    /// What a node predicts, or would as a leaf.
    pub(super) fn answer(&self, node: &Node) -> String {
        let answers = self.outputs(node.id).map(|(labels, numbers)| match labels {
            Some(labels) => ranked(numbers).first().map_or_else(String::new, |&class| name(&labels[class])),
            None if self.adds_to.is_some() => self.addition(node.id),
            None if self.model.survival().is_some() => format!("risk {}", rounded(numbers[0], 4)),
            None => rounded(numbers[0], 6),
        });
        answers.collect::<Vec<_>>().join(" | ")
    }

    /// A node's split and its gain, or a leaf's answer. A boosted tree does not keep the gains that it was grown by.
    pub(super) fn outcome(&self, node: &Node) -> String {
        let Some(feature) = node.feature else { return format!("→ {}", self.answer(node)) };
        let feature = self.subject(feature, self.tree.branching(node.id).and_then(|split| split.part));
        let gain = self.criterion().map(|by| format!(", gain {} {}", rounded(self.stats.gain(node.id), 4), by.unit()));
        format!("split on {feature}{}{}", gain.unwrap_or_default(), if node.is_cut { " …" } else { "" })
    }

    /// A tint of the colour of a node's commonest class, deeper for a purer node.
    pub(super) fn tint(&self, node: &Node) -> Colour {
        if self.adds_to.is_some() {
            return self.tint_of_addition(node.id);
        }
        let shares = self.outputs(node.id).next().and_then(|(labels, shares)| labels.and(Some(shares)));
        let commonest = shares.and_then(|shares| ranked(shares).first().map(|&class| (class, shares[class])));
        let (class, strength) = commonest.map_or((0, 0.1), |(class, share)| (class, 0.4 * share * share * share));
        Colour::of_class(class).tint(strength)
    }

    /// The footnotes that explain additions, counts, `*`, `…` and levels without a branch.
    pub(super) fn notes(&self) -> Vec<String> {
        let has_branches = self.tree.nodes() > 1 && self.depth != Some(0);
        let cut = self.depth.map(|depth| (depth, self.tree.depth())).filter(|(shown, whole)| shown < whole);
        let cut = cut.map(|(shown, whole)| format!("… The tree is cut at depth {shown} of {whole}."));
        let mut rules = (0..self.tree.nodes()).filter_map(|node| self.tree.branching(node)).map(|split| split.rule);
        let may_stop_early = self.model.base() != Base::Cart && rules.any(|rule| matches!(rule, Rule::Levels(_)));
        let notes = [has_branches.then_some(MISSING_NOTE), (has_branches && may_stop_early).then_some(LEVEL_NOTE)];
        let of_isolation = self.model.combiner().as_isolation().map(|_| PATH_NOTE);
        let notes = [of_isolation, self.model.survival().map(|_| RISK_NOTE)]
            .into_iter()
            .chain(notes)
            .flatten()
            .map(String::from);
        self.adds_to.map(AddsTo::note).into_iter().chain(self.notes_on_contents()).chain(notes).chain(cut).collect()
    }
}
