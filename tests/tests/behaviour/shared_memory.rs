//! Shared memory and barriers.

use crate::prelude::*;

#[device]
fn block_total(value: u32) -> u32 {
    let partial = shared::<[u32; 1024]>();
    let i = thread_idx().x;
    partial[i] = value;
    let mut width = block_dim().x;
    while width > 1 {
        sync_threads();
        let half = width.div_ceil(2);
        if i + half < width {
            partial[i] += partial[i + half];
        }
        width = half;
    }
    sync_threads();
    partial[0]
}

#[test]
fn each_block_and_each_call_has_its_own() -> Result<()> {
    #[kernel]
    fn totals(out: &mut [[u32; 2]]) {
        out[global_idx().x] = [block_total(global_idx().x as u32), block_total(1)];
    }
    let dev = test_device();
    for threads in [1, 33, 96, 1024] {
        let mut out = dev.zeros(3 * threads)?;
        totals::launch(&dev, Grid::new(3, threads), &mut out)?;
        for (block, got) in out.to_vec()?.chunks(threads).enumerate() {
            let sum: usize = (block * threads..).take(threads).sum();
            assert_eq!(got, vec![[sum as u32, threads as u32]; threads]);
        }
    }
    Ok(())
}

#[test]
fn a_call_in_a_loop_is_one_allocation() -> Result<()> {
    #[kernel]
    fn count(rounds: u32, out: &mut [u32]) {
        for round in 0..rounds {
            let counter = shared::<u32>();
            if thread_idx().x == round as usize {
                *counter = if round == 0 { 1 } else { *counter * 2 };
                out[0] = *counter;
            }
            sync_threads();
        }
    }
    let dev = test_device();
    let mut out = dev.zeros(1)?;
    count::launch(&dev, Grid::new(1, 32), 6, &mut out)?;
    assert_eq!(out.to_vec()?, [32]);
    Ok(())
}

#[test]
fn static_and_dynamic_parts_of_mixed_types_do_not_overlap() -> Result<()> {
    #[device]
    #[derive(Clone, Copy)]
    #[repr(C, align(16))]
    struct Cell {
        weight: f64,
        owner: u8,
    }
    #[kernel]
    fn mirror(out: &mut [[usize; 5]]) {
        let (bytes, cells, rest) = (shared::<[u8; 5]>(), shared::<[Cell; 5]>(), shared_slice::<u64>());
        let (i, other) = (thread_idx().x, 4 - thread_idx().x);
        bytes[i] = i as u8;
        cells[i] = Cell { weight: 10.0 + i as f64, owner: 20 + i as u8 };
        rest[i] = 30 + i as u64;
        sync_threads();
        let Cell { weight, owner } = cells[other];
        let low_half = shared_slice::<u32>()[2 * other];
        out[i] = [bytes[other].into(), weight as usize, owner.into(), low_half as usize, rest.len()];
    }
    let dev = test_device();
    let mut out = dev.zeros(5)?;
    mirror::launch(&dev, Grid::new(1, 5).shared_bytes(55), &mut out)?;
    assert_eq!(out.to_vec()?, [4, 3, 2, 1, 0].map(|n| [n, 10 + n, 20 + n, 30 + n, 6]));
    Ok(())
}

#[test]
fn the_dynamic_part_is_bounds_checked() -> Result<()> {
    #[kernel]
    fn fill() {
        shared_slice::<f32>()[thread_idx().x] = 1.0;
    }
    let dev = test_device();
    fill::launch(&dev, Grid::new(1, 8).shared_bytes(28))?;
    assert!(fault(&dev).contains("the len is 7 but the index is 7"));
    Ok(())
}

#[test]
fn threads_may_return_before_a_barrier() -> Result<()> {
    #[kernel]
    fn reverse(values: &mut [u32]) {
        let (i, n) = (thread_idx().x, values.len());
        if i >= n {
            return;
        }
        let tile = shared::<[u32; 128]>();
        tile[i] = values[i];
        sync_threads();
        values[i] = tile[n - 1 - i];
    }
    let dev = test_device();
    for n in [1, 32, 45, 128] {
        let mut values = dev.upload(&(0..n).collect::<Vec<_>>())?;
        reverse::launch(&dev, Grid::new(1, 128), &mut values)?;
        assert_eq!(values.to_vec()?, (0..n).rev().collect::<Vec<_>>());
    }
    Ok(())
}

#[test]
fn a_barrier_may_depend_on_what_the_whole_block_shares() -> Result<()> {
    #[kernel]
    fn rotate(enabled: bool, turns: &[usize], out: &mut [usize]) {
        let ring = shared::<[usize; 64]>();
        let i = thread_idx().x;
        let mut mine = i;
        if enabled && block_idx().x != 1 {
            for _ in 0..turns[block_idx().x] {
                ring[i] = mine;
                sync_threads();
                mine = ring[(i + 1) % 64];
                sync_threads();
            }
        }
        out[global_idx().x] = mine;
    }
    let dev = test_device();
    let mut out = dev.zeros(192)?;
    rotate::launch(&dev, Grid::new(3, 64), true, &dev.upload(&[2, 9, 5])?, &mut out)?;
    let want: Vec<_> = [2, 0, 5].iter().flat_map(|turns| (0..64).map(move |i| (i + turns) % 64)).collect();
    assert_eq!(out.to_vec()?, want);
    Ok(())
}

#[test]
fn assume_uniform_overrules_the_compiler() -> Result<()> {
    #[kernel]
    fn broadcast(flags: &[bool], out: &mut [u32]) {
        let (i, slot) = (thread_idx().x, shared::<u32>());
        if assume_uniform(flags[i]) {
            if i == 63 {
                *slot = 7;
            }
            sync_threads();
            out[i] = *slot;
        }
    }
    let dev = test_device();
    let mut out = dev.zeros(64)?;
    broadcast::launch(&dev, Grid::new(1, 64), &dev.upload(&[true; 64])?, &mut out)?;
    assert_eq!(out.to_vec()?, [7; 64]);
    Ok(())
}

#[test]
fn unwritten_memory_is_zero_whatever_earlier_blocks_left() -> Result<()> {
    /// Counts the bytes that are not zero, and leaves none that are.
    fn count_and_soil(bytes: &mut [u8], found: &mut u32) {
        let size = block_dim();
        for at in (thread_idx().y * size.x + thread_idx().x..bytes.len()).step_by(size.x * size.y) {
            atomic::add(found, u32::from(bytes[at] != 0));
            bytes[at] = 0xff;
        }
    }
    #[kernel]
    fn any_block(found: &mut [u32]) {
        count_and_soil(shared::<[u8; 3]>(), &mut found[0]);
        count_and_soil(shared::<[u8; 4099]>(), &mut found[1]);
        count_and_soil(shared_slice(), &mut found[2]);
    }
    #[kernel(block = [32, 3])]
    fn fixed_block(found: &mut [u32]) {
        count_and_soil(shared::<[u8; 5]>(), &mut found[0]);
        count_and_soil(shared::<[u8; 49_140]>(), &mut found[1]);
    }
    let dev = test_device();
    let mut found = dev.zeros(3)?;
    for _ in 0..2 {
        any_block::launch(&dev, Grid::new(40, [3, 2]).shared_bytes(1007), &mut found)?;
        any_block::launch(&dev, Grid::new(40, 200).shared_bytes(13), &mut found)?;
        fixed_block::launch(&dev, Grid::new(40, [32, 3]), &mut found)?;
    }
    assert_eq!(found.to_vec()?, [0; 3]);
    Ok(())
}
