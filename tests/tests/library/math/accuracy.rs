//! Each function's largest error, on a sample and, for a GPU, on many more arguments.

use super::functions::{FUNCTIONS, Function, among_roots, apply, evaluate, evaluate_fused};
use super::inputs::{Width, arguments};
use kernel_runtime::prelude::*;
use kernel_runtime::{Instance, Result};
use kernel_tests::device;
use rayon::prelude::*;

/// How many floats lie from `got` to the rounded `exact`. A wrong NaN or sign of zero is infinitely far.
fn distance<T: Width>(got: T, exact: f64) -> u64 {
    let want = T::from_f64(exact);
    if got.is_nan() || want.is_nan() {
        if got.is_nan() == want.is_nan() { 0 } else { u64::MAX }
    } else if got.is_sign_negative() != want.is_sign_negative() {
        u64::MAX
    } else {
        got.rank().abs_diff(want.rank())
    }
}

fn error<T: Width>(function: &Function, x: T, y: T, got: T) -> u64 {
    let exact = (function.reference)(x.to_f64(), y.to_f64());
    let steps = distance(got, exact);
    let is_special = |value: f64| [0.0, 1.0, f64::INFINITY].contains(&value.abs());
    if function.name == "lgamma" && among_roots(x.to_f64()) && exact.abs() < 16.0 {
        // Here the error is counted in steps of a float from 16 to 32.
        ((got.to_f64() - exact).abs() / (16.0 * T::EPSILON.to_f64())).min(1e9).ceil() as u64
    } else if steps > 0 && is_special(x.to_f64()) && is_special(exact) && !function.is_binary() {
        u64::MAX
    } else {
        steps
    }
}

/// The largest error, and a line for `failures` if that is above the bound.
fn worst<T: Width>(function: &Function, x: &[T], y: &[T], got: &[T], failures: &mut String) -> u64 {
    let errors = (0..x.len()).into_par_iter().map(|i| (error(function, x[i], y[i], got[i]), i));
    let (steps, i) = errors.max().expect("there are arguments");
    if steps > function.bounds[usize::from(T::DOUBLE)] {
        let (name, ty, exact) =
            (function.name, std::any::type_name::<T>(), (function.reference)(x[i].to_f64(), y[i].to_f64()));
        *failures += &format!(
            "\n{ty} {name}({:e}, {:e}) is {:?}, not {exact:?}",
            x[i].to_f64(),
            y[i].to_f64(),
            got[i]
        );
    }
    steps
}

/// The largest errors without and with the option `fma`.
fn on_device<T: Width>(
    dev: &Device,
    function: &Function,
    count: usize,
    failures: &mut String,
) -> Result<[u64; 2]>
where
    evaluate<T>: Instance,
    evaluate_fused<T>: Instance,
{
    let (x, y) = arguments::<T>(function, count);
    let (xs, ys, mut out) = (dev.upload(&x)?, dev.upload(&y)?, dev.zeros(x.len())?);
    evaluate::<T>::launch(dev, x.len(), function.id, &xs, &ys, &mut out)?;
    let plain = worst(function, &x, &y, &out.to_vec()?, failures);
    evaluate_fused::<T>::launch(dev, x.len(), function.id, &xs, &ys, &mut out)?;
    Ok([plain, worst(function, &x, &y, &out.to_vec()?, failures)])
}

fn table(count: usize) -> Result<()> {
    let (dev, mut failures) = (device(), String::new());
    println!("{dev}: ULP on hard cases and {count} more, [plain, fma] (bound)");
    for function in FUNCTIONS {
        let single = on_device::<f32>(&dev, function, count, &mut failures)?;
        let double = on_device::<f64>(&dev, function, count, &mut failures)?;
        let [a, b] = function.bounds;
        println!("{:10} f32 {single:?} ({a})  f64 {double:?} ({b})", function.name);
    }
    assert!(failures.is_empty(), "{failures}");
    Ok(())
}

#[test]
fn a_sample_is_within_the_bounds() -> Result<()> {
    table(2000)
}

#[test]
#[ignore = "needs a GPU and many cores"]
fn dense_cases_are_within_the_bounds() -> Result<()> {
    table(500_000)
}

#[test]
fn the_host_keeps_the_bounds_too() {
    fn check<T: Width>(function: &Function, failures: &mut String) {
        let (x, y) = arguments::<T>(function, 1000);
        let got: Vec<_> = x.iter().zip(&y).map(|(&x, &y)| apply(function.id, x, y)).collect();
        worst(function, &x, &y, &got, failures);
    }
    let mut failures = String::new();
    for function in FUNCTIONS.iter().filter(|function| function.is_portable()) {
        check::<f32>(function, &mut failures);
        check::<f64>(function, &mut failures);
    }
    assert!(failures.is_empty(), "{failures}");
}

/// The table's kernels are generic, so their exponents are never literals.
macro_rules! literal_powers {
    ($($name:ident $float:ident: $($y:literal)*;)*) => {$(
        #[test]
        fn $name() -> Result<()> {
            const EXPONENTS: &[$float] = &[$($y),*];

            #[kernel]
            fn powers(x: &[$float], out: &mut [[$float; EXPONENTS.len()]]) {
                for i in grid_stride(x.len()) {
                    out[i] = [$(x[i].powf($y)),*];
                }
            }

            let (dev, mut failures) = (device(), String::new());
            let function = FUNCTIONS.iter().find(|function| function.name == "powf").expect("it is listed");
            let (mut x, _) = arguments::<$float>(function, 20_000);
            x.extend([0.0, -0.0, 1.0, -1.0, $float::INFINITY, $float::NEG_INFINITY, $float::NAN]);
            let mut out = dev.zeros(x.len())?;
            powers::launch(&dev, x.len(), &dev.upload(&x)?, &mut out)?;
            let out = out.to_vec()?;
            for (at, &y) in EXPONENTS.iter().enumerate() {
                let got: Vec<$float> = out.iter().map(|row| row[at]).collect();
                worst(function, &x, &vec![y; x.len()], &got, &mut failures);
                let mut special = x.iter().zip(&got).rev().take(7);
                assert!(special.all(|(&x, &got)| distance(got, x.powf(y).into()) == 0), "{y}");
            }
            assert!(failures.is_empty(), "{failures}");
            Ok(())
        }
    )*};
}

literal_powers! {
    literal_exponents_keep_the_bound_of_f32 f32: -2.0 -1.0 -0.5 -0.0 0.0 0.5 1.0 1.5 2.0 3.0;
    literal_exponents_keep_the_bound_of_f64 f64: -2.0 -1.0 -0.5 -0.0 0.0 0.5 1.0 1.5 2.0 3.0;
}

#[test]
fn the_measure_sees_each_kind_of_error() {
    assert_eq!(distance(1.0_f32.next_down().next_down(), 1.0), 2);
    assert_eq!(distance(f32::MAX, 1e39), 1);
    for (got, exact) in [(f64::NAN, 1.0), (1.0, f64::NAN), (0.0, -0.0)] {
        assert_eq!(distance(got, exact), u64::MAX);
    }
}
