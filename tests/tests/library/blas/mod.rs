//! Each routine at each level against its definition. The numbers are small and whole, so results are exact.

mod cublas;
mod misuse;

use kernel_runtime::Result;
use kernel_runtime::blas::{Matrix, MatrixMut, Vector, VectorMut, thread};
use kernel_runtime::prelude::*;
use kernel_tests::{device, devices, fault};

#[device]
#[derive(Clone, Copy, Debug)]
#[repr(C)]
struct Case {
    routine: usize,
    /// The operands are corners of matrices of this many rows and columns.
    size: usize,
    strides: [usize; 2],
    /// m, n and k.
    shape: [usize; 3],
    /// α and β.
    factors: [f32; 2],
    lower: bool,
    unit: bool,
}

const ROUTINES: [&str; 12] =
    ["axpy", "scal", "dot", "nrm2", "asum", "iamax", "gemv", "ger", "trsv", "gemm", "syrk", "trsm"];

/// Each team of threads gets a copy of `c` to itself, and each thread stores the result that it was given.
macro_rules! level {
    ($level:ident, $run:ident, $kernel:ident, [$($ty:ty),*], $team:expr) => {
        #[device]
        fn $run<T: Float>(case: Case, a: &[T], b: &[T], c: &mut [T]) -> T {
            let ([m, n, k], size) = (case.shape, case.size);
            let (alpha, beta) = (T::from_f32(case.factors[0]), T::from_f32(case.factors[1]));
            let triangle = if case.lower { blas::Triangle::Lower } else { blas::Triangle::Upper };
            let diagonal = if case.unit { blas::Diagonal::Unit } else { blas::Diagonal::Stored };
            let a = blas::Matrix::strided(a, size, size, case.strides);
            let b = blas::Matrix::strided(b, size, size, case.strides).t();
            let mut c = blas::MatrixMut::strided(c, size, size, case.strides);
            let (x, y, square) = (a.column(0).part(0..m), b.column(0), a.part(0..m, 0..m));
            let mut c = c.part(0..m, 0..size);
            match case.routine {
                0 => blas::$level::axpy(alpha, x, &mut c.column(0)),
                1 => blas::$level::scal(alpha, &mut c.column(0)),
                2 => return blas::$level::dot(x, y.part(0..m)),
                3 => return blas::$level::nrm2(x),
                4 => return blas::$level::asum(x),
                5 => return blas::$level::iamax(x).map_or(-T::ONE, |i| T::from_f32(i as f32)),
                6 => blas::$level::gemv(alpha, a.part(0..m, 0..k), y.part(0..k), beta, &mut c.column(0)),
                7 => blas::$level::ger(alpha, x, y.part(0..n), &mut c.part(0..m, 0..n)),
                8 => blas::$level::trsv(triangle, diagonal, square, &mut c.column(0)),
                9 => blas::$level::gemm(alpha, a.part(0..m, 0..k), b.part(0..k, 0..n), beta, &mut c.part(0..m, 0..n)),
                10 => blas::$level::syrk(triangle, alpha, a.part(0..m, 0..k), beta, &mut c.part(0..m, 0..m)),
                _ => blas::$level::trsm(triangle, diagonal, alpha, square, &mut c.part(0..m, 0..n)),
            }
            // Whoever wrote it, every thread may read it now.
            if m == 0 { T::ZERO } else { c[[m - 1, 0]] }
        }

        #[kernel(T = [$($ty),*])]
        fn $kernel<T: Float>(case: Case, a: &[T], b: &[T], c: &mut [T], results: &mut [T]) {
            let rank = (block_idx().x * block_dim().y + thread_idx().y) * block_dim().x + thread_idx().x;
            let team: usize = $team(rank);
            results[rank] = $run(case, a, b, &mut c[team * a.len()..][..a.len()]);
        }
    };
}

level!(thread, run_alone, by_thread, [f64], (|rank: usize| rank));
level!(warp, run_in_warp, by_warp, [f32], (|rank: usize| rank / 32));
level!(block, run_in_block, by_block, [f32, f16], (|_: usize| block_idx().x));

