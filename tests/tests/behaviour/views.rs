//! Views of any rank, beside ndarray's.

use crate::prelude::*;
use ndarray::{Array3, Axis, s};

fn numbers() -> Array3<u32> {
    Array3::from_shape_fn([4, 5, 6], |(i, j, k)| (100 * i + 10 * j + k) as u32)
}

#[kernel(N = [0, 1, 2, 3, 7])]
fn copy<const N: usize>(from: nd::View<'_, u32, N>, mut to: nd::ViewMut<'_, u32, N>) {
    for n in grid_stride(to.len()) {
        let index = to.index_of(n);
        to[index] = from[index];
    }
}

/// What a kernel finds in `view`.
fn seen<const N: usize>(dev: &Device, view: nd::ArrayView<'_, u32, N>) -> Result<Vec<u32>>
where
    copy<N>: Instance,
{
    let mut out = nd::Array::zeros(dev, view.shape())?;
    copy::<N>::launch(dev, view.len(), view, out.view_mut())?;
    assert_eq!(out.to_vec()?, view.to_vec()?);
    out.to_vec()
}

#[test]
fn the_host_s_views_are_ndarray_s() -> Result<()> {
    let (dev, theirs) = (test_device(), numbers());
    let array = nd::Array::<u32, 3>::from_ndarray(&dev, &theirs)?;
    let ours = array.view();
    macro_rules! same {
        ($($ours:expr => $theirs:expr;)*) => {$(
            assert_eq!($ours.shape(), $theirs.shape());
            assert_eq!(seen(&dev, $ours)?, Vec::from_iter($theirs.iter().copied()), stringify!($ours));
        )*};
    }
    same! {
        ours => theirs;
        ours.t() => theirs.t();
        ours.permuted_axes([1, 2, 0]) => theirs.view().permuted_axes([1, 2, 0]);
        ours.slice([1..3, 0..5, 2..6]) => theirs.slice(s![1..3, .., 2..]);
        ours.slice([4..4, 5..5, 1..2]) => theirs.slice(s![4..4, 5..5, 1..2]);
        ours.slice_axis(2, 1..).step_axis(2, 2) => theirs.slice(s![.., .., 1..;2]);
        ours.index_axis(1, 3) => theirs.index_axis(Axis(1), 3);
        ours.index_axis(0, 2).column(4) => theirs.slice(s![2, .., 4]);
        ours.index_axis(0, 2).row(1).index_axis(0, 3) => theirs.slice(s![2, 1, 3]);
        ours.index_axis(2, 0).row(1).broadcast([2, 3, 5]) => theirs.slice(s![1, .., 0]).broadcast([2, 3, 5]).unwrap();
        ours.index_axis(0, 1).column(2).insert_axis(1).broadcast([5, 8])
            => theirs.slice(s![1, .., 2..3]).broadcast([5, 8]).unwrap();
        ours.into_shape([20, 6]).slice_axis(0, 3..=4) => theirs.to_shape([20, 6]).unwrap().slice(s![3..5, ..]);
        ours.into_shape([2, 2, 1, 5, 1, 2, 3]).t() => theirs.to_shape(&[2, 2, 1, 5, 1, 2, 3][..]).unwrap().t();
    }
    assert_eq!(ours.t().to_ndarray()?, theirs.t());
    let backwards = theirs.slice(s![..;-1, .., ..;-2]);
    assert_eq!(nd::Array::<u32, 3>::from_ndarray(&dev, &backwards)?.to_ndarray()?, backwards);
    let on_host = nd::View::from_shape([4, 5, 6], theirs.as_slice().unwrap()).slice_axis(1, 2..).t();
    assert_eq!(ndarray::ArrayView3::from(on_host), theirs.slice(s![.., 2.., ..]).t());
    assert_eq!(nd::Array::upload(&dev, on_host)?.to_vec()?, Vec::from_iter(on_host.iter().copied()));
    Ok(())
}

#[test]
fn a_kernel_writes_only_its_part_and_makes_views_of_its_own() -> Result<()> {
    #[kernel]
    fn sums(cube: nd::View<'_, u32, 3>, mut out: nd::ViewMut<'_, u32, 2>) {
        let (i, j) = (global_idx().y, global_idx().x);
        if out.contains([i, j]) {
            out.t().row(j)[i] = cube.index_axis(0, i).t().slice_axis(0, 1..).column(j).iter().sum();
        }
    }
    let (dev, theirs) = (test_device(), numbers());
    let (cube, mut all) = (nd::Array::from_ndarray(&dev, &theirs)?, dev.zeros(1 + 7 * 6)?);
    let mut rest = all.slice_mut(1..);
    sums::launch(&dev, [5, 4], cube.view(), nd::ArrayViewMut::of([7, 6], &mut rest).t().slice([1..5, 2..7]))?;
    let mut wanted = ndarray::Array2::zeros([7, 6]);
    wanted.slice_mut(s![2..7, 1..5]).assign(&theirs.slice(s![.., .., 1..]).sum_axis(Axis(2)).t());
    assert_eq!(all.slice(1..).to_vec()?, wanted.into_raw_vec_and_offset().0);
    Ok(())
}

#[test]
fn an_index_is_checked_against_its_own_axis() -> Result<()> {
    #[kernel]
    fn poke(at: [usize; 2], mut x: nd::ViewMut<'_, u32, 2>) {
        x[at] = 1;
    }
    let dev = test_device();
    let mut x = nd::Array::zeros(&dev, [4, 3])?;
    poke::launch(&dev, 1, [0, 3], x.view_mut())?;
    let text = fault(&dev);
    assert!(
        text.contains("the len is 3 but the index is 3, on axis 1") && text.contains("views.rs"),
        "{text}"
    );
    assert_eq!(x.to_vec()?, [0; 12]);
    Ok(())
}

#[test]
fn blas_takes_views() -> Result<()> {
    #[kernel(block = 32)]
    fn products(a: nd::View<'_, f32, 3>, mut c: nd::ViewMut<'_, f32, 3>) {
        let a = a.index_axis(0, block_idx().x);
        blas::block::gemm(1.0, a, a.t(), 0.0, &mut c.index_axis(0, block_idx().x));
    }
    let dev = test_device();
    let a = nd::Array::from_shape([2, 2, 1], dev.upload(&[1.0, 2.0, 3.0, 4.0])?);
    let mut c = nd::Array::zeros(&dev, [2, 2, 2])?;
    products::launch(&dev, 64, a.view(), c.view_mut())?;
    assert_eq!(c.to_vec()?, [1.0, 2.0, 2.0, 4.0, 9.0, 12.0, 12.0, 16.0]);
    Ok(())
}

#[test]
fn a_view_that_does_not_fit_is_a_panic() {
    let message = |make: fn(&mut [u8])| {
        let cause = std::panic::catch_unwind(|| make(&mut [0; 6])).unwrap_err();
        cause
            .downcast_ref::<String>()
            .cloned()
            .unwrap_or_else(|| cause.downcast_ref::<&str>().unwrap().to_string())
    };
    assert!(message(|x| _ = nd::ViewMut::from_shape([2, 2], x)).contains("has 4 elements"));
    assert!(message(|x| _ = nd::ViewMut::from_shape([1 << 63, 2, 1], &mut x[..0])).contains("elements"));
    assert!(message(|x| _ = nd::ViewMut::from_strides([2, 2], [usize::MAX, 1], x)).contains("reaches index"));
    assert!(message(|x| _ = nd::ViewMut::from_strides([2, 2], [1, 1], x)).contains("overlap"));
    assert!(message(|x| _ = nd::View::from_shape([2, 3], x).broadcast([3, 3])).contains("axis 0"));
    assert!(message(|x| _ = nd::View::from_shape([2, 3], x).t().into_shape([6])).contains("standard layout"));
    assert!(message(|x| _ = nd::View::from_shape([2, 3], x).permuted_axes([1, 1])).contains("named once"));
}
