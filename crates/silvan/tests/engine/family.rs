//! ID3, C4.5 and AdaBoost.

use silvan::{Algorithm, Base, Column, Dataset, Loss, Run, Settings, Table, Target};

use crate::support::*;

/// The first feature gains the most, the second has the best ratio, and the third gains nothing.
fn rivals() -> Dataset<'static> {
    let text = |cells: &str| Column::text(cells.split(' ').map(Some));
    let columns =
        vec![text("a a b b c c d d e e f f"), text("x x x x x x x y y y y y"), text("p q p q p q p q p q p q")];
    classes(Table::from_columns(columns).unwrap(), &[0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1])
}

#[test]
fn id3_takes_the_gain_and_c45_the_ratio() {
    let root = |base| {
        let model = reloaded(&fit(&tree().base(base), &rivals()));
        assert_eq!(score(&model, &rivals()), 1.0);
        model.tree(0).unwrap().branching(0).map(|root| (root.feature, root.children.len())).unwrap()
    };
    assert_eq!((root(Base::Id3), root(Base::C45)), ((0, 6), (1, 2)));
}

#[test]
fn gains_are_those_worked_out_by_hand() {
    let gains = silvan::gains(&rivals(), Run::new()).unwrap();
    let found: Vec<f64> = gains.features.iter().flat_map(|row| [row.gain, row.gain_ratio, row.gini_index]).collect();
    assert_close(&found, &[1.0, 1.0 / 6f64.log2(), 0.0, 0.654858, 0.668311, 1.0 / 7.0, 0.0, 0.0, 0.5], 1e-6);
    assert_close(&[gains.entropy, gains.gini], &[1.0, 0.5], 1e-12);
}

#[test]
fn a_numeric_feature_is_split_at_midpoints_and_used_again() {
    let data = classes(column(&[1.0, 2.0, 4.0, 5.0, 9.0, f64::NAN]), &[0, 0, 1, 1, 0, 1]);
    for base in [Base::Id3, Base::C45] {
        let predictions = fit(&tree().base(base), &data).predict(&column(&[3.0, 3.1, 7.0, 7.1, f64::NAN]), Run::new());
        assert_eq!(predictions.unwrap().classes(0), [0, 1, 1, 0, 1]);
    }
}

#[test]
fn error_based_pruning_drops_noise_and_keeps_the_signal() {
    let (data, fresh, settings) = (noisy_classes(1000, 0), noisy_classes(2000, 1), tree().base(Base::C45));
    let sizes = [None, Some(0.25), Some(0.01)].map(|confidence| {
        let model = reloaded(&fit(&settings.clone().pruning_confidence(confidence), &data));
        assert!(score(&model, &fresh) > 0.8);
        leaves(&model)
    });
    assert!(sizes[0] > sizes[1] && sizes[1] > sizes[2], "{sizes:?}");
}

#[test]
fn samme_weighs_its_members_by_their_errors() {
    // The first stump misses one row in five. That row then weighs half, and the next stump misses one of the others.
    let data = classes(column(&range(5)), &[0, 0, 1, 1, 0]);
    let model = reloaded(&fit(&Settings::new(Algorithm::AdaBoost).trees(2), &data));
    let found: Vec<f64> = model.boosting().unwrap().iter().flat_map(|member| [member.error, member.weight]).collect();
    assert_close(&found, &[0.2, 4f64.ln(), 0.25, 3f64.ln()], 1e-12);
    assert_eq!(score(&fit(&Settings::new(Algorithm::AdaBoost), &data), &data), 1.0);
}

#[test]
fn the_learning_rate_scales_the_weights_of_members_and_the_boost_of_rows() {
    let settings = Settings::new(Algorithm::AdaBoost).trees(2).learning_rate(0.5);
    // The row that the first stump misses doubles its weight, where a rate of one would quadruple it.
    let model = fit(&settings, &classes(column(&range(5)), &[0, 0, 1, 1, 0]));
    let found: Vec<f64> = model.boosting().unwrap().iter().flat_map(|member| [member.error, member.weight]).collect();
    assert_close(&found, &[0.2, 0.5 * 4f64.ln(), 1.0 / 3.0, 0.5 * 2f64.ln()], 1e-12);

    let model = fit(&settings, &noisy_values(100, 0));
    let members = model.boosting().unwrap();
    let expected = [0, 1].map(|tree| 0.5 * (1.0 / members[tree].error - 1.0).ln());
    assert_close(&[members[0].weight, members[1].weight], &expected, 1e-12);
}

#[test]
fn a_perfect_stump_is_the_only_member_and_runaway_boosting_stays_finite() {
    let perfect = fit(&Settings::new(Algorithm::AdaBoost), &classes(column(&range(4)), &[0, 0, 1, 1]));
    assert_eq!(perfect.trees().len(), 1);
    assert_close(&perfect.predict(&column(&[0.0]), Run::new()).unwrap().margins().unwrap(), &[1.0, -1.0], 1e-12);
    let labels: Vec<i64> = uniform(100, 7).iter().map(|value| (3.0 * value) as i64).collect();
    let data = Dataset::new(noisy(100, 0).0, Target::integers(labels).unwrap()).unwrap();
    let model = reloaded(&fit(&Settings::new(Algorithm::AdaBoost).trees(300).learning_rate(5.0), &data));
    assert!(predict(&model, data.table()).iter().all(|share| (0.0..=1.0).contains(share)));
}

#[test]
fn r2_boosting_beats_its_first_tree_with_every_loss() {
    let (data, fresh) = (noisy_values(600, 0), noisy_values(600, 1));
    let scores = [Loss::Linear, Loss::Square, Loss::Exponential].map(|loss| {
        let model = fit(&Settings::new(Algorithm::AdaBoost).loss(loss), &data);
        assert!(score(&model, &fresh) > score(&model.select_trees([0], Run::new()).unwrap(), &fresh) + 0.03);
        score(&model, &fresh)
    });
    assert!(scores[0] != scores[1] && scores[1] != scores[2]);
}

#[test]
fn each_stage_is_the_model_of_that_many_trees() {
    for data in [noisy_classes(300, 0), noisy_values(300, 0)] {
        for algorithm in [Algorithm::Forest, Algorithm::AdaBoost] {
            let (settings, mut stages) = (Settings::new(algorithm), Vec::new());
            fit(&settings.clone().trees(6), &data)
                .stages(data.table(), Run::new(), |stage| stages.push(stage.values().to_vec()))
                .unwrap();
            assert!((1..=6).map(|trees| predict(&fit(&settings.clone().trees(trees), &data), data.table())).eq(stages));
        }
        let (model, mut last) = (fit(&Settings::default().trees(6), &data), 0.0);
        model
            .out_of_bag_stages(&data, Run::new(), |stage| last = model.score(&data, stage).unwrap()[0].score())
            .unwrap();
        assert_eq!(last, out_of_bag_score(&model, &data));
    }
}

#[test]
fn boosting_does_not_start_from_a_tree_that_only_rounding_favours() {
    for copies in 1..12 {
        let data = classes(column(&vec![1.0; 2 * copies]), &[0, 1].repeat(copies));
        assert_refused(Settings::new(Algorithm::AdaBoost).fit(&data, Run::new()), "no better than a guess");
    }
}