/// The operands, what `c` must become, and the result.
fn problem(case: Case) -> ([Vec<f64>; 3], Vec<f64>, f64) {
    let ([m, n, k], [alpha, beta], name) = (case.shape, case.factors.map(f64::from), ROUTINES[case.routine]);
    let at = |i: usize, j: usize| i * case.strides[0] + j * case.strides[1];
    let mut rng = fastrand::Rng::with_seed(m as u64);
    let mut numbers = || (0..at(case.size, case.size)).map(|_| f64::from(rng.i8(-3..=3))).collect::<Vec<_>>();
    let (mut a, b, mut c) = (numbers(), numbers(), numbers());
    let mut want = c.clone();
    let inside = |i: usize, j: usize| if case.lower { i >= j } else { i <= j };
    let columns = match name {
        "axpy" | "scal" | "gemv" | "trsv" => 1,
        "ger" | "gemm" | "trsm" => n,
        "syrk" => m,
        _ => 0,
    };
    let cells = |columns: usize| (0..m).flat_map(move |i| (0..columns).map(move |j| (i, j)));
    // NaN shows up an element that must not be read.
    for (i, j) in cells(m).filter(|_| name.starts_with("trs")) {
        let unread = !inside(i, j) || (i == j && case.unit);
        a[at(i, j)] = if unread {
            f64::NAN
        } else if i == j {
            -2.0
        } else {
            a[at(i, j)]
        };
    }
    for (i, j) in cells(columns).filter(|&(i, j)| name != "syrk" || inside(i, j)) {
        let (old, other) = (c[at(i, j)], if name == "syrk" { &a } else { &b });
        match name {
            "axpy" => want[at(i, j)] += alpha * a[at(i, 0)],
            "scal" => want[at(i, j)] *= alpha,
            "ger" => want[at(i, j)] += alpha * a[at(i, 0)] * b[at(0, j)],
            "trsv" | "trsm" => {
                let entry = |p: usize| if p == i && case.unit { 1.0 } else { a[at(i, p)] };
                c[at(i, j)] = (0..m).filter(|&p| inside(i, p)).map(|p| entry(p) * b[at(p, j)]).sum();
                want[at(i, j)] = b[at(i, j)] * if name == "trsm" { alpha } else { 1.0 };
            }
            _ => {
                want[at(i, j)] =
                    alpha * (0..k).map(|p| a[at(i, p)] * other[at(j, p)]).sum::<f64>() + beta * old;
                c[at(i, j)] = if beta == 0.0 { f64::NAN } else { old };
            }
        }
    }
    let sizes = || (0..m).map(|i| a[at(i, 0)].abs());
    let result = match name {
        "dot" => (0..m).map(|i| a[at(i, 0)] * b[at(0, i)]).sum(),
        "nrm2" => sizes().map(|x| x * x).sum::<f64>().sqrt(),
        "asum" => sizes().sum(),
        "iamax" => sizes().position(|x| sizes().all(|other| other <= x)).map_or(-1.0, |i| i as f64),
        _ => m.checked_sub(1).map_or(0.0, |last| want[at(last, 0)]),
    };
    ([a, b, c], want, result)
}

fn cases() -> impl Iterator<Item = Case> {
    let shapes = [[0, 3, 2], [1, 1, 1], [3, 0, 2], [4, 3, 0], [5, 7, 3], [6, 2, 5], [35, 3, 9], [2, 41, 4]];
    shapes.into_iter().enumerate().flat_map(|(i, shape)| {
        let size = shape.into_iter().fold(1, usize::max);
        let strides = [[size, 1], [1, size + 3], [2 * size + 1, 2]][i % 3];
        let factors = [
            [2.0, -1.0],
            [-1.0, 0.0],
            [2.0, 3.0],
            [1.0, 2.0],
            [-2.0, 0.0],
            [0.0, 2.0],
            [2.0, -1.0],
            [1.0, 1.0],
        ][i];
        let forms = [(false, false), (false, true), (true, false), (true, true)];
        (0..ROUTINES.len()).flat_map(move |routine| {
            let count = if ["trsv", "trsm", "syrk"].contains(&ROUTINES[routine]) { 4 } else { 1 };
            forms.into_iter().take(count).map(move |(lower, unit)| Case {
                routine,
                size,
                strides,
                shape,
                factors,
                lower,
                unit,
            })
        })
    })
}

/// `run` gives each team's `c`, one after another, and each thread's result.
fn check<T: Float>(run: impl Fn(Case, [Vec<T>; 3]) -> Result<[Vec<T>; 2]>) -> Result<()> {
    for case in cases() {
        let (operands, want, result) = problem(case);
        let round = |numbers: Vec<f64>| numbers.into_iter().map(T::from_f64).collect::<Vec<_>>();
        let ([c, results], want) = (run(case, operands.map(round))?, round(want));
        assert!(c.chunks(want.len()).all(|c| c == want), "{case:?} gives {c:?}, not {want:?}");
        assert!(
            results.iter().all(|&got| got == T::from_f64(result)),
            "{case:?} gives {results:?}, not {result}"
        );
    }
    Ok(())
}

type Launch<T> =
    fn(&Device, Grid, Case, &Buffer<T>, &Buffer<T>, &mut Buffer<T>, &mut Buffer<T>) -> Result<()>;

