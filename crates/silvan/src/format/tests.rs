//! What format 2 promises to later releases and to later learners.

use std::sync::Arc;

use crate::data::Schema;
use crate::model::{
    Answers, Candidate, Combiner, Folds, Judging, LevelOrder, Link, LossCurves, Metric, Model, Profile, Score,
    Selection, Sum, Tree, node_values, sum_up,
};
use crate::testing::{Recipe, dated, sum_of_trees};
use crate::{Criterion, Dataset, Error, Run, Settings, Table, Vote};

fn forest() -> (Dataset<'static>, Model) {
    let data =
        Recipe { rows: 90, classes: 3, distinct: 12, levels: 3, missing: true, weighted: false, seed: 1 }.dataset();
    let model = Settings::default().trees(4).min_leaf(4).fit(&data, Run::new()).unwrap();
    (data, model)
}

/// Opens a model's file after a change to its contents, with the checksum made right again.
fn open_changed(model: &Model, change: impl FnOnce(&mut Vec<u8>)) -> crate::Result<Model> {
    let mut bytes = model.to_bytes(Run::new()).unwrap();
    bytes.truncate(bytes.len() - 4);
    change(&mut bytes);
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    Model::from_bytes(&bytes, Run::new())
}

fn position(bytes: &[u8], part: &[u8]) -> usize {
    bytes.windows(part.len()).position(|window| window == part).unwrap()
}

#[test]
fn an_unknown_section_is_skipped_only_if_its_tag_allows_that() {
    let (_, model) = forest();
    let with_section =
        |tag: &[u8]| open_changed(&model, |file| file.extend([tag, &3u64.to_le_bytes(), b"new"].concat()));
    assert_eq!(with_section(b"note").unwrap(), model);
    assert!(matches!(with_section(b"LINK"), Err(Error::NewerContent(tag)) if tag == "LINK"));
    assert!(matches!(with_section(b"TREE"), Err(Error::DamagedModel("a section appears twice"))));
    let lost = open_changed(&model, |file| {
        let at = position(file, b"COMB");
        file[at] = b'c';
    });
    assert!(matches!(lost, Err(Error::DamagedModel("a section is missing"))));
}

#[test]
fn an_unknown_combiner_or_sampler_asks_for_an_upgrade() {
    let (_, model) = forest();
    for (part, offset, byte, named) in [(b"mean", 0, b'l', "lean"), (b"BAGS", 12, 2, "sampler 2")] {
        let opened = open_changed(&model, |file| {
            let at = position(file, part);
            file[at + offset] = byte;
        });
        assert!(matches!(opened, Err(Error::NewerContent(found)) if found == named));
    }
}

#[test]
fn leaves_of_values_can_stand_for_classes_under_any_criterion() {
    let (data, model) = forest();
    let with_values = |tree: &Tree| {
        let values = node_values(tree, 3, &sum_up(tree, &tree.leaves.weights));
        let of_leaves = (0..tree.nodes()).filter(|&node| tree.children(node).is_empty());
        let values = of_leaves.flat_map(|node| &values[3 * node..][..3]).copied().collect();
        let mut tree = tree.clone();
        tree.leaves.answers = Answers::Values { values, impurities: Vec::new() };
        Arc::new(tree)
    };
    let close = |a: &[f64], b: &[f64]| a.len() == b.len() && a.iter().zip(b).all(|(a, b)| (a - b).abs() < 1e-12);
    for criterion in [Criterion::Gini, Criterion::SquaredError] {
        let profile = Arc::new(Profile { criterion, ..Profile::clone(&model.profile) });
        let changed = Model::new(profile, model.trees().map(with_values).collect(), model.origin.clone()).unwrap();
        let opened = open_changed(&changed, |_| ()).unwrap();
        assert_eq!(opened, changed);
        let [found, expected] = [&opened, &model].map(|model| {
            let predictions = model.predict(data.table(), Run::new()).unwrap().into_values();
            let shap = model.shap_values(data.table(), Run::new()).unwrap();
            [predictions, shap, model.oob_importance(&data, Run::new()).unwrap().means].concat()
        });
        assert!(close(&found, &expected));
    }
}

