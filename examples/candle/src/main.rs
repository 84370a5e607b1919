//! RMSNorm as a candle custom op whose kernel is Rust, checked against the same sum made of candle's own ops.

use candle_core::backend::BackendStorage;
use candle_core::cuda::CudaDType;
use candle_core::cuda::cudarc::driver::{CudaView, DeviceRepr, ValidAsZeroBits};
use candle_core::{CpuStorage, CudaStorage, CustomOp2, D, DType, Error, Layout, Result, Shape, Tensor, bail};
use kernel_runtime::Instance;
use kernel_runtime::prelude::*;

const THREADS: usize = 256;
const EPSILON: f32 = 1e-5;

/// One block for each row.
#[kernel(T = [f32, f16, bf16], fma)]
fn rms_norm<T: Float>(epsilon: f32, x: &[T], weight: &[T], y: &mut [T]) {
    let width = weight.len();
    let start = block_idx().x * width;
    let mut squares = 0.0;
    for i in (thread_idx().x..width).step_by(block_dim().x) {
        squares += x[start + i].to_f32() * x[start + i].to_f32();
    }
    let scale = 1.0 / (block::sum(squares) / width as f32 + epsilon).sqrt();
    for i in (thread_idx().x..width).step_by(block_dim().x) {
        y[start + i] = T::from_f32(x[start + i].to_f32() * scale * weight[i].to_f32());
    }
}

/// A tensor's storage, and where its elements lie in that.
type Operand<'a> = (&'a CudaStorage, &'a Layout);

fn elements<'a, T: CudaDType>((storage, layout): Operand<'a>) -> Result<CudaView<'a, T>> {
    let Some((start, end)) = layout.contiguous_offsets() else { bail!("rms-norm needs contiguous tensors") };
    Ok(storage.as_cuda_slice::<T>()?.slice(start..end))
}

fn forward<T>(x: Operand<'_>, weight: Operand<'_>) -> Result<CudaStorage>
where
    T: Float + CudaDType + DeviceRepr + ValidAsZeroBits,
    rms_norm<T>: Instance,
{
    let device = x.0.device();
    let (x, weight) = (elements::<T>(x)?, elements::<T>(weight)?);
    let mut y = device.alloc_zeros::<T>(x.len())?;
    let rows = x.len().checked_div(weight.len()).unwrap_or(0);
    // The launch takes candle's own stream and memory, and does not wait. If it panics, candle's next read fails.
    rms_norm::<T>::launch(&device.cuda_stream(), Grid::new(rows, THREADS), EPSILON, &x, &weight, &mut y)
        .map_err(Error::wrap)?;
    Ok(CudaStorage::wrap_cuda_slice(y, device.clone()))
}

struct RmsNorm;

impl CustomOp2 for RmsNorm {
    fn name(&self) -> &'static str {
        "rms-norm"
    }

    fn cpu_fwd(&self, _: &CpuStorage, _: &Layout, _: &CpuStorage, _: &Layout) -> Result<(CpuStorage, Shape)> {
        bail!("rms-norm needs tensors on a CUDA device")
    }

    fn cuda_fwd(
        &self,
        x: &CudaStorage,
        x_layout: &Layout,
        weight: &CudaStorage,
        weight_layout: &Layout,
    ) -> Result<(CudaStorage, Shape)> {
        if x_layout.dims().last() != Some(&weight_layout.shape().dims1()?) {
            bail!("rms-norm needs one weight for each element of a row");
        }
        let forward = match x.dtype() {
            DType::F32 => forward::<f32>,
            DType::F16 => forward::<f16>,
            DType::BF16 => forward::<bf16>,
            other => bail!("rms-norm does not take {other:?}"),
        };
        Ok((forward((x, x_layout), (weight, weight_layout))?, x_layout.shape().clone()))
    }
}

fn with_candles_ops(x: &Tensor, weight: &Tensor) -> Result<Tensor> {
    let (x, weight) = (x.to_dtype(DType::F32)?, weight.to_dtype(DType::F32)?);
    let root = (x.sqr()?.mean_keepdim(D::Minus1)? + f64::from(EPSILON))?.sqrt()?;
    x.broadcast_div(&root)?.broadcast_mul(&weight)
}

fn main() -> Result<()> {
    let device = candle_core::Device::new_cuda(0)?;
    for (dtype, tolerance) in [(DType::F32, 1e-5), (DType::F16, 1e-3), (DType::BF16, 8e-3)] {
        // Without its first batch, the tensor starts in the middle of its storage.
        let x = Tensor::randn(0f32, 1.0, (4, 50, 1000), &device)?.to_dtype(dtype)?.narrow(0, 1, 3)?;
        let weight = Tensor::rand(0.5f32, 1.5, 1000, &device)?.to_dtype(dtype)?;
        let ours = x.apply_op2_no_bwd(&weight, &RmsNorm)?;
        let values = |tensor: Tensor| tensor.to_dtype(DType::F32)?.flatten_all()?.to_vec1::<f32>();
        let pairs = values(ours)?.into_iter().zip(values(with_candles_ops(&x, &weight)?)?);
        let errors = pairs.map(|(ours, theirs)| (ours - theirs).abs() / theirs.abs().max(1.0));
        let worst = errors.max_by(f32::total_cmp).unwrap_or(f32::NAN);
        if worst.is_nan() || worst > tolerance {
            bail!("{dtype:?}: the op differs from candle's by {worst:e}");
        }
        println!("{dtype:?}: agrees with candle within {worst:.1e}");
    }
    Ok(())
}
