//! Writes the expansions: launch wrappers, compiled kernels, carriers, and the guards that rustc checks.

mod carriers;
mod copy;
pub mod device;
mod embed;
mod foreign;
mod guards;
mod instances;
pub mod kernel;
mod members;
mod options;
mod plain;
mod refusal;
mod wrapper;

use proc_macro2::TokenStream;
use quote::quote;

/// Generated code has the user's spans, so lints would blame the user for it.
fn quiet() -> TokenStream {
    quote! {
        #[allow(warnings, unused, nonstandard_style, deprecated, unused_qualifications, unused_results)]
        #[allow(clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
    }
}
