//! The attributes of `kernel-runtime`, which re-exports them. Depend on that crate, not on this one.
//!
//! Source flows through the modules in this order: `syntax`, `gather`, `resolve`, `types` and `infer`, `lower`,
//! `compile`, `emit`. They share three: `source` ties a unit to its tokens, `program` holds the units that it can
//! see, and `failure` says why it cannot be compiled.

mod compile;
mod emit;
mod failure;
mod gather;
mod infer;
mod lower;
mod program;
mod resolve;
mod source;
mod syntax;
#[cfg(test)]
mod tests;
mod types;

use gather::{Job, Stage, surroundings};
use proc_macro::TokenStream;
use quote::quote;
use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Compiles a function for the GPU, and puts a type with its name in its place.
///
/// The type has `launch(&device, grid, arguments..)` and `kernel()`. A `&[T]` parameter takes a buffer or a view,
/// and any other is passed by value.
///
/// | Option | Meaning |
/// | --- | --- |
/// | `T = [f32, f64]` | The instances of a generic parameter. Every combination is compiled. |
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

/// Lets kernels use a function, const, static, struct, enum, union, type alias, trait, inline module or `extern "C"` block.
///
/// The item stays ordinary Rust that the host can use too. Write the attribute above any `#[derive]`, and put a
/// type that has methods in a `#[device] mod` with its impls. A `#[repr(C)]` struct whose fields are `Plain`, and
/// as visible as itself, becomes `Plain`.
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
    let (input, runtime) = (proc_macro2::TokenStream::from(input), surroundings::runtime());
    let output = guarded(|| {
        syntax::expand::check_nesting(&input)?;
        syntax::expand::ptx::for_rustc(input, &quote!(#runtime::__private::guard))
    });
    output.unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Takes up a job again after rustc or a carrier has added to it.
#[doc(hidden)]
#[proc_macro]
pub fn step(job: TokenStream) -> TokenStream {
    let output = guarded(|| {
        let job = Job::read(job.into()).ok_or_else(gather::foreign)?;
        if job.stage == Stage::Kernel { emit::kernel::step(job) } else { emit::device::step(job) }
    });
    output.unwrap_or_else(syn::Error::into_compile_error).into()
}

/// The versions of rustc and of LLVM that kernels are built with.
#[doc(hidden)]
#[proc_macro]
pub fn build_versions(_: TokenStream) -> TokenStream {
    let (rustc, llvm) = (kernel_ir::llvm::RUSTC_VERSION, kernel_ir::llvm::version());
    quote!((#rustc, #llvm)).into()
}

/// Declares a module of `kernel-runtime` whose source is a part of the built-in library, so that the host and the
/// device run the same code.
#[doc(hidden)]
#[proc_macro]
pub fn portable(visibility_and_name: TokenStream) -> TokenStream {
    let mut visibility: Vec<_> = proc_macro2::TokenStream::from(visibility_and_name).into_iter().collect();
    let name = visibility.pop().expect("the module has a name");
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/library/runtime");
    let file = format!("{folder}/{name}/mod.rs");
    let module = quote!(#[path = #file] #(#visibility)* mod #name;);
    if !surroundings::in_editor() {
        return module.into();
    }
    // rust-analyzer follows no `#[path]` out of a package.
    let output = guarded(|| {
        let mut items = [syn::parse2(module)?];
        syntax::files::write_modules_in(&mut items, folder.as_ref())
            .map_err(|error| syn::Error::new(name.span(), error))?;
        Ok(quote!(#(#items)*))
    });
    output.unwrap_or_else(syn::Error::into_compile_error).into()
}

type Expander =
    fn(proc_macro2::TokenStream, proc_macro2::TokenStream) -> syn::Result<proc_macro2::TokenStream>;

/// After an error the item stays as it is if `keeps_item`, so that its users have no errors of their own.
fn attribute(options: TokenStream, item: TokenStream, expand: Expander, keeps_item: bool) -> TokenStream {
    let (options, item) = (proc_macro2::TokenStream::from(options), proc_macro2::TokenStream::from(item));
    let output = guarded(|| {
        syntax::expand::check_nesting(&options).and_then(|()| syntax::expand::check_nesting(&item))?;
        let item = syntax::expand::hide_unroll(syntax::expand::spell_out_groups(&item));
        // Half-typed code does not parse, and an editor says so by itself.
        if surroundings::in_editor() && syn::parse2::<syn::Item>(item.clone()).is_err() {
            return Ok(item);
        }
        expand(options.clone(), item.clone())
            .or_else(|error| expand(options, syntax::expand::move_where_clauses(&item).ok_or(error)?))
    });
    let fallback = |error: syn::Error| {
        error
            .into_compile_error()
            .into_iter()
            .chain(keeps_item.then_some(item).into_iter().flatten())
            .collect()
    };
    output.unwrap_or_else(fallback).into()
}

fn guarded<T>(work: impl FnOnce() -> syn::Result<T>) -> syn::Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| Err(internal_error(&*panic)))
}

fn internal_error(cause: &dyn Any) -> syn::Error {
    let text = cause
        .downcast_ref::<&str>()
        .map(ToString::to_string)
        .or_else(|| cause.downcast_ref::<String>().cloned());
    let text =
        text.or_else(|| cause.downcast_ref::<std::io::Error>().map(ToString::to_string)).unwrap_or_default();
    let message = format!(
        "internal error: {text}\nhelp: this is a bug in `kernel-runtime`: please report it with this item"
    );
    syn::Error::new(proc_macro2::Span::call_site(), message)
}