#[test]
fn a_split_on_a_part_of_what_is_no_date_is_refused() {
    let mut model = Settings::default().trees(50).fit(&dated(0), Run::new()).unwrap();
    let numbers = Table::from_rows(vec![0.0], 1).unwrap();
    Arc::make_mut(&mut model.profile).schema = Schema::of(&numbers);
    let loaded = Model::from_bytes(&model.to_bytes(Run::new()).unwrap(), Run::new());
    assert!(matches!(loaded, Err(Error::DamagedModel("a split is malformed"))));
}

/// Three classes and three folds, with a record of its fit. Every tree has the same order of levels, in a list of its own.
fn sum() -> Model {
    let model = sum_of_trees(&forest().0, 2, 5, Some(3));
    let with_order =
        |tree: &Tree| Arc::new(Tree { orders: vec![(3, LevelOrder::Listed([2, 0, 2, 1].into()))], ..tree.clone() });
    let candidate = Candidate { name: "five".into(), algorithm: model.algorithm(), trees: 18, loss: 0.5, share: 1.0 };
    let selection = Selection {
        judged_on: Judging::Folds(3),
        sample_rows: Some(80),
        candidates: vec![candidate],
        scores: vec![Score { metric: Metric::LogLoss, model: 0.5, guessing: 1.1 }],
    };
    Model {
        selection: Some(Arc::new(selection)),
        loss_curves: Some(Arc::new(LossCurves { training: vec![3.0, 2.0, 1.0], validation: vec![3.0, 2.5, 2.25] })),
        ..Model::new(model.profile.clone(), model.trees().map(with_order).collect(), model.origin.clone()).unwrap()
    }
}

#[test]
fn a_sum_comes_back_whole_and_its_trees_share_equal_orders() {
    let model = sum();
    let opened = open_changed(&model, |_| ()).unwrap();
    assert_eq!(opened, model);
    assert_eq!(opened.to_bytes(Run::new()).unwrap(), model.to_bytes(Run::new()).unwrap());
    let LevelOrder::Listed(first) = &opened.trees[0].orders[0].1 else { panic!("the order is listed") };
    assert!(opened.trees().all(|tree| matches!(&tree.orders[0].1, LevelOrder::Listed(own) if Arc::ptr_eq(own, first))));
    for classes in [0, 1, 2] {
        let recipe = Recipe { rows: 60, classes, distinct: 12, levels: 3, missing: true, weighted: true, seed: 2 };
        let model = sum_of_trees(&recipe.dataset(), 3, 4, None);
        assert_eq!(open_changed(&model, |_| ()).unwrap(), model);
    }
}

