//! Printing from a kernel.

/// Prints a line from a kernel, with the syntax of [`println!`] and the same text.
///
/// ```
/// use kernel_runtime::prelude::*;
///
/// #[kernel]
/// fn report(values: &[f32]) {
///     for i in grid_stride(values.len()) {
///         if values[i] < 0.0 {
///             kprintln!("value {i} is {:8.3}, after {:?}", values[i], &values[..i]);
///         }
///     }
/// }
///
/// # fn main() -> kernel_runtime::Result<()> {
/// let dev = Device::best()?;
/// report::launch(&dev, 3, &dev.upload(&[1.0, 2.0, -3.0])?)?;
/// dev.synchronize()?; // value 2 is   -3.000, after [1.0, 2.0]
/// # Ok(()) }
/// ```
///
/// A thread records its values, and the host formats them and prints them to stdout by the time that
/// `synchronize` or a read of the launch's results returns. Lines are whole, and those of one thread keep their
/// order. Lines that do not fit the buffer are counted in a warning on stderr: `KERNEL_PRINT_BYTES` sets its size.
///
/// It prints numbers, `bool`, `char`, `&str`, pointers, ranges, tuples, arrays, slices, and device types that
/// derive `Debug`. Any other value is a compile error. On the host it is `println!`.
#[macro_export]
macro_rules! kprintln {
    ($($arguments:tt)*) => {
        ::std::println!($($arguments)*)
    };
}
