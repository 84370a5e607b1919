//! Compares expansions with what they should be, written out by hand.

mod limits;
mod macros;
mod names;
mod standard;

use super::marks::{self, Marks};
use super::{At, Expander, Macro, Rules, Surroundings};
use proc_macro2::TokenStream;
use quote::ToTokens;
use std::cell::RefCell;
use std::rc::Rc;

/// Has the macros that a body defines, and drops its other items. Only `cfg(yes)` holds.
#[derive(Default)]
struct Body {
    marks: Marks,
    macros: RefCell<Vec<(String, syn::Result<Rc<Rules>>)>>,
}

impl Surroundings for Body {
    fn marks(&self) -> &Marks {
        &self.marks
    }

    fn holds(&self, predicate: TokenStream) -> Result<bool, String> {
        Ok(predicate.to_string() == "yes")
    }

    fn find_macro(&self, _: At, path: &[String]) -> Macro {
        let name = path.last().unwrap();
        match self.macros.borrow().iter().enumerate().rfind(|(_, known)| known.0 == *name) {
            Some((index, (_, rules))) => {
                rules.clone().map_or_else(Macro::Unusable, |rules| Macro::Rules(index, rules))
            }
            None => Macro::BuiltIn(name.clone()),
        }
    }

    fn declare(&self, at: At, item: TokenStream) -> (At, Option<usize>) {
        let Ok(syn::ItemMacro { ident: Some(name), mac, .. }) = syn::parse2(item) else { return (at, None) };
        let mut macros = self.macros.borrow_mut();
        macros.push((marks::name(&name), Rules::new(mac.tokens, 2024).map(Rc::new)));
        (at, Some(macros.len() - 1))
    }
}

fn tokens(source: &str) -> TokenStream {
    source.parse().unwrap()
}

fn expand(function: &str) -> (syn::Item, Vec<syn::Error>) {
    let tokens = tokens(function);
    super::check_nesting(&tokens).unwrap();
    let (body, mut item) = (Body::default(), syn::parse2(tokens).unwrap());
    let mut expander = Expander::new(&body, At::default());
    syn::visit_mut::VisitMut::visit_item_mut(&mut expander, &mut item);
    expander.errors.extend(super::rename(&mut item, &body, 0));
    (item, expander.errors)
}

/// Prints an item with the local `__l3_x` as `x_3`, and without the markers of scopes.
fn print(item: &syn::Item) -> String {
    let text = item.to_token_stream().to_string().replace("scope 0u32 ", "");
    let words = text.split_inclusive(|character: char| !character.is_alphanumeric() && character != '_');
    let words = words.map(|word| {
        let end = word.find(|character: char| !character.is_alphanumeric() && character != '_');
        let (name, rest) = word.split_at(end.unwrap_or(word.len()));
        super::local(name).map_or_else(|| word.to_owned(), |(number, name)| format!("{name}_{number}{rest}"))
    });
    words.collect()
}

#[track_caller]
fn check(body: &str, expected: &str) {
    let (item, errors) = expand(&format!("fn f() {{ {body} }}"));
    assert!(errors.is_empty(), "{errors:?}");
    assert_eq!(print(&item), print(&syn::parse_str(&format!("fn f() {{ {expected} }}")).unwrap()));
}

#[track_caller]
fn only_error(source: &str) -> syn::Error {
    let (_, mut errors) = expand(source);
    assert_eq!(errors.len(), 1, "{errors:?}");
    errors.remove(0)
}
