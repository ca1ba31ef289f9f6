//! The value that a given share of some weighted values lies below, which minimises the quantile loss.

/// Of pairs of a value and its weight, which it reorders. Between two neighbours it interpolates as NumPy does, if
/// `is_weighted` is false, and otherwise takes the first value that reaches the share. Without values it is zero.
pub(super) fn quantile(values: &mut [(f64, f32)], share: f64, is_weighted: bool) -> f64 {
    match values.len() {
        0 => 0.0,
        _ if is_weighted => weighted(values, share),
        count => {
            let place = share * (count - 1) as f64;
            let (_, &mut (below, _), rest) = values.select_nth_unstable_by(place as usize, |a, b| a.0.total_cmp(&b.0));
            let above = rest.iter().map(|value| value.0).reduce(f64::min).unwrap_or(below);
            below + (above - below) * place.fract()
        }
    }
}

fn weighted(mut values: &mut [(f64, f32)], share: f64) -> f64 {
    let weight_of = |values: &[(f64, f32)]| values.iter().map(|value| f64::from(value.1)).sum::<f64>();
    let mut wanted = share * weight_of(values);
    // Each step keeps the half that holds the quantile.
    while values.len() > 1 {
        let middle = values.len() / 2;
        values.select_nth_unstable_by(middle, |a, b| a.0.total_cmp(&b.0));
        let (lower, upper) = values.split_at_mut(middle);
        let weight = weight_of(lower);
        (values, wanted) = if wanted <= weight { (lower, wanted) } else { (upper, wanted - weight) };
    }
    values[0].0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_weights_interpolate_and_others_pick_a_value() {
        let mut values = [(40.0, 1.0), (10.0, 5.0), (30.0, 1.0), (20.0, 3.0)];
        assert_eq!([0.25, 0.5, 1.0].map(|share| quantile(&mut values, share, false)), [17.5, 25.0, 40.0]);
        assert_eq!([0.45, 0.55, 0.85, 0.95].map(|share| quantile(&mut values, share, true)), [10.0, 20.0, 30.0, 40.0]);
    }
}