#[test]
fn a_sum_whose_parts_disagree_is_refused() {
    fn rule(model: &mut Model) -> &mut Sum {
        let Combiner::Sum(sum) = &mut Arc::make_mut(&mut model.profile).combiner else { panic!("it is a sum") };
        sum
    }
    fn folds(model: &mut Model) -> &mut Folds {
        Arc::make_mut(model.origin.as_mut().unwrap()).folds.as_mut().unwrap()
    }
    fn tree(model: &mut Model) -> &mut Tree {
        Arc::make_mut(&mut model.trees[4])
    }
    let whole = sum();
    let refuses = |problem: &str, damage: fn(&mut Model)| {
        let mut model = whole.clone();
        damage(&mut model);
        let opened = open_changed(&model, |_| ());
        assert!(matches!(opened, Err(Error::DamagedModel(found)) if found == problem), "{problem}: {opened:?}");
    };
    refuses("its sum is malformed", |model| rule(model).link = Link::Logit);
    refuses("its sum is malformed", |model| rule(model).base.clear());
    refuses("its sum is malformed", |model| rule(model).base[1] = f64::NAN);
    refuses("its sum is malformed", |model| Arc::make_mut(&mut model.profile).criterion = Criterion::Gini);
    refuses("its folds are malformed", |model| folds(model).count = 0);
    refuses("its folds are malformed", |model| folds(model).of_rows[7] = 3);
    refuses("its folds are malformed", |model| folds(model).of_rows.truncate(89));
    refuses("its sum is malformed", |model| Arc::make_mut(&mut model.profile).combiner = Combiner::Mean(Vote::Soft));
    refuses("its folds are malformed", |model| model.profile = forest().1.profile);
    refuses("its last round lacks trees", |model| model.trees.truncate(15));
    refuses("a tree is malformed", |model| tree(model).orders[0].1 = LevelOrder::Listed([0, 1].into()));
    refuses("an order of categories is malformed", |model| {
        tree(model).orders[0].1 = LevelOrder::Listed([1 << 30; 4].into())
    });
    refuses("a leaf is malformed", |model| {
        let values = vec![f64::INFINITY; tree(model).leaves()];
        tree(model).leaves.answers = Answers::Values { values, impurities: Vec::new() };
    });
    refuses("its candidates are malformed", |model| {
        Arc::make_mut(model.selection.as_mut().unwrap()).candidates[0].share = 2.0
    });
    refuses("its loss curves are malformed", |model| {
        Arc::make_mut(model.loss_curves.as_mut().unwrap()).training.clear()
    });
    for (tag, problem) in
        [(b"SUMS", "a section is missing"), (b"ORDR", "a tree is malformed"), (b"ROWS", "its folds are malformed")]
    {
        let lost = open_changed(&whole, |file| {
            let at = position(file, tag);
            file[at] = b'x';
        });
        assert!(matches!(lost, Err(Error::DamagedModel(found)) if found == problem), "{lost:?}");
    }
}

#[test]
fn a_sum_with_any_byte_changed_is_refused_or_can_be_used() {
    let (data, _) = forest();
    let bytes = sum().to_bytes(Run::new()).unwrap();
    let mut used = 0;
    for at in 12..bytes.len() - 4 {
        let mut changed = bytes[..bytes.len() - 4].to_vec();
        changed[at] ^= 1 << (at % 8);
        changed.extend(crc32fast::hash(&changed).to_le_bytes());
        let run = Run::new().threads(1);
        let Ok(model) = Model::from_bytes(&changed, run) else { continue };
        drop(model.out_of_bag(&data, run));
        // A changed name of a column or of a class no longer fits the table.
        if let Ok(predictions) = model.predict(data.table(), run) {
            assert!(predictions.values().iter().all(|share| (0.0..=1.0).contains(share)), "byte {at}");
            used += 1;
        }
    }
    assert!(used > 100);
}

#[test]
fn a_survival_model_needs_all_its_parts_and_events_at_its_own_times() {
    let times = Vec::from_iter((0..40).map(f64::from));
    let events = Vec::from_iter((0..40).map(|row| row % 2 == 0));
    let data = Dataset::new(Table::from_rows(&times, 1).unwrap(), crate::Target::survival(&times, &events).unwrap());
    let model = Settings::default().trees(2).fit(&data.unwrap(), Run::new()).unwrap();
    let is_refused = |opened| matches!(opened, Err(Error::DamagedModel("its times and events are malformed")));
    for tag in [b"SURV", b"EVNT"] {
        assert!(is_refused(open_changed(&model, |file| {
            let at = position(file, tag);
            file[at] = b'x';
        })));
    }
    // A time beyond the last, a time without an event, and a hazard that is no share.
    for event in [(40, 0.5), (1, 0.5), (0, 1.5)] {
        let mut changed = model.clone();
        let tree = Arc::make_mut(&mut changed.trees[0]);
        let mut events = crate::model::LeafEvents::default();
        (0..tree.leaves()).for_each(|_| events.push([event]));
        tree.leaves.events = Some(events);
        assert!(is_refused(open_changed(&changed, |_| ())));
    }
}
