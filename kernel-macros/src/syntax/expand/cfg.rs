//! `#[cfg]` and `#[cfg_attr]`: inside an item: removes what they configure out.

use super::tokens::{self, is_punct};
use super::walk::Expander;
use super::{malformed, marks, unroll};
use proc_macro2::TokenStream;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Attribute, Expr, FnArg, GenericParam, Item, Meta, Pat, Stmt};

/// Splits at the commas.
pub fn arguments(tokens: TokenStream) -> Vec<TokenStream> {
    let tokens = tokens::trees(tokens);
    let parts = tokens.split(|tree| is_punct(Some(tree), ','));
    parts.filter(|part| !part.is_empty()).map(|part| part.iter().cloned().collect()).collect()
}

/// The name of an attribute whose path is one word.
pub fn attribute_name(attribute: &Attribute) -> String {
    attribute.path().get_ident().map(marks::name).unwrap_or_default()
}

pub fn is_inline_never(attribute: &Attribute) -> bool {
    matches!(&attribute.meta, Meta::List(list)
        if attribute_name(attribute) == "inline" && marks::strip(list.tokens.clone()).to_string() == "never")
}

impl Expander<'_> {
    pub fn holds(&mut self, predicate: TokenStream) -> bool {
        let predicate = marks::strip(predicate);
        self.around.holds(predicate.clone()).unwrap_or_else(|message| {
            self.errors.push(syn::Error::new_spanned(predicate, message));
            false
        })
    }

    /// Applies a node's `cfg`, `cfg_attr` and `unroll` attributes, and says whether the node stays.
    pub fn keeps(&mut self, node: &mut dyn Attributed) -> bool {
        let Some(attributes) = node.attributes().filter(|all| !all.is_empty()) else { return true };
        let mut at = 0;
        while at < attributes.len() {
            let name = attribute_name(&attributes[at]);
            if name != "cfg" && name != "cfg_attr" {
                at += 1;
                continue;
            }
            let attribute = attributes.remove(at);
            let mut arguments = match &attribute.meta {
                Meta::List(list) => arguments(list.tokens.clone()).into_iter(),
                _ => Vec::new().into_iter(),
            };
            let is_unroll = unroll::is_hidden(arguments.as_slice());
            let Some(predicate) = arguments.next() else {
                self.errors.push(malformed(attribute.span(), "expected a predicate"));
                continue;
            };
            if is_unroll || self.holds(predicate) {
                // What syn cannot parse, such as `unsafe(no_mangle)`, means nothing in a kernel.
                let metas = arguments.filter_map(|tokens| syn::parse2(tokens).ok());
                attributes.splice(at..at, metas.map(|meta| Attribute { meta, ..attribute.clone() }));
            } else if name == "cfg" {
                return false;
            }
        }
        self.unroll(node);
        true
    }

    /// Removes the elements that are configured out.
    pub fn configure<T: Attributed, P>(&mut self, list: &mut Punctuated<T, P>) {
        let mut any = false;
        for pair in list.pairs_mut() {
            any |= pair.into_value().attributes().is_some_and(|attributes| !attributes.is_empty());
        }
        if any {
            let pairs = std::mem::take(list).into_pairs();
            *list = pairs.filter_map(|mut pair| self.keeps(pair.value_mut()).then_some(pair)).collect();
        }
    }
}

/// A node that `#[cfg]` can remove.
pub trait Attributed {
    fn attributes(&mut self) -> Option<&mut Vec<Attribute>>;

    fn loop_body(&mut self) -> Option<&mut syn::Block> {
        None
    }
}

impl Attributed for Stmt {
    fn attributes(&mut self) -> Option<&mut Vec<Attribute>> {
        match self {
            Stmt::Local(syn::Local { attrs, .. }) | Stmt::Macro(syn::StmtMacro { attrs, .. }) => Some(attrs),
            Stmt::Item(item) => item.attributes(),
            Stmt::Expr(expr, _) => expr.attributes(),
        }
    }

    fn loop_body(&mut self) -> Option<&mut syn::Block> {
        match self {
            Stmt::Expr(Expr::ForLoop(syn::ExprForLoop { body, .. }), _)
            | Stmt::Expr(Expr::While(syn::ExprWhile { body, .. }), _)
            | Stmt::Expr(Expr::Loop(syn::ExprLoop { body, .. }), _) => Some(body),
            _ => None,
        }
    }
}

macro_rules! attributed {
    (structs $($name:ident)*) => {$(
        impl Attributed for syn::$name {
            fn attributes(&mut self) -> Option<&mut Vec<Attribute>> {
                Some(&mut self.attrs)
            }
        }
    )*};
    ($name:ident: $($variant:ident)*) => {
        impl Attributed for $name {
            fn attributes(&mut self) -> Option<&mut Vec<Attribute>> {
                #[allow(unreachable_patterns, reason = "only some of syn's enums are exhaustive")]
                match self {
                    $($name::$variant(node) => Some(&mut node.attrs),)*
                    _ => None,
                }
            }
        }
    };
}

attributed!(structs Arm Field FieldPat FieldValue NamedArg Variant);
attributed!(Item: Const Enum ExternCrate Fn ForeignMod Impl Macro Mod Static Struct Trait TraitAlias Type Union Use);
attributed!(FnArg: Receiver Typed);
attributed!(GenericParam: Lifetime Type Const);
attributed!(Pat: Const Ident Lit Macro Or Paren Path Range Reference Rest Slice Struct Tuple TupleStruct Type Wild);
attributed!(
    Expr: Array Assign Async Await Binary Block Break Call Cast Closure Const Continue Field ForLoop Group If Index
    Infer Let Lit Loop Macro Match MethodCall Paren Path Range RawAddr Reference Repeat Return Struct Try TryBlock
    Tuple Unary Unsafe While Yield
);
