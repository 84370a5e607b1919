//! Writes the calls that ask carriers for their units.

use super::needs::{Need, Role};
use super::{Job, carrier, surroundings};
use crate::source::Source;
use crate::syntax::ast::Namespace;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

/// The needs that are still to be asked for. Globs go first, since they change what other names mean.
pub fn next_round<'n>(job: &mut Job, needs: impl Iterator<Item = &'n Need>) -> Vec<&'n Need> {
    let mut open: Vec<&Need> = needs.filter(|need| !job.asked.contains(&need.key())).collect();
    let is_glob = |need: &&Need| matches!(need.role, Role::Glob { .. });
    if open.iter().any(is_glob) {
        open.retain(is_glob);
    }
    job.asked.extend(open.iter().map(|need| need.key()));
    open
}

/// Calls the first of `macros`, which calls the next, and the last one `step!`.
fn chain(macros: &[TokenStream], job: &Job) -> TokenStream {
    let runtime = surroundings::runtime();
    let (first, rest) = macros.split_first().expect("a round asks for something");
    quote!(#first! { [#({ #rest })* { #runtime::__private::step }] #job })
}

/// Imports a need's carrier as `alias`. If it has none, the import brings in no macro.
fn import(source: &Source, need: &Need, alias: &proc_macro2::Ident) -> TokenStream {
    let (mut globs, mut path) = (need.outside.globs.clone(), need.outside.path.clone());
    if need.is_module() {
        globs.push(std::mem::replace(&mut path, vec![carrier::module_name(need.last())]));
    } else if let Some(last) = path.last_mut() {
        *last = carrier::name(last);
    }
    // An item in another namespace lets the import resolve, so that a misspelt name has only rustc's error.
    let name = source.path(&path[path.len() - 1..], need.node);
    let filler = match need.role {
        _ if path.len() > 1 => None,
        _ if path[0] != need.last() => Some(quote!(enum #name {})),
        _ if need.otherwise.is_some() || !globs.is_empty() => None,
        Role::Named(Some(Namespace::Value)) => Some(quote!(enum #name {})),
        Role::Named(Some(Namespace::Type)) => Some(quote!(fn #name() {})),
        _ => None,
    };
    let filler = filler
        .map(|item| quote!(#[allow(dead_code, nonstandard_style, clippy::all, clippy::pedantic)] #item));
    let (globs, path) = (source.globs(&globs, need.node), source.path(&path, need.node));
    quote!(#globs #filler #[allow(unused_imports, clippy::all, clippy::pedantic)] use #path as #alias;)
}

/// A question inside a block, where an import of the same name further out answers for a missing carrier.
pub struct Probe {
    aliases: Vec<TokenStream>,
    imports: TokenStream,
}

impl Probe {
    pub fn new(source: &Source, needs: &[&Need], job: &Job) -> Probe {
        let aliases: Vec<_> = (job.asked.len() - needs.len()..job.asked.len())
            .map(|index| format_ident!("__carrier{index}"))
            .collect();
        let imports = needs.iter().zip(&aliases).map(|(need, alias)| import(source, need, alias)).collect();
        Probe { aliases: aliases.iter().map(|alias| quote!(#alias)).collect(), imports }
    }

    pub fn ask(&self, job: &Job) -> TokenStream {
        let (runtime, Probe { aliases, imports }) = (surroundings::runtime(), self);
        let call = chain(aliases, job);
        quote!({
            #[allow(unused_imports)]
            use #runtime::{#(__kernel_missing as #aliases),*};
            // The call has a block of its own, or the imports would wait for what it might define.
            { #imports { #call } }
        })
    }
}

/// Comes back to `step!` as late as can be: rustc resolves a new import only when it has nothing else to expand.
pub fn later(job: &Job) -> TokenStream {
    let runtime = surroundings::runtime();
    quote!({ use #runtime::__private::step as __later; { __later! { [] #job } } })
}

/// Asks where items stand, as a device item must to define carriers of its own. Nothing answers for a missing
/// carrier there.
pub fn call(source: &Source, needs: &[&Need], is_module: bool, job: &Job) -> TokenStream {
    let outermost = source.outermost_globs();
    let path = |need: &&Need| {
        let mut path = need.outside.path.clone();
        if need.is_module() {
            path.push(carrier::module_name(need.last()));
        } else if let Some(last) = path.last_mut() {
            *last = carrier::name(last);
        }
        // An inner module's glob is the only way for it to a name that is not the outermost module's.
        if let [glob] = &need.outside.globs[..]
            && is_module
            && !outermost.contains(glob)
        {
            path.splice(..0, glob.iter().cloned());
        }
        source.path(&path, need.node)
    };
    chain(&needs.iter().map(path).collect::<Vec<_>>(), job)
}

/// Gives the items `found` if the need has a carrier, and `missing` if it has none.
pub fn branch(source: &Source, need: &Need, found: TokenStream, missing: TokenStream) -> TokenStream {
    let (runtime, alias) = (surroundings::runtime(), format_ident!("__carrier"));
    let import = import(source, need, &alias);
    quote!(const _: () = {
        #[allow(unused_imports)]
        use #runtime::__kernel_not_found as #alias;
        { #import { #alias! { [{ #runtime::__kernel_found }] { #found } { #missing } } } }
    };)
}
