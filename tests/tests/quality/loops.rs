//! Small loops have the loads of several turns in flight, also where they gather, and keep their results and faults.

use crate::ptx::Flow;
use kernel_runtime::Result;
use kernel_runtime::prelude::*;
use kernel_tests::{device, fault, optimized};

#[kernel]
fn sparse(starts: &[u32], columns: &[u32], x: &[u32], y: &mut [u32]) {
    let row = global_idx().x;
    if row < y.len() {
        let columns = &columns[starts[row] as usize..starts[row + 1] as usize];
        y[row] = columns.iter().fold(1, |sum, &column| 3 * sum + x[column as usize]);
    }
}

#[kernel]
fn every_third(x: &[u32], y: &mut [u32]) {
    let first = global_idx().x;
    if first < y.len() {
        y[first] = (first..x.len()).step_by(3).fold(1, |sum, at| 3 * sum + x[at]);
    }
}

fn hash(numbers: impl Iterator<Item = u32>) -> u32 {
    numbers.fold(1, |sum, number| 3 * sum + number)
}

/// Row `i` has `i` entries, so that every number of turns is left over.
const ROWS: u32 = 24;

fn multiply(dev: &Device, columns: &[u32], x: &[u32]) -> Result<Buffer<u32>> {
    let starts: Vec<u32> = (0..=ROWS).map(|row| (0..row).sum()).collect();
    let mut y = dev.zeros(ROWS as usize)?;
    sparse::launch(dev, y.len(), &dev.upload(&starts)?, &dev.upload(columns)?, &dev.upload(x)?, &mut y)?;
    Ok(y)
}

fn columns() -> Vec<u32> {
    (0..(0..ROWS).sum()).map(|at| at * 5 % 7).collect()
}

#[test]
fn a_gather_is_right_for_any_length() -> Result<()> {
    let (columns, x) = (columns(), [2, 3, 5, 7, 11, 13, 17]);
    let mut entries = columns.iter().map(|&column| x[column as usize]);
    let expected: Vec<u32> = (0..ROWS as usize).map(|row| hash(entries.by_ref().take(row))).collect();
    for dev in [optimized::device(), device()] {
        assert_eq!(multiply(&dev, &columns, &x)?.to_vec()?, expected);
    }
    Ok(())
}

#[test]
fn a_gather_reports_its_first_bad_index() -> Result<()> {
    for dev in [optimized::device(), device()] {
        for back in 2..ROWS as usize {
            let (mut columns, last) = (columns(), columns().len() - 1);
            (columns[last + 1 - back], columns[last]) = (7, u32::MAX);
            let _y = multiply(&dev, &columns, &[0; 7])?;
            let text = fault(&dev);
            assert!(
                text.contains("the len is 7 but the index is 7") && text.contains("loops.rs:13"),
                "{text}"
            );
        }
        let _y = multiply(&dev, &columns(), &[])?;
        assert!(fault(&dev).contains("the len is 0"));
    }
    Ok(())
}

#[test]
fn a_gather_has_a_loop_that_no_check_can_leave() {
    let flow = Flow::of(sparse::kernel());
    assert!(flow.has_unchecked_loop("ld.global.nc"), "{}", flow.text);
}

#[test]
fn a_stepping_loop_takes_four_turns_at_a_time() -> Result<()> {
    let flow = Flow::of(every_third::kernel());
    assert!(flow.runs_of("ld.global.nc").contains(&4), "{}", flow.text);

    let (dev, x): (_, Vec<u32>) = (device(), (0..70).map(|at| at * at).collect());
    let mut y = dev.zeros(x.len() + 2)?;
    every_third::launch(&dev, y.len(), &dev.upload(&x)?, &mut y)?;
    let expected: Vec<u32> =
        (0..y.len()).map(|first| hash(x.iter().copied().skip(first).step_by(3))).collect();
    assert_eq!(y.to_vec()?, expected);
    Ok(())
}

#[test]
fn a_number_that_is_known_to_fit_converts_from_32_bits() {
    #[kernel]
    fn convert(seed: u64, out: &mut [[f32; 2]]) {
        out[0] = [(seed >> 40) as f32, (seed >> 31) as f32];
    }
    let text = Flow::of(convert::kernel()).text;
    assert_eq!(["cvt.rn.f32.u32", "cvt.rn.f32.u64"].map(|it| text.matches(it).count()), [1, 1], "{text}");
}
