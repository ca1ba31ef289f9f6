//! The feature `serde`.

use serde_json::{from_value, json, to_value};
use silvan::settings::EarlyStopping;
use silvan::{
    Algorithm, Amount, Base, ClassWeights, Criterion, Dataset, FeatureSampling, Loss, MaxFeatures, Model, Monotonic,
    Run, Settings, Synthetic, Table, Target, Threshold, Vote,
};

#[test]
fn a_model_is_the_bytes_of_its_file() {
    let data = Synthetic::classification().rows(60).dataset().unwrap();
    let model = Settings::default().trees(3).fit(&data, Run::new()).unwrap();
    let mut bytes = model.to_bytes(Run::new()).unwrap();
    assert_eq!(to_value(&model).unwrap(), json!(bytes));
    assert_eq!(from_value::<Model>(json!(bytes)).unwrap(), model);

    let packed = postcard::to_stdvec(&model).unwrap();
    assert!(packed.ends_with(&bytes));
    assert_eq!(postcard::from_bytes::<Model>(&packed).unwrap(), model);

    bytes[20] ^= 1;
    assert!(from_value::<Model>(json!(bytes)).unwrap_err().to_string().contains("damaged"));
}

#[test]
fn settings_are_a_map_of_what_differs_from_the_defaults() {
    let both = FeatureSampling::Both { per_tree: MaxFeatures::Count(3), replace: true };
    let cases = [
        (Settings::default(), json!({ "algorithm": "forest" })),
        (
            Settings::default().trees(9).max_features(MaxFeatures::Log2PlusOne).min_leaf(5).max_bins(None).seed(7),
            json!({ "algorithm": "forest", "trees": 9, "max_features": "log2+1", "min_leaf": 5, "max_bins": null, "seed": 7 }),
        ),
        (
            Settings::new(Algorithm::ExtraTrees).bootstrap(true).max_samples(Amount::Fraction(1.0)).auto_trees(),
            json!({ "algorithm": "extra-trees", "bootstrap": true, "max_samples": 1.0, "auto_trees": true }),
        ),
        (
            Settings::default().vote(Vote::Hard).feature_sampling(both).threshold(Threshold::Auto).drawn_seed(0),
            json!({
                "algorithm": "forest", "vote": "hard", "feature_sampling": { "per_tree": 3, "replace": true },
                "threshold": "auto", "drawn_seed": 0,
            }),
        ),
        (
            Settings::new(Algorithm::Tree).base(Base::C45).criterion(Criterion::Entropy).threshold(Threshold::At(0.2)),
            json!({ "algorithm": "tree", "base": "c45", "criterion": "entropy", "threshold": 0.2 }),
        ),
        (
            Settings::new(Algorithm::AdaBoost).max_depth(None).class_weights(ClassWeights::Given(vec![vec![1.0, 2.0]])),
            json!({ "algorithm": "adaboost", "max_depth": null, "class_weights": [[1.0, 2.0]] }),
        ),
        (
            Settings::new(Algorithm::Boosting)
                .tune(false)
                .loss(Loss::Poisson)
                .max_leaves(None)
                .monotonic(vec![Monotonic::Free, Monotonic::Decreasing])
                .early_stopping(EarlyStopping::default()),
            json!({
                "algorithm": "boosting", "tune": false, "loss": "poisson", "max_leaves": null,
                "monotonic": ["free", "decreasing"], "early_stopping": { "validation": 0.1, "patience": 10, "tolerance": 1e-7 },
            }),
        ),
    ];
    for (settings, form) in cases {
        assert_eq!(to_value(&settings).unwrap(), form);
        assert_eq!(from_value::<Settings>(form).unwrap(), settings);
    }
}

#[test]
fn mistakes_in_settings_are_named() {
    let refusal = |form| from_value::<Settings>(form).unwrap_err().to_string();
    assert!(refusal(json!({ "n_trees": 5 })).contains("unknown field `n_trees`"));
    assert!(refusal(json!({ "algorithm": "jungle" })).contains("`jungle` is not one of forest, extra-trees"));
    assert!(refusal(json!({ "max_features": "half" })).contains("sqrt"));
    let misplaced: Settings = from_value(json!({ "learning_rate": 0.1 })).unwrap();
    for message in [misplaced.check().unwrap_err().to_string(), to_value(&misplaced).unwrap_err().to_string()] {
        assert_eq!(message, "learning_rate applies to boosting only");
    }
}

#[test]
fn scores_and_recorded_settings_can_be_logged() {
    let table = || Table::from_rows(vec![1.0, 2.0, 8.0, 9.0], 1).unwrap();
    let data = |labels: [&str; 4]| Dataset::new(table(), Target::text(labels).unwrap()).unwrap();
    let model = Settings::new(Algorithm::Tree).max_depth(3).fit(&data(["a", "a", "b", "b"]), Run::new()).unwrap();
    let scores = to_value(&model.evaluate(&data(["a", "b", "b", "b"]), Run::new()).unwrap()[0]).unwrap();
    assert_eq!(scores["accuracy"], 0.75);
    assert_eq!(scores["confusion"], json!({ "labels": ["a", "b"], "counts": [[0, 0, 1], [1, 0, 1], [1, 1, 2]] }));
    let settings = to_value(model.settings()).unwrap();
    assert_eq!(
        [&settings["max_depth"], &settings["criterion"], &settings["max_leaves"]],
        [&json!(3), &json!("gini"), &json!(null)]
    );
}
