//! The settings that a model remembers. Files hold these names and values, so they must not change.

use silvan::{Algorithm, Amount, ClassWeights, FeatureSampling, Loss, MaxFeatures, Model, Monotonic, Run, Settings};

use crate::support::*;

fn listed(model: &Model) -> String {
    reloaded(model).settings().iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(" ")
}

fn setting(model: &Model, name: &str) -> Option<String> {
    model.settings().get(name).map(ToString::to_string)
}

#[test]
fn a_file_keeps_every_setting_with_the_defaults_worked_out() {
    let forest = Settings::default()
        .trees(3)
        .seed(7)
        .max_samples(Amount::Fraction(1.0))
        .feature_sampling(FeatureSampling::Both { per_tree: MaxFeatures::Count(3), replace: true })
        .class_weights(ClassWeights::Given(vec![vec![1.0, 2.0, 0.5]]));
    assert_eq!(
        listed(&fit(&forest, &noisy_classes(60, 0))),
        "trees=3 seed=7 bootstrap=true max_samples=1.0 vote=soft base=cart criterion=gini max_features=sqrt \
         feature_sampling=both features_per_tree=3 bootstrap_features=true random_cuts=false max_bins=256 \
         max_depth=none max_leaves=none min_split=2 min_leaf=1 min_leaf_weight=0.0 min_gain=0.0 \
         min_impurity_decrease=0.0 ccp_alpha=0.0 pruning_confidence=none monotonic=none \
         class_weights=[[1.0, 2.0, 0.5]] positive=none threshold=none tune=false"
    );
    let constraints = vec![Monotonic::Increasing, Monotonic::Free, Monotonic::Decreasing, Monotonic::Free];
    let boosted = Settings::new(Algorithm::AdaBoost).drawn_seed(1).loss(Loss::Square).monotonic(constraints);
    assert_eq!(
        listed(&fit(&boosted, &noisy_values(60, 0))),
        "trees=50 drawn_seed=1 learning_rate=1.0 loss=square base=cart criterion=squared-error max_features=all \
         feature_sampling=node random_cuts=false max_bins=none max_depth=3 max_leaves=none min_split=2 min_leaf=1 \
         min_leaf_weight=0.0 min_gain=0.0 min_impurity_decrease=0.0 ccp_alpha=0.0 pruning_confidence=none \
         monotonic=[1.0, 0.0, -1.0, 0.0]"
    );
}

#[test]
fn a_model_that_is_put_together_keeps_only_what_is_still_true() {
    let data = noisy_values(60, 0);
    let first = fit(&Settings::default().trees(50).auto_trees().max_depth(4).min_leaf(2), &data);
    let second = fit(&Settings::default().trees(4).max_depth(4).seed(1), &data);
    let parts = [first, second];
    for joined in [Model::merge(&parts, Run::new()).unwrap(), parts[0].with_members(&parts, Run::new()).unwrap()] {
        let found = ["trees", "max_depth", "min_leaf", "seed", "auto_trees"].map(|name| setting(&joined, name));
        assert_eq!(found, [Some("54".into()), Some("4".into()), None, None, None]);
    }
    assert_eq!(setting(&parts[1].select_trees([0, 2], Run::new()).unwrap(), "trees").unwrap(), "2");
    let member = &parts[0].members(Run::new()).unwrap()[0];
    assert_eq!(["trees", "min_leaf"].map(|name| setting(member, name)), [None, Some("2".into())]);
}
