//! Writes down which branch each level takes, once a node's rows have been partitioned by level.

use super::bag::Bag;
use crate::Base;
use crate::kernels::vector::PADDING;
use crate::model::LevelSplit;

/// Each branch's rows lie between two `borders`. A level that did not reach the node follows the heaviest branch,
/// except that ID3 and C4.5 give it the node's own answer.
pub(super) fn level_split(bag: &Bag, feature: usize, borders: &[usize]) -> LevelSplit {
    let mut routes = Vec::new();
    let mut codes = Vec::new();
    let mut heaviest = (0, 0.0);
    for (branch, rows) in (0..).zip(borders.windows(2).map(|part| part[0]..part[1])) {
        codes.resize(rows.len() + PADDING, 0);
        fearless_simd::dispatch!(bag.training.job.level, simd => bag.gather(simd, feature, rows.clone(), &mut codes));
        routes.extend(codes[..rows.len()].iter().map(|&code| (code as u32, branch)));
        let weight = bag.weight(rows);
        heaviest = if weight >= heaviest.1 { (branch, weight) } else { heaviest };
    }
    routes.sort_unstable();
    routes.dedup();
    let missing_branch =
        routes.pop_if(|route| route.0 == bag.missing(feature) as u32).map_or(heaviest.0, |route| route.1);
    let other_branch = (bag.training.plan.base == Base::Cart).then_some(heaviest.0);
    LevelSplit { routes, branches: borders.len() as u32 - 1, missing_branch, other_branch }
}
