//! From pixels to rays.

use super::scene::{Ray, Rng, radiance};
use glam::Vec3;

/// A pinhole camera. The host makes it and passes it to the kernel by value, which takes `#[device]`, `repr(C)` and
/// fields that are `Plain`, as arrays are.
#[kernel_runtime::device]
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Camera {
    pub eye: [f32; 3],
    /// From the eye to the top left corner of the picture.
    pub corner: [f32; 3],
    /// From a pixel to the next one in its row.
    pub across: [f32; 3],
    /// From a pixel to the one below it.
    pub down: [f32; 3],
    pub width: usize,
    pub height: usize,
}

impl Camera {
    pub fn new(eye: Vec3, target: Vec3, width: usize, height: usize) -> Self {
        let forward = (target - eye).normalize();
        let across = forward.cross(Vec3::Y).normalize() * (width as f32).recip();
        let down = forward.cross(across);
        let corner = forward - (across * width as f32 + down * height as f32) / 2.0;
        let [eye, corner, across, down] = [eye, corner, across, down].map(Vec3::into);
        Self { eye, corner, across, down, width, height }
    }

    /// The mean of `samples` paths through the pixel at `x`, `y`.
    pub fn pixel(&self, x: usize, y: usize, samples: u32) -> [f32; 3] {
        let mut rng = Rng::new((y * self.width + x) as u64);
        let mut sum = Vec3::ZERO;
        for _ in 0..samples {
            let across = Vec3::from(self.across) * (x as f32 + rng.uniform());
            let down = Vec3::from(self.down) * (y as f32 + rng.uniform());
            let direction = (Vec3::from(self.corner) + across + down).normalize();
            sum += radiance(Ray { origin: self.eye.into(), direction }, &mut rng);
        }
        (sum * (samples as f32).recip()).into()
    }
}
