//! The attributes of `kernel-runtime`, which re-exports them. Depend on that crate, not on this one.
//!
//! Source flows through the modules in this order: `crates`, `read` with `syntax`, `resolve`, `types` and `infer`,
//! `lower`, `emit`. `compile` drives them. They share two: `program` holds what has been read and worked out, and
//! `failure` says why a kernel cannot be compiled.

mod compile;
mod crates;
mod emit;
mod failure;
mod infer;
mod lower;
mod portable;
mod program;
mod read;
mod resolve;
mod syntax;
#[cfg(test)]
mod tests;
mod types;

use crates::host::{self, Host};
use proc_macro::TokenStream;
use quote::quote;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, PoisonError};

/// Compiles a function for the GPU, and puts a type with its name in its place.
///
/// The type has `launch(&device, grid, arguments..)` and `kernel()`. A `&[T]` parameter takes a buffer or a view,
/// and any other is passed by value.
///
/// | Option | Meaning |
/// | --- | --- |
/// | `T = [f32, f64]` | The instances of a generic parameter. Every combination is compiled. |
/// | `(A, B) = [(f32, f64), (f64, f32)]` | Only these combinations of several. |
/// | `open` | Any crate can add an instance, with `#[kernel] type name = path::to::kernel<Arguments>;`. |
/// | `block = 256`, `block = [16, 16]` | The only block that the kernel can be launched with. |
/// | `max_threads = 256` | The most threads in a block, for a kernel with no `block`. |
/// | `min_blocks = 2` | Use so few registers that a multiprocessor holds this many blocks. Needs `block` or `max_threads`. |
/// | `cluster = 2`, `cluster = [2, 2]` | The blocks in a cluster, where the GPU has clusters. |
/// | `fma` | A multiply and an add may round once. |
/// | `fast_math` | As `fma`, and for `f32`, division, square root and the methods that `fast` has may be approximate. |
/// | `min_sm = 80` | The lowest compute capability that the kernel runs on. |
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, item: TokenStream) -> TokenStream {
    attribute(options, item, emit::kernel::attribute, false)
}

/// Marks an item as written for the device. A kernel can use any item without it.
///
/// The item stays ordinary Rust that the host can use too. In it, and in an inline module's items:
///
/// - A `#[repr(C)]` struct whose fields are `Plain`, and as visible as itself, becomes `Plain`.
/// - A struct with a lifetime can be a kernel's parameter, and `Args` makes its argument.
/// - Loops can have `#[unroll]`.
/// - An `extern "C"` block declares CUDA functions.
#[proc_macro_attribute]
pub fn device(options: TokenStream, item: TokenStream) -> TokenStream {
    attribute(options, item, emit::device::attribute, true)
}

/// Inline PTX, written as `asm!` is. It needs `unsafe`, and on the host it panics.
///
/// | Argument | Meaning |
/// | --- | --- |
/// | `"add.u32 {}, {1}, {b};"` | One or more lines. `{a[1]}` is an element, and `{{` and `}}` are braces. |
/// | `in(reg) x` | A number, `bool` or pointer. An array is written as a list in braces. |
/// | `in(shared) p`, `in(global) p` | A reference or pointer, as an address in that state space. |
/// | `out(reg) x`, `inout(reg) x`, `inout(reg) a => b` | Outputs. `lateout` and `inlateout` may share an input's register. |
/// | `const N` | An integer, written as a number. |
/// | `requires(sm_90a, ptx = 8.0)` | The lowest target and PTX version that have these instructions. |
/// | `options(pure, nomem, readonly)` | Without any, it is volatile and convergent, and may touch all memory. |
///
/// Put it behind a test from `target`, and the kernel still runs on older GPUs and on the CPU device.
#[proc_macro]
pub fn ptx(input: TokenStream) -> TokenStream {
    guarded(|| {
        let (input, runtime) = (proc_macro2::TokenStream::from(input), host::runtime());
        let output = syntax::expand::check_nesting(&input)
            .and_then(|()| syntax::expand::ptx::for_rustc(input, &quote!(#runtime::__private::guard)));
        output.unwrap_or_else(syn::Error::into_compile_error)
    })
}

/// Collects a kernel from the back end.
#[doc(hidden)]
#[proc_macro]
pub fn finish(input: TokenStream) -> TokenStream {
    guarded(|| emit::kernel::finish(input.into()).unwrap_or_else(syn::Error::into_compile_error))
}

/// What `#[device]` adds to a struct.
#[doc(hidden)]
#[proc_macro_derive(DerivePlain)]
pub fn derive_plain(item: TokenStream) -> TokenStream {
    guarded(|| emit::plain::derive(item.into()))
}

/// What `#[device]` adds to a struct with a lifetime.
#[doc(hidden)]
#[proc_macro_derive(DeriveParameter)]
pub fn derive_parameter(item: TokenStream) -> TokenStream {
    guarded(|| emit::compound::derive(item.into()))
}

/// The versions of rustc and of LLVM that kernels are built with.
#[doc(hidden)]
#[proc_macro]
pub fn build_versions(_: TokenStream) -> TokenStream {
    let (rustc, llvm) = (kernel_ir::llvm::RUSTC_VERSION, kernel_ir::llvm::version());
    guarded(|| quote!((#rustc, #llvm)))
}

/// Declares a module of `kernel-runtime` whose source is a part of the built-in library, so that the host and the
/// device run the same code.
#[doc(hidden)]
#[proc_macro]
pub fn portable(visibility_and_name: TokenStream) -> TokenStream {
    guarded(|| portable::module(visibility_and_name.into()).unwrap_or_else(syn::Error::into_compile_error))
}

type Expander =
    fn(proc_macro2::TokenStream, proc_macro2::TokenStream) -> syn::Result<proc_macro2::TokenStream>;

/// After an error the item stays as it is if `keeps_item`, so that its users have no errors of their own.
fn attribute(options: TokenStream, item: TokenStream, expand: Expander, keeps_item: bool) -> TokenStream {
    guarded(|| {
        let (options, item) = (proc_macro2::TokenStream::from(options), proc_macro2::TokenStream::from(item));
        let output = syntax::expand::check_nesting(&options).and_then(|()| {
            syntax::expand::check_nesting(&item)?;
            let item = syntax::expand::hide_unroll(syntax::expand::spell_out_groups(&item));
            // Half-typed code does not parse, and an editor says so by itself.
            if host::host() == Host::Editor && syn::parse2::<syn::Item>(item.clone()).is_err() {
                return Ok(item);
            }
            expand(options.clone(), item.clone())
                .or_else(|error| expand(options, syntax::expand::move_where_clauses(&item).ok_or(error)?))
        });
        let kept = keeps_item.then_some(item).into_iter().flatten();
        output.unwrap_or_else(|error| error.into_compile_error().into_iter().chain(kept).collect())
    })
}

/// Runs a macro, and turns a panic into an error.
fn guarded(work: impl FnOnce() -> proc_macro2::TokenStream) -> TokenStream {
    // While one macro waits for the front end, no other can make tokens.
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
    let output = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|cause| {
        let text = compile::Problem::internal(&*cause).text;
        syn::Error::new(proc_macro2::Span::call_site(), text).into_compile_error()
    });
    output.into()
}
