//! A random kernel gives the same results and the same panics before and after the passes.

use super::programs::{self, Dice};
use super::{compiled, indexing, outcome};
use crate::text;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// `PROPTEST_CASES` and `PROPTEST_RNG_SEED` ask for more and other cases.
pub fn config() -> ProptestConfig {
    let mut config = ProptestConfig { failure_persistence: None, ..ProptestConfig::default() };
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(1);
    }
    config
}

fn element() -> impl Strategy<Value = u32> {
    prop_oneof![4 => 0..4u32, 1 => any::<u32>(), 1 => Just(u32::MAX)]
}

/// Mostly small, or else near a place where some type wraps.
fn number() -> impl Strategy<Value = u64> {
    let edge = (prop::sample::select(&[7u32, 8, 10, 16, 31, 31, 32, 62, 63, 64][..]), -3..3i64);
    prop_oneof![6 => 0..6u64, 1 => 0..42u64, 2 => edge.prop_map(|(bit, by)| ((1u128 << bit) as u64).wrapping_add_signed(by))]
}

/// Lengths and arguments.
fn launches() -> impl Strategy<Value = Vec<(usize, Vec<u64>)>> {
    vec((prop_oneof![1..12usize, Just(40)], vec(number(), 4)), 12)
}

fn same_on_a_gpu(source: &str, launches: &[(usize, Vec<u64>)]) -> Result<(), TestCaseError> {
    let (before, after) = (text::parse(source).expect(source), compiled(source).specialize(&|_, _| true));
    for (len, numbers) in launches {
        let slice: Vec<u32> = (1..).step_by(3).take(*len).collect();
        let (expected, found) = (outcome(&before, &slice, numbers), outcome(after.module(), &slice, numbers));
        prop_assert_eq!(
            expected,
            found,
            "with {} and {:?} for\n{}\n{:#}",
            len,
            numbers,
            source,
            after.module()
        );
    }
    Ok(())
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn simplifying_keeps_the_meaning(draws in vec(any::<u32>(), 0..900), inputs in vec(vec(element(), 16), 4)) {
        let source = programs::naive(Dice(draws.iter()));
        let (before, valid) = (text::parse(&source).expect(&source), compiled(&source));
        prop_assert_eq!(valid.to_bytes(), compiled(&source).to_bytes());
        let special = valid.specialize(&|_, _| true);
        for input in &inputs {
            let expected = outcome(&before, input, &[]);
            for after in [valid.module(), special.module()] {
                prop_assert_eq!(&expected, &outcome(after, input, &[]), "{}\n{:#}", source, after);
            }
        }
    }

    #[test]
    fn hoisting_and_merging_keep_the_first_fault(draws in vec(any::<u32>(), 0..200), inputs in launches()) {
        same_on_a_gpu(&indexing::nested(Dice(draws.iter())), &inputs)?;
    }

    #[test]
    fn narrowing_keeps_the_meaning(draws in vec(any::<u32>(), 200..400), inputs in launches()) {
        same_on_a_gpu(&indexing::straight(Dice(draws.iter())), &inputs)?;
    }
}
