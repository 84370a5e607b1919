//! Kernels as people write them, for the tests beside this file.
#![allow(clippy::needless_range_loop, reason = "people write such loops")]

use kernel_runtime::prelude::*;

#[kernel]
pub fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    for i in grid_stride(y.len()) {
        y[i] += a * x[i];
    }
}

#[kernel]
pub fn laplace(width: usize, height: usize, x: &[f32], y: &mut [f32]) {
    let (col, row) = (global_idx().x, global_idx().y);
    if col == 0 || row == 0 || col >= width - 1 || row >= height - 1 {
        return;
    }
    let i = row * width + col;
    y[i] = x[i - 1] + x[i + 1] + x[i - width] + x[i + width] - 4.0 * x[i];
}

#[device]
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Extent {
    pub x: usize,
    pub y: usize,
    pub z: usize,
}

#[kernel(fma)]
pub fn diffuse(size: Extent, now: &[f32], next: &mut [f32]) {
    for i in grid_stride(size.x * size.y * size.z) {
        let (x, y, z) = (i % size.x, i / size.x % size.y, i / (size.x * size.y));
        let at = |x: usize, y: usize, z: usize| now[(z * size.y + y) * size.x + x];
        let across = at(x.saturating_sub(1), y, z) + at((x + 1).min(size.x - 1), y, z);
        let along = at(x, y.saturating_sub(1), z) + at(x, (y + 1).min(size.y - 1), z);
        let above = at(x, y, z.saturating_sub(1)) + at(x, y, (z + 1).min(size.z - 1));
        next[i] = 0.4 * now[i] + 0.1 * (across + along + above);
    }
}

#[kernel(block = 256)]
pub fn softmax(cols: usize, x: &[f32], y: &mut [f32]) {
    let (row, first) = (block_idx().x, thread_idx().x);
    let (x, y) = (&x[row * cols..(row + 1) * cols], &mut y[row * cols..][..cols]);
    let mine = || x.iter().skip(first).step_by(block_dim().x);
    let most = block::reduce(mine().fold(f32::MIN, |a, &b| a.max(b)), f32::max);
    let total = block::sum(mine().map(|&v| fast::exp2(v - most)).sum::<f32>());
    for i in (first..cols).step_by(block_dim().x) {
        y[i] = fast::exp2(x[i] - most) / total;
    }
}

#[kernel(block = 256, fma)]
pub fn blocked(m: usize, n: usize, k: usize, a: &[f32], b: &[f32], c: &mut [f32]) {
    let (tile_a, tile_b) = (shared::<[[f32; 64]; 16]>(), shared::<[[f32; 64]; 16]>());
    let (t, top, left) = (thread_idx().x, block_idx().y * 64, block_idx().x * 64);
    let mut sums = [[0.0f32; 4]; 4];
    for start in (0..k).step_by(16) {
        for part in 0..4 {
            let at = part * 256 + t;
            tile_a[at % 16][at / 16] = a[(top + at / 16) * k + start + at % 16];
            tile_b[at / 64][at % 64] = b[(start + at / 64) * n + left + at % 64];
        }
        sync_threads();
        for p in 0..16 {
            for i in 0..4 {
                for j in 0..4 {
                    sums[i][j] += tile_a[p][t / 16 * 4 + i] * tile_b[p][t % 16 * 4 + j];
                }
            }
        }
        sync_threads();
    }
    for i in 0..4 {
        for j in 0..4 {
            let (row, col) = (top + t / 16 * 4 + i, left + t % 16 * 4 + j);
            if row < m && col < n {
                c[row * n + col] = sums[i][j];
            }
        }
    }
}

#[kernel]
pub fn embed(width: usize, tokens: &[u32], table: &[f32], out: &mut [f32]) {
    for i in grid_stride(out.len()) {
        out[i] = table[tokens[i / width] as usize * width + i % width];
    }
}

