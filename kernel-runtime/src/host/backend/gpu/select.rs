//! Orders a kernel's variants for a GPU and a driver. The JIT then decides.

use kernel_ir::target::{DriverVersion, Kind, PtxVersion, Target};
use std::cmp::Reverse;

/// What the tables expect of a variant, from the most promising down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    Good,
    /// The GPU can run it, but the driver seems too old for its PTX version.
    NewerPtx,
    /// It is for a family that the GPU does not seem to be in.
    OtherFamily,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Candidate {
    /// An index into the variants.
    pub variant: usize,
    pub fit: Fit,
}

/// The variants worth giving to the JIT for compute capability `sm`, best first.
///
/// A variant is left out only if its target rules the GPU out by definition. One that only a table speaks
/// against goes last.
pub(super) fn candidates(
    variants: &[(Target, PtxVersion)],
    sm: u32,
    driver: &DriverVersion,
) -> Vec<Candidate> {
    let fit = |(target, version): (Target, PtxVersion)| {
        if !target.runs_on(sm) {
            return (target.kind == Kind::Family && target.sm < sm).then_some(Fit::OtherFamily);
        }
        let taken = version.lowest_driver().map_or(driver.is_newer_than_tables(), |lowest| lowest <= *driver);
        Some(if taken { Fit::Good } else { Fit::NewerPtx })
    };
    let mut candidates: Vec<_> = (0..variants.len())
        .filter_map(|variant| Some(Candidate { variant, fit: fit(variants[variant])? }))
        .collect();
    candidates.sort_by_key(|candidate| (candidate.fit, Reverse(variants[candidate.variant])));
    candidates
}

/// The one candidate that `KERNEL_TARGET` leaves: the variant for `forced`, or else the best that `forced`
/// covers, or else the lowest. So one setting serves a whole program, whatever each kernel's variants are.
pub(super) fn force(
    variants: &[(Target, PtxVersion)],
    candidates: &[Candidate],
    forced: Target,
) -> Option<Candidate> {
    let target = |candidate: &Candidate| variants[candidate.variant].0;
    let runnable = || candidates.iter().copied().filter(|candidate| candidate.fit != Fit::OtherFamily);
    runnable()
        .find(|candidate| target(candidate) == forced)
        .or_else(|| runnable().find(|c| target(c) < forced && target(c).runs_on(forced.sm)))
        .or_else(|| runnable().min_by_key(target))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::sample::{select, subsequence};

    /// Distinct targets, each with a PTX version that has it, in any order.
    fn variants() -> impl Strategy<Value = Vec<(Target, PtxVersion)>> {
        let versions = proptest::collection::vec(select(PtxVersion::known().collect::<Vec<_>>()), 6);
        (subsequence(Target::known().collect::<Vec<_>>(), 1..=6), versions)
            .prop_map(|(targets, versions)| {
                let pair = |(target, version): (Target, PtxVersion)| {
                    (target, version.max(target.lowest_ptx().unwrap()))
                };
                targets.into_iter().zip(versions).map(pair).collect::<Vec<_>>()
            })
            .prop_shuffle()
    }

    fn driver() -> impl Strategy<Value = DriverVersion> {
        (7..17u32, 0..10u32).prop_map(|(major, minor)| DriverVersion::new(major, minor))
    }

    fn best(variants: &[(Target, PtxVersion)], sm: u32, driver: &DriverVersion) -> Option<Target> {
        let first = *candidates(variants, sm, driver).first()?;
        (first.fit == Fit::Good).then_some(variants[first.variant].0)
    }

    proptest! {
        #[test]
        fn the_first_is_the_highest_that_gpu_and_driver_take(variants in variants(), sm in 20..150u32, driver in driver()) {
            let usable = variants.iter().filter(|(target, ptx)| target.runs_on(sm) && Some(*ptx) <= driver.newest_ptx());
            prop_assert_eq!(best(&variants, sm, &driver), usable.map(|variant| variant.0).max());
        }

        #[test]
        fn no_table_keeps_a_variant_from_the_jit(variants in variants(), sm in 20..150u32, driver in driver()) {
            let found = candidates(&variants, sm, &driver);
            for (index, (target, _)) in variants.iter().enumerate() {
                let times = found.iter().filter(|candidate| candidate.variant == index).count();
                match target.kind {
                    Kind::Family if target.sm <= sm => prop_assert_eq!(times, 1),
                    _ => prop_assert_eq!(times, usize::from(target.runs_on(sm))),
                }
            }
        }

        #[test]
        fn a_newer_driver_is_never_worse(variants in variants(), sm in 20..150u32, a in driver(), b in driver()) {
            let (older, newer) = if a < b { (a, b) } else { (b, a) };
            prop_assert!(best(&variants, sm, &older) <= best(&variants, sm, &newer));
        }

        #[test]
        fn the_order_of_the_variants_does_not_matter(variants in variants(), sm in 20..150u32, driver in driver()) {
            let order = |variants: &[(Target, PtxVersion)]| -> Vec<_> {
                candidates(variants, sm, &driver).iter().map(|candidate| variants[candidate.variant]).collect()
            };
            let mut sorted = variants.clone();
            sorted.sort();
            prop_assert_eq!(order(&variants), order(&sorted));
        }

        #[test]
        fn each_variant_that_the_gpu_runs_can_be_forced(variants in variants(), sm in 20..150u32, driver in driver()) {
            let found = candidates(&variants, sm, &driver);
            for (index, &(target, _)) in variants.iter().enumerate().filter(|(_, v)| v.0.runs_on(sm)) {
                prop_assert_eq!(force(&variants, &found, target).map(|c| c.variant), Some(index));
            }
        }
    }
}
