//! The unit under an attribute, with the ways back from its nodes to its tokens.

use crate::compile::{Level, Problem};
use crate::gather::{Job, host_items, imports, surroundings};
use crate::syntax::ast::{Node, Path};
use crate::syntax::convert::{self, Converted, occurrences};
use crate::syntax::expand;
use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{quote, quote_spanned};

pub struct Source<'s> {
    /// The expanded syntax.
    pub items: &'s [syn::Item],
    pub own: Converted<'s>,
    /// The units that have been gathered, and the text that carries each.
    pub gathered: Vec<(crate::syntax::ast::Unit, Literal)>,
    /// What is wrong with the syntax and is ours to say.
    pub errors: Vec<syn::Error>,
    /// What rustc should say by itself.
    pub malformed: Option<syn::Error>,
}

impl<'s> Source<'s> {
    pub fn new(job: &Job, items: &'s mut Vec<syn::Item>) -> syn::Result<Self> {
        let (malformed, mut errors): (Vec<_>, Vec<_>) =
            job.expand(items).into_iter().partition(expand::rustc_reports);
        // A macro may have written further kernels into a device module.
        items.iter_mut().for_each(host_items::drop_host_items);
        let mut own = convert::unit(items, false);
        errors.append(&mut own.errors);
        let names = |name: &str| {
            own.mentions.iter().any(|mention| mention.1.segments.iter().any(|segment| segment.name == name))
        };
        own.unit.doubles = names("f64") && !names("f32");
        let scopes = &own.unit.scopes;
        let imports = || (0..scopes.len()).flat_map(|scope| &scopes.get(scope).imports);
        let is_imported = |name: &str| {
            imports().any(|import| import.path.segments.iter().any(|segment| segment.name == name))
        };
        // A macro from another file may have put the item together.
        let span = |(_, path): &(_, Path)| own.nodes[path.node as usize].to_token_stream().into_iter().next();
        let spans = own.mentions.iter().filter_map(span).map(|token| token.span()).chain([Span::call_site()]);
        own.unit.hints = imports::hints(spans, |name| names(name) || is_imported(name));
        (own.unit.id, own.unit.file, own.unit.runtime) =
            (job.id, Span::call_site().file(), surroundings::runtime_name());
        let gathered = job.link(&mut own.unit)?;
        own.unit.poisoned = gathered.iter().any(|unit| unit.0.poisoned);
        Ok(Source { items, own, gathered, errors, malformed: malformed.into_iter().next() })
    }

    /// The spans of a node's first and last tokens.
    pub fn spans(&self, node: Node) -> (Span, Span) {
        let mut spans = self.own.nodes[node as usize].to_token_stream().into_iter().map(|token| token.span());
        let first = spans.next().unwrap_or_else(Span::call_site);
        (first, spans.last().unwrap_or(first))
    }

    pub fn error(&self, node: Node, text: &str) -> TokenStream {
        // An editor gives a macro no file names or lines.
        let text =
            text.replace("\nnote: at :1:1", "").replace("\nnote: called at :1:1", "").replace(" at :1:1", "");
        syn::Error::new_spanned(self.own.nodes[node as usize], text).into_compile_error()
    }

    /// Every error that is certain, and those of `problems` up to `level`.
    pub fn report(&self, problems: &[Problem], level: Level) -> TokenStream {
        let problems = problems.iter().filter(|problem| problem.level <= level);
        let problems = problems.map(|problem| self.error(problem.node, &problem.text));
        self.errors.iter().map(syn::Error::to_compile_error).chain(problems).collect()
    }

    /// A path, as if the user had written it at `node`.
    pub fn path(&self, names: &[String], node: Node) -> TokenStream {
        // An editor would show whatever the path finds for the user's own, the probes' fillers too.
        let span = if surroundings::in_editor() { Span::call_site() } else { self.spans(node).0 };
        let segments = names.iter().map(|name| match name.as_str() {
            "" => None,
            "$crate" => self.own.dollar_crate.clone(),
            name => Some(ident(name, span)),
        });
        let segments = segments.map(|segment| quote!(#segment));
        quote_spanned!(span=> #(#segments)::*)
    }

    pub fn globs(&self, globs: &[Vec<String>], node: Node) -> TokenStream {
        let globs = globs.iter().map(|glob| self.path(glob, node));
        quote!(#(#[allow(unused_imports, clippy::all, clippy::pedantic)] use #globs::*;)*)
    }

    /// The sources of the globs in a device module itself.
    pub fn outermost_globs(&self) -> Vec<Vec<String>> {
        let scopes = &self.own.unit.scopes;
        let imports = (1..scopes.len().min(2)).flat_map(|scope| &scopes.get(scope).imports);
        let names = |path: &crate::syntax::ast::Path| {
            path.segments.iter().map(|segment| segment.name.clone()).collect()
        };
        imports.filter(|import| import.name.is_none()).map(|import| names(&import.path)).collect()
    }
}

/// Raw if it has to be.
pub fn ident(name: &str, span: Span) -> Ident {
    let plain = Ident::new(name, span);
    let is_keyword = name == "gen" || syn::parse2::<Ident>(quote!(#plain)).is_err();
    if is_keyword && !matches!(name, "self" | "Self" | "super" | "crate" | "_") {
        Ident::new_raw(name, span)
    } else {
        plain
    }
}

/// Whether `word` stands anywhere in `syntax`.
pub fn mentions(syntax: &dyn quote::ToTokens, word: &str) -> bool {
    occurrences(syntax.to_token_stream(), word) > 0
}
