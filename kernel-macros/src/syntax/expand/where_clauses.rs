//! rustc takes `type A where Self: Sized = B;` in an impl, with a warning. syn takes only the clause after the type.

use super::tokens::{self, is_punct};
use proc_macro2::{TokenStream, TokenTree};

/// `stream` with each such clause moved, if it has one.
pub fn move_where_clauses(stream: &TokenStream) -> Option<TokenStream> {
    let mut trees = tokens::trees(stream.clone());
    let mut moved = false;
    for tree in &mut trees {
        if let TokenTree::Group(group) = tree
            && let Some(inner) = move_where_clauses(&group.stream())
        {
            *tree = tokens::group(group.delimiter(), group.span(), inner);
            moved = true;
        }
    }
    for statement in trees.split_mut(|tree| is_punct(Some(tree), ';')) {
        let is_word = |tree: &TokenTree, word: &str| matches!(tree, TokenTree::Ident(found) if found == word);
        let Some(start) = statement.iter().rposition(|tree| is_word(tree, "type")) else { continue };
        let Some(clause) = statement[start..].iter().position(|tree| is_word(tree, "where")) else {
            continue;
        };
        let rest = &mut statement[start + clause..];
        if let Some(equals) = outer_equals(rest) {
            rest.rotate_left(equals);
            moved = true;
        }
    }
    moved.then(|| trees.into_iter().collect())
}

/// The position of the first `=` outside angle brackets.
fn outer_equals(trees: &[TokenTree]) -> Option<usize> {
    let mut depth = 0;
    (0..trees.len()).find(|&at| {
        let is = |wanted| is_punct(trees.get(at), wanted);
        let is_arrow = at > 0 && is_punct(trees.get(at - 1), '-');
        depth += i32::from(is('<')) - i32::from(is('>') && !is_arrow);
        depth == 0 && is('=')
    })
}
