//! A path tracer in ordinary Rust with glam, whose types and functions serve the device and the host alike.

mod camera;
mod scene;

pub use camera::Camera;

use glam::vec3;
use kernel_runtime::prelude::*;

/// Fills `image` row by row. Launch it on `[camera.width, camera.height]`.
#[kernel(block = [8, 8])]
pub fn trace(camera: Camera, samples: u32, image: &mut [[f32; 3]]) {
    let (x, y) = (global_idx().x, global_idx().y);
    if x < camera.width && y < camera.height {
        image[y * camera.width + x] = camera.pixel(x, y, samples);
    }
}

/// A camera that sees the whole scene.
pub fn front_view(width: usize, height: usize) -> Camera {
    Camera::new(vec3(0.0, 2.2, 7.0), vec3(0.0, 0.6, 0.0), width, height)
}

/// What `camera` sees, rendered on `dev`.
pub fn render(dev: &Device, camera: Camera, samples: u32) -> kernel_runtime::Result<Vec<[f32; 3]>> {
    let mut image = dev.zeros(camera.width * camera.height)?;
    trace::launch(dev, [camera.width, camera.height], camera, samples, &mut image)?;
    image.to_vec()
}

/// Renders the image again in plain Rust, on one core, and fails at the first bit that differs.
pub fn check_on_host(image: &[[f32; 3]], camera: Camera, samples: u32) -> anyhow::Result<()> {
    let bits = |colour: [f32; 3]| colour.map(f32::to_bits);
    for (i, &got) in image.iter().enumerate() {
        let (x, y) = (i % camera.width, i / camera.width);
        let want = camera.pixel(x, y, samples);
        anyhow::ensure!(bits(got) == bits(want), "pixel ({x}, {y}) is {got:?}, but the host has {want:?}");
    }
    Ok(())
}
