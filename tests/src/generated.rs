//! Runs the functions of a generated program on the host and on the device, and compares them.

use crate::compare::Panic;
use crate::generator::{DATA, FLOATS, FUNCTIONS, INTS, SLOTS};
use crate::samples::Samples;
use crate::{device, optimized};
use fastrand::Rng;
use kernel_runtime::Result;
use kernel_runtime::prelude::*;

/// Runs of each function: more than a warp.
const RUNS: usize = 48;
/// A run that panics needs a launch to itself, so only this many are tried for each function.
const PANICS: usize = 6;

/// The arguments of one run. The last integer is how much of the data it sees.
#[derive(Clone, Copy, Debug)]
struct Input([u64; INTS + 1], [f64; FLOATS]);

type Host = fn(u32, [u64; INTS + 1], [f64; FLOATS], &[i32], &mut [u64]);
type Launch = fn(
    &Device,
    usize,
    u32,
    &Buffer<[u64; INTS + 1]>,
    &Buffer<[f64; FLOATS]>,
    &Buffer<i32>,
    &mut Buffer<u64>,
) -> Result<()>;

/// Panics at the first run that `host` and `launch` disagree on. Both call a function by its number.
pub fn check(seed: u64, host: Host, launch: Launch) -> Result<()> {
    let dev = device();
    // A GPU runs the kernel after all passes by itself.
    if dev.compute_capability().is_none() {
        check_on(optimized::device(), seed, host, launch)?;
    }
    check_on(dev, seed, host, launch)
}

fn check_on(dev: Device, seed: u64, host: Host, launch: Launch) -> Result<()> {
    let mut rng = Rng::with_seed(seed);
    let data: Vec<_> = (0..DATA).map(|_| int(&mut rng) as i32).collect();
    let data_dev = dev.upload(&data)?;

    let (mut returns, mut faults) = (0, 0);
    for function in 0..FUNCTIONS as u32 {
        let run = |inputs: &[Input]| -> Result<Buffer<u64>> {
            let (ints, floats): (Vec<_>, Vec<_>) = inputs.iter().map(|input| (input.0, input.1)).unzip();
            let mut out = dev.zeros(inputs.len() * SLOTS)?;
            launch(
                &dev,
                inputs.len(),
                function,
                &dev.upload(&ints)?,
                &dev.upload(&floats)?,
                &data_dev,
                &mut out,
            )?;
            Ok(out)
        };

        let (mut inputs, mut wanted, mut panics) = (Vec::new(), Vec::new(), Vec::new());
        for input in std::iter::repeat_with(|| Input::random(&mut rng)).take(RUNS) {
            let mut out = [0; SLOTS];
            match Panic::catch(|| host(function, input.0, input.1, &data, &mut out)) {
                Ok(()) => {
                    inputs.push(input);
                    wanted.push(out);
                }
                Err(panic) => panics.push((input, panic)),
            }
        }

        let results =
            run(&inputs)?.to_vec().unwrap_or_else(|error| panic!("only the device panics: {error}"));
        for ((input, want), got) in inputs.iter().zip(&wanted).zip(results.chunks(SLOTS)) {
            let slots: Vec<_> = (0..SLOTS).filter(|&slot| got[slot] != want[slot]).collect();
            assert!(slots.is_empty(), "`f{function}` differs in slots {slots:?} on {input:?}");
        }
        for (input, panic) in panics.iter().take(PANICS) {
            let _out = run(&[*input])?;
            panic.assert_same_on(&dev, format_args!("`f{function}` on {input:?}"));
        }
        returns += inputs.len();
        faults += panics.len().min(PANICS);
    }
    assert!(returns > 0, "every run panics");
    println!("compared {FUNCTIONS} functions, {returns} results, {faults} panics");
    Ok(())
}

impl Input {
    fn random(rng: &mut Rng) -> Self {
        let mut ints = [(); INTS + 1].map(|()| int(rng));
        ints[INTS] = if rng.u8(..6) == 0 { rng.usize(..DATA) } else { DATA } as u64;
        Self(ints, [(); FLOATS].map(|()| float(rng)))
    }
}

fn int(rng: &mut Rng) -> u64 {
    match rng.u8(..4) {
        0 => rng.i64(-3..9) as u64,
        // Next to the lowest or highest value of some type.
        1 => (1u64 << [7, 8, 15, 16, 31, 32, 63][rng.usize(..7)]) - rng.u64(..2),
        2 => rng.u64(..) >> rng.u8(..64),
        _ => rng.u64(..),
    }
}

fn float(rng: &mut Rng) -> f64 {
    match rng.u8(..4) {
        0 => rng.choice(f64::samples()).unwrap_or_default(),
        1 => f64::from(rng.i8(..)) / 2.0,
        2 => (rng.f64() - 0.5) * 2f64.powi(rng.i32(-150..150)),
        _ => (rng.f64() - 0.5) * 1000.0,
    }
}
