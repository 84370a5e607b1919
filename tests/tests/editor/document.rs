//! The file that the test opens in the editor.

use kernel_runtime::prelude::*;
use tensor::{MatrixA, wgmma::Descriptor};

#[device]
mod geometry {
    #[derive(Clone, Copy)]
    #[repr(C)]
    pub struct Point {
        pub east: f32,
        pub north: f32,
    }

    impl Point {
        pub fn length(self) -> f32 {
            (self.east * self.east + self.north * self.north).sqrt()
        }
    }
}

/// Keeps a length within reach.
fn limit(length: f32) -> f32 {
    length.min(10.0)
}

pub fn on_host(length: f32) -> f32 {
    *Box::new(length)
}

/// Measures each point.
#[kernel]
pub fn measure(points: &[geometry::Point], lengths: &mut [f32]) {
    for i in grid_stride(lengths.len()) {
        let point = points[i];
        let reach = limit(point.length());
        assert!(reach >= 0.0, "{reach} is negative");
        lengths[i] = reach;
    }
}

#[kernel(T = [f32, f64])]
pub fn double<T: Float>(values: &mut [T]) {
    #[cfg(test)]
    for i in grid_stride(values.len()) {
        values[i] = values[i] + values[i];
    }
}

/// It has the name of a built-in type.
#[device]
pub struct Tile(u32);

#[device]
fn raise(tile: Tile) -> u32 {
    let mut raised = tile.0;
    // SAFETY: it touches only its operands.
    unsafe { ptx!("add.u32 {0}, {0}, {1};", inout(reg) raised, in(reg) tile.0) };
    raised
}

#[kernel(min_sm = 80)]
pub fn inline(map: &tensor::TensorMap<f16, 8>, out: &mut [u32]) {
    let _: Option<Descriptor<f16>> = None;
    out[0] = raise(Tile(MatrixA::load(map.as_slice(), 16).to_words()[0]));
}

#[kernel(T = [f32])]
pub fn noise<T: Float>(seed: u64, out: &mut [T]) {
    let mut generator = random::Philox::new(seed, 0, 0);
    let sample = math::erf(generator.uniform());
    out[0] = T::from_f32(sample).abs();
}

pub fn run() -> kernel_runtime::Result<Vec<f32>> {
    let dev = Device::best()?;
    let mut out = dev.zeros(1)?;
    measure::launch(&dev, 1, &dev.upload(&[geometry::Point { east: 3.0, north: 4.0 }])?, &mut out)?;
    double::<f32>::launch(&dev, 1, &mut out)?;
    Ok(out.to_vec()?.into_iter().map(on_host).collect())
}
