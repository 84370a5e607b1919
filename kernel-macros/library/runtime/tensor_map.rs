//! What a kernel has of a tensor map. The entry fills in the fields, in this order.

macro_rules! map {
    ($name:ident $($mutable:ident)?) => {
        pub struct $name<'a, T, const ROWS: usize> {
            address: u64,
            rows: usize,
            columns: usize,
            stride: usize,
            data: &'a $($mutable)? [T],
        }

        impl<'a, T, const ROWS: usize> $name<'a, T, ROWS> {
            pub fn address(&self) -> u64 { self.address }
            pub fn rows(&self) -> usize { self.rows }
            pub fn columns(&self) -> usize { self.columns }
            pub fn stride(&self) -> usize { self.stride }
            pub fn as_slice(&self) -> &[T] { &*self.data }
        }
    };
}

map!(TensorMap);
map!(TensorMapMut mut);

impl<'a, T, const ROWS: usize> TensorMapMut<'a, T, ROWS> {
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        &mut *self.data
    }
}
