//! A random kernel gives the same results and the same panics before and after the passes.

use super::launch::Launch;
use super::{compiled, indexing, outcome, programs};
use crate::passes::Assumptions;
use crate::text;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{RngSeed, TestRunner};
use std::panic::catch_unwind;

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

fn launches() -> impl Strategy<Value = Vec<Launch>> {
    let blocks = prop_oneof![8 => 1..5u32, 1 => (26..31u32).prop_map(|bit| 1 << bit)];
    let numbers = prop_oneof![vec(0..7u64, 4), vec(number(), 4)];
    let parts = (prop_oneof![1..12usize, Just(40)], numbers, blocks, 1..5u32);
    vec(parts.prop_map(|(len, numbers, blocks, threads)| Launch { len, numbers, blocks, threads }), 8)
}

/// The longest slice that is tried for a guard.
const MAX_LEN: usize = 80;

/// Compares a kernel with both of its versions for a GPU, and counts the launches that ran the fast one. Those have
/// the shortest slice that the guard accepts, less `shortfall`: a guard that is one off shows only there.
fn same_on_a_gpu(source: &str, launches: &[Launch], shortfall: usize) -> Result<usize, TestCaseError> {
    let (before, special) = (text::parse(source).expect(source), compiled(source).specialize(&|_, _| true));
    let mut fast_launches = 0;
    for launch in launches {
        let tight = (1..=MAX_LEN).map(|len| Launch { len, ..launch.clone() }).find_map(|launch| {
            let fast = launch.fast(&special)?;
            let launch = Launch { len: (launch.len - shortfall).max(1), ..launch };
            Some((launch, fast.valid.module(), &fast.assumptions))
        });
        fast_launches += usize::from(tight.is_some());
        for (launch, after, assumptions) in
            [(launch.clone(), special.module(), &Assumptions::default())].into_iter().chain(tight)
        {
            let count = u64::from(launch.blocks) * u64::from(launch.threads);
            let mut ranks = vec![count - 1, 0, count / 2, (launch.numbers[0] % count).saturating_sub(1)];
            ranks.truncate(if source.contains("thread_idx") { count.min(4) as usize } else { 1 });
            for rank in ranks {
                let (expected, found) = (
                    launch.run(&before, &Assumptions::default(), rank),
                    launch.run(after, assumptions, rank),
                );
                prop_assert_eq!(
                    expected,
                    found,
                    "thread {} of {:?} for\n{}\n{:#}",
                    rank,
                    launch,
                    source,
                    after
                );
            }
        }
    }
    Ok(fast_launches)
}

/// The comparison has teeth: many launches reach a fast version, and a guard that asks for one element too few is
/// found out.
#[test]
fn a_lax_guard_is_caught() {
    let (mut runner, cases) = (TestRunner::deterministic(), (vec(any::<u32>(), 200), launches()));
    let (mut fast_launches, mut caught) = (0, 0);
    for _ in 0..40 {
        let (draws, launches) = cases.new_tree(&mut runner).unwrap().current();
        let source = indexing::gridded(&draws);
        fast_launches += same_on_a_gpu(&source, &launches, 0).unwrap();
        caught += usize::from(!matches!(catch_unwind(|| same_on_a_gpu(&source, &launches, 1)), Ok(Ok(_))));
    }
    assert!(fast_launches >= 40 && caught >= 3, "{fast_launches} fast launches, {caught} caught");
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn simplifying_keeps_the_meaning(draws in vec(any::<u32>(), 0..900), inputs in vec(vec(element(), 16), 4)) {
        let source = programs::naive(&draws);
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
        same_on_a_gpu(&indexing::nested(&draws), &inputs, 0)?;
    }

    #[test]
    fn narrowing_keeps_the_meaning(draws in vec(any::<u32>(), 200..400), inputs in launches()) {
        same_on_a_gpu(&indexing::straight(&draws), &inputs, 0)?;
    }

    #[test]
    fn the_hosts_guard_drops_and_invents_no_fault(draws in vec(any::<u32>(), 0..300), inputs in launches()) {
        same_on_a_gpu(&indexing::gridded(&draws), &inputs, 0)?;
    }
}
