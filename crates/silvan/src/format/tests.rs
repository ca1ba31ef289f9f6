//! What format 2 promises to later releases and to later learners.

use std::sync::Arc;

use crate::data::Schema;
use crate::model::{Answers, Model, Profile, Tree, node_values, sum_up};
use crate::testing::{Recipe, dated};
use crate::{Criterion, Dataset, Error, Run, Settings, Table};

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
    assert!(matches!(with_section(b"TREE"), Err(Error::DamagedModel("a section stands twice"))));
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