#[kernel(fma)]
pub fn convolve(width: i32, height: i32, radius: i32, weights: &[f32], image: &[f32], out: &mut [f32]) {
    let (x, y) = (global_idx().x as i32, global_idx().y as i32);
    if x >= width || y >= height {
        return;
    }
    let mut sum = 0.0;
    for dy in -radius..=radius {
        for dx in -radius..=radius {
            let (u, v) = ((x + dx).clamp(0, width - 1), y + dy);
            if v >= 0 && v < height {
                let weight = weights[((dy + radius) * (2 * radius + 1) + dx + radius) as usize];
                sum += weight * image[(v * width + u) as usize];
            }
        }
    }
    out[(y * width + x) as usize] = sum;
}

#[kernel(fma)]
pub fn pooled(width: usize, x: &[f32], weights: &[f32], y: &mut [f32]) {
    let row = global_idx().x;
    if let Some(out) = y.get_mut(row) {
        let pairs = x[row * width..][..width].chunks_exact(4).zip(weights.chunks_exact(4));
        *out = pairs.map(|(a, b)| a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3]).sum();
    }
}

#[kernel(fma)]
pub fn filter(taps: &[f32], signal: &[f32], out: &mut [f32]) {
    for i in grid_stride(out.len() / 8) {
        let windows = signal[8 * i..].windows(taps.len());
        for (out, window) in out[8 * i..8 * i + 8].iter_mut().zip(windows) {
            *out = taps.iter().enumerate().map(|(j, tap)| tap * window[j]).sum();
        }
    }
}

#[kernel]
pub fn tree_sum(n: u32, x: &[f32], sums: &mut [f32]) {
    let (partial, t) = (shared_slice::<f32>(), thread_idx().x);
    let (mut i, mut sum) = (global_idx().x as u32, 0.0);
    while i < n {
        sum += x[i as usize];
        i += (block_dim().x * grid_dim().x) as u32;
    }
    partial[t] = sum;
    let mut half = block_dim().x / 2;
    while half > 0 {
        sync_threads();
        if t < half {
            partial[t] += partial[t + half];
        }
        half /= 2;
    }
    if t == 0 {
        sums[block_idx().x] = partial[0];
    }
}

#[kernel(block = [32, 8])]
pub fn transpose(rows: usize, cols: usize, x: &[f32], y: &mut [f32]) {
    let tile = shared::<[[f32; 33]; 32]>();
    let (tx, ty, left, top) = (thread_idx().x, thread_idx().y, block_idx().x * 32, block_idx().y * 32);
    for j in (ty..32).step_by(8) {
        if top + j < rows && left + tx < cols {
            tile[j][tx] = x[(top + j) * cols + left + tx];
        }
    }
    sync_threads();
    for j in (0..32).step_by(8) {
        if left + ty + j < cols && top + tx < rows {
            y[(left + ty + j) * rows + top + tx] = tile[tx][ty + j];
        }
    }
}

#[kernel(fma)]
pub fn affine(width: usize, a: &[f32], x: &[f32], bias: Option<&[f32]>, y: &mut [f32]) {
    let row = global_idx().x / 32;
    if row >= y.len() {
        return;
    }
    let mut sum = 0.0;
    for col in (warp::lane()..width).step_by(32) {
        sum += a[row * width + col] * x[col];
    }
    let sum = warp::sum(sum);
    if warp::lane() == 0 {
        y[row] = sum + bias.map_or(0.0, |bias| bias[row]);
    }
}

#[kernel]
pub fn flat(width: usize, height: usize, x: &[f32], y: &mut [f32]) {
    let i = global_idx().x;
    if i < width * height {
        let (row, col) = (i / width, i % width);
        let mut sum = x[i];
        if col > 0 {
            sum += x[i - 1];
        }
        if col + 1 < width {
            sum += x[i + 1];
        }
        if row > 0 {
            sum += x[i - width];
        }
        if row < height - 1 {
            sum += x[i + width];
        }
        y[col * height + row] = sum;
    }
}
