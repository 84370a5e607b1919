//! A block's `gemm` against cuBLAS's, on numbers that round.

use super::{Case, by_block};
use kernel_runtime::Result;
use kernel_runtime::prelude::*;

/// αABᵀ + βC by cuBLAS, for the square column-major matrices that lie one after another in `abc`.
fn cublas_gemm(
    n: i32,
    [alpha, beta]: [f32; 2],
    abc: &[f32],
) -> std::result::Result<Vec<f32>, libloading::Error> {
    type Gemm = unsafe extern "C" fn(
        usize,
        i32,
        i32,
        i32,
        i32,
        i32,
        &f32,
        *const f32,
        i32,
        *const f32,
        i32,
        &f32,
        *mut f32,
        i32,
    ) -> i32;
    let (path, len) = (std::env::var("CUBLAS").unwrap_or("libcublas.so".into()), abc.len() / 3);
    // SAFETY: the signatures are CUDA's. The managed memory holds all of `abc`, and is read only after the wait.
    unsafe {
        let (cublas, driver) = (libloading::Library::new(&*path)?, libloading::Library::new("libcuda.so.1")?);
        let create = cublas.get::<unsafe extern "C" fn(&mut usize) -> i32>("cublasCreate_v2")?;
        let allocate =
            driver.get::<unsafe extern "C" fn(&mut *mut f32, usize, u32) -> i32>("cuMemAllocManaged")?;
        let (mut handle, mut a) = (0, std::ptr::null_mut());
        assert_eq!([create(&mut handle), allocate(&mut a, size_of_val(abc), 1)], [0, 0]);
        a.copy_from(abc.as_ptr(), abc.len());
        let (gemm, b, c) = (cublas.get::<Gemm>("cublasSgemm_v2")?, a.add(len), a.add(2 * len));
        assert_eq!(gemm(handle, 0, 1, n, n, n, &alpha, a, n, b, n, &beta, c, n), 0);
        assert_eq!(driver.get::<unsafe extern "C" fn() -> i32>("cuCtxSynchronize")?(), 0);
        // The handle outlives this call, so its code must too.
        std::mem::forget(cublas);
        Ok(std::slice::from_raw_parts(c, len).to_vec())
    }
}

#[test]
#[ignore = "needs a GPU, and cuBLAS at the path in `CUBLAS`"]
fn block_gemm_agrees_with_cublas() -> Result<()> {
    let (dev, mut rng) = (Device::gpu(0)?, fastrand::Rng::with_seed(0));
    for size in [7, 32, 100] {
        let (shape, factors, len) = ([size; 3], [0.7, 1.3], size * size);
        let case = Case { routine: 9, size, strides: [1, size], shape, factors, lower: false, unit: false };
        let abc: Vec<f32> = (0..3 * len).map(|_| rng.f32()).collect();
        let (a, b, mut c) =
            (dev.upload(&abc[..len])?, dev.upload(&abc[len..2 * len])?, dev.upload(&abc[2 * len..])?);
        by_block::<f32>::launch(&dev, Grid::new(1, 256), case, &a, &b, &mut c, &mut dev.zeros(256)?)?;
        let (got, want) = (c.to_vec()?, cublas_gemm(size as i32, factors, &abc).expect("cuBLAS loads"));
        let errors = got.iter().zip(want).map(|(got, want)| (got / want - 1.0).abs());
        let worst = errors.max_by(f32::total_cmp).unwrap();
        println!("gemm of {size}: within {worst:.1e} of cuBLAS");
        assert!(worst < 1e-5);
    }
    Ok(())
}
