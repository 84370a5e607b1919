//! Splits the templates of a `ptx!` at their operands, and refuses text that would break the PTX around it.

use super::error;
use proc_macro2::Span;
use serde::{Deserialize, Serialize};
use syn::Result;

#[derive(Serialize, Deserialize)]
pub enum Piece {
    Text(String),
    /// An operand, or one element of it.
    Operand(usize, Option<usize>),
}

const BY_NUMBER: &str =
    "refer to operands as `{}`, `{0}` or `{name}`, and write PTX's own braces as `{{` and `}}`";

/// Each template is a line. `operands` has the name and the place of each.
pub(super) fn parse(templates: &[(String, Span)], operands: &[(Option<String>, Span)]) -> Result<Vec<Piece>> {
    let (mut pieces, mut text, mut next) = (Vec::new(), String::new(), 0);
    // The text with a blank for each operand, and where each template ends in it.
    let (mut bare, mut ends) = (String::new(), Vec::new());
    let mut used = vec![false; operands.len()];
    for (template, span) in templates {
        let mut rest = template.as_str();
        while let Some(first) = rest.chars().next() {
            rest = &rest[first.len_utf8()..];
            match first {
                '{' | '}' if rest.starts_with(first) => rest = &rest[1..],
                '{' if rest.contains('}') => {
                    let (inside, after) = rest.split_once('}').unwrap_or_default();
                    let (operand, element) = reference(inside, operands, &mut next).ok_or_else(|| {
                        error(
                            *span,
                            &format!("`{{{}}}` names no operand", inside.escape_default()),
                            BY_NUMBER,
                        )
                    })?;
                    pieces.extend([Piece::Text(std::mem::take(&mut text)), Piece::Operand(operand, element)]);
                    (used[operand], rest) = (true, after);
                    bare.push(' ');
                    continue;
                }
                '{' | '}' => {
                    return Err(error(*span, &format!("unmatched `{first}` in a template"), BY_NUMBER));
                }
                ' '..='~' | '\t' | '\n' | '\r' => {}
                _ => {
                    let message = format!("PTX cannot contain `{}`", first.escape_default());
                    return Err(error(*span, &message, "use printable ASCII, in comments too"));
                }
            }
            text.push(first);
            bare.push(first);
        }
        text += "\n\t";
        bare.push('\n');
        ends.push((bare.len(), *span));
    }
    pieces.push(Piece::Text(text.trim_end().to_owned()));

    if let Err((at, message, help)) = stands_alone(&bare) {
        let span = ends.iter().find(|end| at < end.0).map_or(templates[0].1, |end| end.1);
        return Err(error(span, &message, help));
    }
    match used.iter().position(|used| !used) {
        Some(unused) => Err(error(operands[unused].1, "the template never uses this operand", BY_NUMBER)),
        None => Ok(pieces),
    }
}

/// What `{inside}` refers to.
fn reference(
    inside: &str,
    operands: &[(Option<String>, Span)],
    next: &mut usize,
) -> Option<(usize, Option<usize>)> {
    let (name, element) = match inside.trim().split_once('[') {
        Some((name, index)) => (name, Some(index.strip_suffix(']')?.parse().ok()?)),
        None => (inside.trim(), None),
    };
    let is_named = |operand: &(Option<String>, Span)| {
        operand.0.as_ref().is_some_and(|own| own.trim_start_matches("r#") == name)
    };
    let operand = match name {
        "" => std::mem::replace(next, *next + 1),
        _ => name.parse().ok().or_else(|| operands.iter().position(is_named))?,
    };
    (operand < operands.len()).then_some((operand, element))
}

/// Checks that `ptx` closes what it opens, and keeps off the compiler's registers. An error starts with its offset.
fn stands_alone(ptx: &str) -> std::result::Result<(), (usize, String, &'static str)> {
    let (mut at, mut open) = (0, Vec::new());
    let unclosed =
        |at, what| (at, format!("this template leaves `{what}` open"), "close it in the same `ptx!`");
    while let Some(&first) = ptx.as_bytes().get(at) {
        let (start, rest) = (at, &ptx[at + 1..]);
        at += 1;
        match first {
            b'/' if rest.starts_with('/') => at += rest.find('\n').unwrap_or(rest.len()),
            b'/' if rest.starts_with('*') => {
                at += 3 + rest[1..].find("*/").ok_or_else(|| unclosed(start, "/*"))?
            }
            b'"' => at += 1 + rest.find('"').ok_or_else(|| unclosed(start, "\""))?,
            b'{' => open.push(start),
            b'}' if open.pop().is_none() => {
                return Err((
                    start,
                    "this template closes a brace that it has not opened".to_owned(),
                    BY_NUMBER,
                ));
            }
            b'%' => {
                let is_word = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '$');
                let name = &rest[..rest.find(|c| !is_word(c)).unwrap_or(rest.len())];
                let kind = name.trim_end_matches(|c: char| c.is_ascii_digit());
                if kind.is_empty() && !name.is_empty() {
                    return Err((start, format!("`%{name}` is no operand here"), BY_NUMBER));
                }
                let is_numbered = kind != name || rest[name.len()..].starts_with('<');
                if is_numbered && matches!(kind, "p" | "rs" | "r" | "rd" | "rq" | "f" | "fd") {
                    let message = format!("`%{name}` is a name that the compiler gives its own registers");
                    return Err((start, message, "name a register without the `%`, as in `.reg .b32 t;`"));
                }
            }
            _ => {}
        }
    }
    open.pop().map_or(Ok(()), |start| Err(unclosed(start, "{{")))
}
