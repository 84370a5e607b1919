//! What the attributes' expansions use to find other items, and to have rustc check what they assumed.

/// Answers in a chain of carriers for a path that has none.
#[doc(hidden)]
#[macro_export]
macro_rules! __kernel_missing {
    ([{ $($next:tt)* } $($chain:tt)*] $($job:tt)*) => {
        $($next)*! { [$($chain)*] $($job)* (0) }
    };
}

/// Ends a chain that passed through a carrier, with the first of two outcomes.
#[doc(hidden)]
#[macro_export]
macro_rules! __kernel_found {
    ($chain:tt { $($found:tt)* } $($rest:tt)*) => { $($found)* };
}

/// Answers for a path that has no carrier, with the second of two outcomes.
#[doc(hidden)]
#[macro_export]
macro_rules! __kernel_not_found {
    ($chain:tt $found:tt { $($missing:tt)* }) => { $($missing)* };
}

/// Stands in for a kernel's own `__compiled`, which is missing only after an error.
pub trait Uncompiled {
    fn __compiled() -> &'static crate::Kernel {
        unreachable!("a crate with errors has no code")
    }
}

impl<T> Uncompiled for T {}

/// Tells types apart at compile time, in a way that the macro can work out too.
#[diagnostic::on_unimplemented(
    message = "`{Self}` here is a host type, which hides a device type of that name",
    label = "not marked `#[device]`",
    note = "rename one of the two, or write the path to the device type"
)]
pub trait Identity {
    const ID: u64;
}

impl<T: Identity, const N: usize> Identity for [T; N] {
    const ID: u64 = T::ID.wrapping_mul(31).wrapping_add(N as u64 + 1);
}

/// A type that a literal can have. A bound on `Itself` checks the type without steering its inference.
pub trait Scalar {
    type Itself;
}

macro_rules! scalars {
    ($($ty:ident)*) => {$(
        impl Identity for $ty {
            const ID: u64 = hash(stringify!($ty).as_bytes());
        }

        impl Scalar for $ty {
            type Itself = $ty;
        }
    )*};
}

scalars!(bool char u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64);

#[diagnostic::on_unimplemented(
    message = "this literal has the type `{Self}`, but device code took it for `{Inferred}`",
    note = "give it a suffix, as in `1_{Self}`, and report this as a bug in `kernel-runtime`"
)]
pub trait Same<Inferred> {}

impl<T> Same<T> for T {}

pub const fn literal<Inferred, T: Scalar<Itself: Same<Inferred>>>(value: T) -> T {
    value
}

/// Stands for a panic with these arguments.
pub const fn fault<T>(_args: &T) -> ! {
    panic!("a checked copy never runs")
}

/// Stands for a `ptx!`.
///
/// # Safety
///
/// The PTX keeps Rust's rules, and does only what its operands and options say.
#[track_caller]
pub unsafe fn inline_ptx(_spec: &[u8]) {
    crate::device::device_only("ptx!")
}

/// Uses an operand of `ptx!`, and gives what an output starts as.
pub fn ptx_value<T>(value: T) -> T {
    value
}

/// Stands for an output of `ptx!`.
pub fn uninit<T>() -> T {
    unreachable!("`ptx!` has panicked before")
}

/// Stands for a `kprintln!` with these arguments.
pub fn print<T>(_args: &T) {}

/// The body that a foreign function has on the host.
#[track_caller]
pub fn foreign(name: &str) -> ! {
    panic!("`{name}` is foreign device code, which only a kernel on a GPU can call")
}

pub fn not_hidden_by_an_inherent_method<F>(_derived: F, _found: F) {}

pub const fn kernel_parameter<T: crate::Plain>() {}

pub const fn result_identity<R: Identity>(_function: &impl FnOnce() -> R) -> u64 {
    R::ID
}

pub const fn result_size<R>(_function: &impl FnOnce() -> R) -> usize {
    size_of::<R>()
}

/// # Safety
///
/// `T` has no padding, or this is evaluated at compile time, where padding is an error.
pub const unsafe fn fingerprint<T>(value: &T) -> u64 {
    // SAFETY: the caller promises that every byte is initialised.
    hash(unsafe { std::slice::from_raw_parts(std::ptr::from_ref(value).cast(), size_of::<T>()) })
}

/// FNV-1a, of at most about a thousand of the bytes.
const fn hash(bytes: &[u8]) -> u64 {
    let (mut hash, mut at) = (bytes.len() as u64, 0);
    while at < bytes.len() {
        hash = (hash ^ bytes[at] as u64).wrapping_mul(0x100_0000_01b3);
        at += (bytes.len() / 1024) | 1;
    }
    hash
}
