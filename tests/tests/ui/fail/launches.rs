//! Wrong arguments to `launch`.

use kernel_runtime::prelude::*;

#[kernel]
fn scale(factor: f32, input: &[f32], output: &mut [f32]) {
    output[0] = factor * input[0];
}

#[kernel(T = [f32], N = [1, 2])]
fn fill<T: Float, const N: usize>(output: &mut [T]) {
    output[N] = T::ONE;
}

fn main() -> kernel_runtime::Result<()> {
    let dev = Device::cpu();
    let (input, mut output) = (dev.zeros::<f32>(1)?, dev.zeros::<f32>(1)?);
    let integers = dev.zeros::<u32>(1)?;
    scale::launch(&dev, 1, 2_u32, &input, &mut output)?; //~ expected `f32`
    scale::launch(&dev, 1, 2.0, &integers, &mut output)?; //~ Buffer<u32>
    scale::launch(&dev, 1, 2.0, &vec![1.0_f32], &mut output)?; //~ upload
    scale::launch(&dev, 1, 2.0, &input, &output)?; //~ mutability
    scale::launch(&dev, 1, 2.0, &input)?; //~ 5 arguments
    scale::launch(&dev, 1, 2.0, &input, &mut vec![0.0_f32])?; //~ as `&mut [f32]`
    scale::launch(&input, 1, 2.0, &input, &mut output)?; //~ cannot be launched on
    fill::<f32, 3>::launch(&dev, 1, &mut output)?; //~ fill<f32, 3>
    Ok(())
}

fn aliased(dev: &Device, buffer: &mut Buffer<f32>) -> kernel_runtime::Result<()> {
    scale::launch(dev, 1, 2.0, &*buffer, buffer) //~ also borrowed
}
