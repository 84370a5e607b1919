//! Rodinia's hotspot: heat spreads over a chip whose cells each dissipate some power.

pub mod files;

use kernel_runtime::prelude::*;

/// The next temperature of the cell at `col`, `row`. The kernel and the host both call it.
///
/// The coefficients are those that Rodinia derives for its 512 by 512 chip.
#[device]
pub fn next_temperature(size: usize, power: &[f32], temperature: &[f32], col: usize, row: usize) -> f32 {
    const STEP_OVER_CAPACITY: f32 = 0.341_333_33;
    const TO_NEIGHBOUR: f32 = 0.1;
    const TO_AIR: f32 = 1.953_125e-4;
    const AIR: f32 = 80.0;

    let cell = row * size + col;
    let t = temperature[cell];
    // At the edge, the missing neighbour is the cell itself.
    let north = temperature[if row > 0 { cell - size } else { cell }];
    let south = temperature[if row + 1 < size { cell + size } else { cell }];
    let west = temperature[if col > 0 { cell - 1 } else { cell }];
    let east = temperature[if col + 1 < size { cell + 1 } else { cell }];

    let vertical = TO_NEIGHBOUR * (north + south - 2.0 * t);
    let horizontal = TO_NEIGHBOUR * (east + west - 2.0 * t);
    t + STEP_OVER_CAPACITY * (power[cell] + vertical + horizontal + TO_AIR * (AIR - t))
}

/// One time step on a chip of `size` by `size` cells. Launch it on `[size, size]`.
#[kernel(block = [32, 8])]
pub fn step(size: usize, power: &[f32], temperature: &[f32], next: &mut [f32]) {
    let (col, row) = (global_idx().x, global_idx().y);
    if col < size && row < size {
        next[row * size + col] = next_temperature(size, power, temperature, col, row);
    }
}

/// A square chip. Both grids have `size * size` cells, row by row.
#[derive(Debug)]
pub struct Chip {
    pub size: usize,
    pub temperature: Vec<f32>,
    pub power: Vec<f32>,
}

impl Chip {
    /// An evenly warm chip with a few busy units on it.
    pub fn sample(size: usize) -> Self {
        // Left, top, right and bottom as fractions of the side, then the power of each cell.
        let units = [
            (0.10, 0.10, 0.35, 0.30, 0.9),
            (0.40, 0.10, 0.45, 0.85, 0.5),
            (0.55, 0.15, 0.90, 0.45, 0.3),
            (0.15, 0.55, 0.25, 0.65, 1.2),
            (0.60, 0.60, 0.85, 0.85, 0.7),
        ];
        let power_at = |cell: usize| {
            let (x, y) = ((cell % size) as f32 / size as f32, (cell / size) as f32 / size as f32);
            let unit = units.iter().find(|u| (u.0..u.2).contains(&x) && (u.1..u.3).contains(&y));
            unit.map_or(0.02, |u| u.4)
        };
        Self { size, temperature: vec![323.0; size * size], power: (0..size * size).map(power_at).collect() }
    }

    /// The temperatures after `steps` steps on `dev`.
    pub fn simulate(&self, dev: &Device, steps: usize) -> kernel_runtime::Result<Vec<f32>> {
        let power = dev.upload(&self.power)?;
        let mut now = dev.upload(&self.temperature)?;
        let mut next = dev.zeros(now.len())?;
        for _ in 0..steps {
            step::launch(dev, [self.size, self.size], self.size, &power, &now, &mut next)?;
            std::mem::swap(&mut now, &mut next);
        }
        now.to_vec()
    }

    /// The same in plain Rust, on one core.
    pub fn simulate_on_host(&self, steps: usize) -> Vec<f32> {
        let size = self.size;
        (0..steps).fold(self.temperature.clone(), |now, _| {
            (0..now.len()).map(|i| next_temperature(size, &self.power, &now, i % size, i / size)).collect()
        })
    }
}

/// The largest difference between two grids. It is an error if that exceeds `tolerance`.
pub fn largest_difference(got: &[f32], want: &[f32], tolerance: f32) -> anyhow::Result<f32> {
    anyhow::ensure!(got.len() == want.len(), "there are {} cells, not {}", got.len(), want.len());
    let mut largest = 0.0f32;
    for (cell, (got, want)) in got.iter().zip(want).enumerate() {
        let difference = (got - want).abs();
        if difference.is_nan() || difference > tolerance {
            anyhow::bail!("cell {cell} is {got}, not within {tolerance} of {want}");
        }
        largest = largest.max(difference);
    }
    Ok(largest)
}