/// On the device under test, and with the race checker.
fn check_kernel<T: Float>(launch: Launch<T>, blocks: usize, block: [usize; 2], teams: usize) -> Result<()> {
    devices().iter().try_for_each(|dev| {
        check(|case, [a, b, c]| {
            let (mut c, mut results) =
                (dev.upload(&c.repeat(teams))?, dev.zeros(blocks * block[0] * block[1])?);
            launch(
                dev,
                Grid::new(blocks, block),
                case,
                &dev.upload(&a)?,
                &dev.upload(&b)?,
                &mut c,
                &mut results,
            )?;
            Ok([c.to_vec()?, results.to_vec()?])
        })
    })
}

#[test]
fn on_the_host() -> Result<()> {
    fn run<T: Float>(case: Case, [a, b, mut c]: [Vec<T>; 3]) -> Result<[Vec<T>; 2]> {
        let result = run_alone(case, &a, &b, &mut c);
        Ok([c, vec![result]])
    }
    check(run::<f32>).and(check(run::<f64>)).and(check(run::<f16>))
}

#[test]
fn by_each_thread() -> Result<()> {
    check_kernel(by_thread::<f64>::launch, 1, [2, 1], 2)
}

#[test]
fn by_a_whole_warp_and_a_partial_one() -> Result<()> {
    check_kernel(by_warp::<f32>::launch, 1, [37, 1], 2)
}

#[test]
fn by_blocks_of_odd_shapes() -> Result<()> {
    check_kernel(by_block::<f32>::launch, 2, [13, 3], 2).and(check_kernel(
        by_block::<f16>::launch,
        1,
        [3, 1],
        1,
    ))
}

#[test]
fn extreme_values_keep_their_meaning() {
    for scale in
        [f32::from_bits(1), 1.0, f32::MAX / 8.0].map(|x| f32::from_bits((x.to_bits() & 0x7f80_0000).max(1)))
    {
        assert_eq!(thread::nrm2(Vector::new(&[3.0 * scale, -4.0 * scale])), 5.0 * scale);
    }
    for scale in [f64::from_bits(1), f64::from_bits(2040 << 52)] {
        assert_eq!(thread::nrm2(Vector::new(&[3.0 * scale, -4.0 * scale])), 5.0 * scale);
    }
    assert_eq!(thread::nrm2(Vector::new(&[1.0, f32::NEG_INFINITY])), f32::INFINITY);
    assert_eq!(thread::iamax(Vector::new(&[f32::INFINITY, f32::NAN, f32::NAN])), Some(1));
    // A sum in `bf16` would stop at 256.
    assert_eq!(thread::asum(Vector::new(&[bf16::ONE; 1024])).to_f32(), 1024.0);
}

#[test]
fn views_refuse_what_does_not_fit() {
    let refused = |make: fn(&mut [f32])| std::panic::catch_unwind(|| make(&mut [0.0; 6])).is_err();
    assert!(!refused(|data| _ = Matrix::strided(data, 9, 2, [0, 5])));
    assert!(!refused(|data| _ = MatrixMut::column_major(data, 2, 3).part(2..2, 3..3)));
    assert!(refused(|data| _ = Matrix::row_major(data, 2, 4)));
    assert!(refused(|data| _ = Vector::strided(data, 3, 1 << 63)));
    assert!(refused(|data| _ = VectorMut::strided(data, 2, 0)));
    assert!(refused(|data| _ = MatrixMut::strided(data, 2, 3, [2, 1])));
    assert!(refused(|data| _ = Matrix::row_major(data, 2, 3)[[0, 3]]));
    assert!(refused(|data| _ = Matrix::row_major(data, 2, 3).part(0..1, 2..4)));
}

#[kernel]
fn through_shared(partner: usize, synchronize: bool, out: &mut [f32]) {
    let tile = shared::<[f32; 64]>();
    tile[thread_idx().x] = thread_idx().x as f32;
    if synchronize {
        warp::sync();
    }
    out[thread_idx().x] = tile[thread_idx().x ^ partner];
    let x = blas::Vector::new(&tile[..]);
    blas::block::axpy(1.0, x, &mut blas::VectorMut::new(out));
}

#[test]
fn a_warps_barrier_orders_only_its_own_lanes_and_a_wrong_shape_is_a_fault() -> Result<()> {
    let (dev, grid) = (Device::checked(), Grid::new(1, 64));
    let mut out = dev.zeros(64)?;
    through_shared::launch(&dev, grid, 31, true, &mut out)?;
    assert_eq!(out.to_vec()?, [[31.0; 32], [95.0; 32]].as_flattened());
    for (partner, synchronize) in [(31, false), (32, true)] {
        through_shared::launch(&dev, grid, partner, synchronize, &mut out)?;
        assert!(fault(&dev).contains("data race"));
    }
    let dev = device();
    through_shared::launch(&dev, grid, 31, true, &mut dev.zeros(65)?)?;
    assert!(fault(&dev).contains("`axpy` needs equal lengths, but has 64 and 65"));
    Ok(())
}
