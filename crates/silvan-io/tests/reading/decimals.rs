use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use silvan_io::Mark;
use silvan_io::value::{is_code, plain_number};

proptest! {
    #![proptest_config(ProptestConfig { cases: 5000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    /// The characters beside the digits are their neighbours in ASCII, and those that other numbers have.
    #[test]
    fn a_plain_number_has_the_bits_that_the_standard_library_gives(
        cell in "-?[0-9]{0,10}[.]?[0-9]{0,10}|[-0-9]{0,6}[.+e/:é°-][0-9]{0,6}[.]?[0-9]{0,3}",
    ) {
        let expected = cell.parse::<f64>().ok().filter(|value| value.is_finite() && !is_code(&cell)).map(f64::to_bits);
        prop_assert_eq!(plain_number(&cell, Some(Mark::Point)).map(f64::to_bits), expected);
        prop_assert_eq!(plain_number(&cell.replace('.', ","), Some(Mark::Comma)).map(f64::to_bits), expected);
        prop_assert!(!cell.contains('.') || plain_number(&cell, Some(Mark::Comma)).is_none());
    }
}
