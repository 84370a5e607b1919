//! Values as words, and slices as aligned runs.

/// A value padded and aligned to whole words, which are what lanes exchange.
#[repr(C)]
pub struct Words<T> {
    aligned: [u32; 0],
    value: T,
}

impl<T> Words<T> {
    pub(super) fn of(value: T) -> Self {
        Words { aligned: [], value }
    }

    pub(super) fn count() -> usize {
        (intrinsics::sent_bytes::<T>() + 3) >> 2u32
    }

    pub(super) fn __word(&self, at: usize) -> *mut u32 {
        intrinsics::offset(self as *const Self as *const u32, at)
    }

    pub fn new(value: T) -> Self {
        let mut words = Self::zeroed();
        words.value = value;
        words
    }

    pub fn zeroed() -> Self {
        assert!(intrinsics::takes_any_bytes::<T>(), "this type cannot be made from words");
        let mut words = intrinsics::uninit::<Self>();
        #[unroll]
        for at in 0..Self::count() {
            words.set(at, 0);
        }
        words
    }

    pub fn get(&self, at: usize) -> u32 {
        if at < Self::count() { *self.__word(at) } else { 0 }
    }

    pub fn set(&mut self, at: usize, word: u32) {
        if at < Self::count() {
            *self.__word(at) = word;
        }
    }

    pub fn into_inner(self) -> T {
        self.value
    }
}

macro_rules! aligned {
    ($($name:ident $bytes:literal)*) => {
        $(
            #[repr(C, align($bytes))]
            struct $name<T>(T);
        )*

        fn is_aligned<T, const N: usize>(slice: &[T]) -> bool {
            let bytes = intrinsics::size_of::<[T; N]>();
            $(if const { intrinsics::size_of::<[T; N]>() % $bytes == 0 } {
                return bytes > 0 && intrinsics::address(slice.as_ptr()) & ($bytes - 1) == 0;
            })*
            true
        }

        fn load<T, const N: usize>(from: *const [T; N]) -> [T; N] {
            $(if const { intrinsics::size_of::<[T; N]>() % $bytes == 0 } {
                let whole = intrinsics::read(from as *const $name<[T; N]>);
                return whole.0;
            })*
            intrinsics::read(from)
        }

        fn store<T, const N: usize>(to: *mut [T; N], values: [T; N]) {
            $(if const { intrinsics::size_of::<[T; N]>() % $bytes == 0 } {
                return intrinsics::write(to as *mut $name<[T; N]>, $name(values));
            })*
            intrinsics::write(to, values)
        }
    };
}

aligned!(Aligned16 16 Aligned8 8 Aligned4 4);

pub struct Runs<'a, T, const N: usize>(&'a [[T; N]]);

impl<'a, T: Copy, const N: usize> Runs<'a, T, N> {
    pub fn new(slice: &'a [T]) -> Option<Self> {
        if is_aligned::<T, N>(slice) { Some(Runs(slice.as_chunks::<N>().0)) } else { None }
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn get(&self, run: usize) -> [T; N] {
        load(&self.0[run] as *const [T; N])
    }
}

pub struct RunsMut<'a, T, const N: usize>(&'a mut [[T; N]]);

impl<'a, T: Copy, const N: usize> RunsMut<'a, T, N> {
    pub fn new(slice: &'a mut [T]) -> Option<Self> {
        if is_aligned::<T, N>(slice) { Some(RunsMut(slice.as_chunks_mut::<N>().0)) } else { None }
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn set(&mut self, run: usize, values: [T; N]) {
        store(&mut self.0[run] as *mut [T; N], values);
    }
}
