//! The metrics, against values worked out by hand.

use silvan::{Evaluation, Run};

use crate::support::*;

#[test]
fn class_scores() {
    // The second class has a share of 1/4 at zero, and of 3/4 at one.
    let model = fit(&tree(), &classes(column(&[0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0]), &[0, 0, 0, 1, 0, 1, 1, 1]));
    let evaluate = |x: &[f64], y: &[i64]| match model.evaluate(&classes(column(x), y), Run::new()).unwrap().remove(0) {
        Evaluation::Classes(scores) => scores,
        _ => unreachable!(),
    };
    let scores = evaluate(&[0.0, 0.0, 1.0, 1.0], &[0, 0, 0, 1]);
    let found =
        [scores.accuracy, scores.balanced_accuracy, scores.auc.unwrap(), scores.log_loss, scores.majority_accuracy];
    assert_close(&found, &[0.75, 5.0 / 6.0, 5.0 / 6.0, -(3.0 * 0.75f64.ln() + 0.25f64.ln()) / 4.0, 0.75], 1e-12);
    assert_eq!([(0, 0), (0, 1), (1, 0), (1, 1)].map(|(a, b)| scores.confusion.count(a, b)), [2, 1, 0, 1]);

    let scores = evaluate(&[1.0, 1.0], &[1, 7]);
    assert_eq!((scores.accuracy, scores.confusion.labels()[2].as_str(), scores.confusion.count(2, 1)), (0.5, "7", 1));
    assert_eq!(evaluate(&[1.0], &[1]).auc, None);
}

#[test]
fn value_scores_with_weights() {
    let model = fit(&tree(), &values(column(&range(2)), &[0.0, 4.0]));
    let data = values(column(&range(2)), &[1.0, 7.0]).weighted(vec![2.0, 1.0]).unwrap();
    let Evaluation::Values(scores) = &model.evaluate(&data, Run::new()).unwrap()[0] else { panic!() };
    let expected = [1.0 - 11.0 / 24.0, (11.0f64 / 3.0).sqrt(), 5.0 / 3.0, 8f64.sqrt()];
    assert_close(&[scores.r2, scores.rmse, scores.mae, scores.mean_rmse], &expected, 1e-12);
}

#[test]
fn guessing_answers_with_the_weighted_mean_of_the_training_rows() {
    let training = values(column(&range(2)), &[0.0, 4.0]).weighted(vec![3.0, 1.0]).unwrap();
    let model = reloaded(&fit(&tree(), &training));
    let data = values(column(&range(2)), &[1.0, 7.0]).weighted(vec![2.0, 1.0]).unwrap();
    let scores = model.evaluate(&data, Run::new()).unwrap()[0].beside_guessing();
    let found: Vec<f64> = scores.iter().map(|score| score.guessing).collect();
    assert_close(&found, &[1.0 - 12.0 / 8.0, 12f64.sqrt(), 2.0], 1e-12);
}
