//! Carriers: macros that have a device item's name, so that `use` brings them along, and that hold its unit.

use crate::syntax::ast::{ItemId, Unit};
use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};

/// The names that std, rustc or our prelude already have in the namespace of macros.
const TAKEN: &str = "allow assert assert_eq assert_ne bench cfg cfg_attr cold collapse_debuginfo column concat \
    coverage dbg debug_assert deny deprecated derive device doc env eprint eprintln expect export_name feature file \
    forbid format fundamental ignore include inline kernel kprintln lang line link linkage marker matches module_path \
    naked optimize panic path pointee print println ptx repr sanitize stable start stringify test todo track_caller \
    unimplemented unreachable unstable used vec warn write writeln Clone Copy Debug Default Eq Hash Ord PartialEq \
    PartialOrd";

/// The carrier's name for an item's.
pub fn name(item: &str) -> String {
    if TAKEN.split(' ').any(|taken| taken == item) { format!("__device_{item}") } else { item.to_owned() }
}

/// The name of a module's own carrier, which is inside it.
pub fn module_name(module: &str) -> String {
    format!("__device_mod_{module}")
}

/// Another version of this crate may mean something else by the same bytes.
const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), ":");

/// Tokens would be many times as large in a crate's metadata, and overrun rust-analyzer's limit.
pub fn encode(unit: &Unit) -> String {
    let bytes = postcard::to_allocvec(unit).expect("a unit is plain data");
    format!("{VERSION}{:016x}{}", unit.id, STANDARD_NO_PAD.encode(bytes))
}

fn split(literal: &str) -> Option<(&str, &str)> {
    literal.trim_matches('"').strip_prefix(VERSION)?.split_at_checked(16)
}

pub fn id(literal: &str) -> Option<u64> {
    u64::from_str_radix(split(literal)?.0, 16).ok()
}

pub fn decode(literal: &str) -> Option<Unit> {
    postcard::from_bytes(&STANDARD_NO_PAD.decode(split(literal)?.1).ok()?).ok()
}

/// The macro's own name, which is unique because a public one lands at the crate's root.
pub fn macro_name(unit: u64, item: ItemId) -> Ident {
    format_ident!("__device_{unit:016x}_{item}")
}

/// Defines the macro that appends `units` to its input and calls the next macro in the chain.
pub fn define(name: &Ident, item: ItemId, units: &[Literal], public: bool) -> TokenStream {
    let export = public.then(|| quote!(#[macro_export]));
    quote! {
        #export
        #[doc(hidden)]
        #[allow(unused_macros, non_local_definitions)]
        macro_rules! #name {
            ([{ $($next:tt)* } $($chain:tt)*] $($job:tt)*) => {
                $($next)*! { [$($chain)*] $($job)* (#item #(#units)*) }
            };
        }
    }
}

pub fn import(vis: &syn::Visibility, path: TokenStream, name: &Ident) -> TokenStream {
    quote!(#[doc(hidden)] #[allow(unused_imports)] #vis use #path as #name;)
}
