//! Conversions between our views and arrays and those of `ndarray`.

use crate::device::strided::{Strided, View};
use crate::error::Result;
use crate::host::handles::Device;
use crate::host::handles::array::{Array, ArrayView};
use ndarray::{ArrayRef, Dim, Dimension, IntoDimension};

type Rank<const N: usize> = Dim<[usize; N]>;

impl<T: Copy + Send + Sync + 'static, const N: usize> Array<T, N> {
    /// A new array with a copy of any of `ndarray`'s, whatever its strides are.
    ///
    /// # Panics
    ///
    /// If one with a dynamic rank does not have `N` axes.
    #[track_caller]
    pub fn from_ndarray<D: Dimension>(device: &Device, values: &ArrayRef<T, D>) -> Result<Self> {
        let Ok(shape) = values.shape().try_into() else {
            panic!("the array has {} axes, and {N} were expected", values.ndim())
        };
        let standard = values.as_standard_layout();
        Ok(Strided::from_shape(shape, device.upload(standard.as_slice().expect("its layout is standard"))?))
    }

    /// Copies the elements to the host.
    pub fn to_ndarray(&self) -> Result<ndarray::Array<T, Rank<N>>>
    where
        [usize; N]: IntoDimension<Dim = Rank<N>>,
        Rank<N>: Dimension,
    {
        self.view().to_ndarray()
    }
}

impl<T: Copy + 'static, const N: usize> ArrayView<'_, T, N> {
    /// Copies the elements to the host.
    pub fn to_ndarray(&self) -> Result<ndarray::Array<T, Rank<N>>>
    where
        [usize; N]: IntoDimension<Dim = Rank<N>>,
        Rank<N>: Dimension,
    {
        Ok(ndarray::Array::from_shape_vec(self.shape(), self.to_vec()?)
            .expect("there is a value for each index"))
    }
}

impl<'a, T, const N: usize> From<View<'a, T, N>> for ndarray::ArrayView<'a, T, Rank<N>>
where
    [usize; N]: IntoDimension<Dim = Rank<N>>,
    Rank<N>: Dimension,
{
    fn from(view: View<'a, T, N>) -> Self {
        use ndarray::ShapeBuilder;
        let (data, strides) =
            if view.is_empty() { (&[][..], [0; N]) } else { (&view.data[view.start..], view.strides) };
        ndarray::ArrayView::from_shape(view.shape.strides(strides), data).expect("a view fits its slice")
    }
}
