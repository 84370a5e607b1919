//! Format strings: Rust's, and the plain form that `__kernel::fault` and `__kernel::print` take.

/// A part of a template in which every hole is `{INDEX}` or `{INDEX:spec}`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    Text(String),
    /// The argument's index, and what follows the colon.
    Arg(usize, String),
}

/// Splits the template of a `__kernel::fault` call.
pub fn pieces(template: &str) -> Vec<Piece> {
    let pieces = split(template, &mut |argument, _| argument.parse().ok());
    pieces.unwrap_or_else(|| vec![Piece::Text(template.to_owned())])
}

/// Splits any format string. `index` numbers each argument, and is told whether that is a width or a precision.
/// `None` means malformed.
pub(super) fn split(
    template: &str,
    index: &mut dyn FnMut(&str, bool) -> Option<usize>,
) -> Option<Vec<Piece>> {
    let mut pieces = Vec::new();
    let mut text = String::new();
    let mut rest = template;
    while let Some(at) = rest.find(['{', '}']) {
        text += &rest[..at];
        rest = &rest[at..];
        if rest.starts_with("{{") || rest.starts_with("}}") {
            text += &rest[..1];
            rest = &rest[2..];
            continue;
        }
        rest = rest.strip_prefix('{')?;
        let (argument, after) = rest.split_at(rest.find([':', '}'])?);
        let (spec, after) = match after.strip_prefix(':') {
            Some(spec) => spec.split_at(fill(spec) + spec[fill(spec)..].find('}')?),
            None => ("", after),
        };
        if !text.is_empty() {
            pieces.push(Piece::Text(std::mem::take(&mut text)));
        }
        let spec = map_counts(spec.trim_end(), &mut |_, name| Some(format!("{}$", index(name, true)?)))?;
        pieces.push(Piece::Arg(index(argument.trim(), false)?, spec));
        rest = &after[1..];
    }
    text += rest;
    if !text.is_empty() {
        pieces.push(Piece::Text(text));
    }
    Some(pieces)
}

/// The length of the fill character that `spec` starts with, which may be any character at all.
fn fill(spec: &str) -> usize {
    let mut characters = spec.chars();
    match (characters.next(), characters.next()) {
        (Some(fill), Some('<' | '^' | '>')) => fill.len_utf8(),
        _ => 0,
    }
}

/// What follows the fill, the alignment and the sign.
fn after_sign(spec: &str) -> &str {
    spec[fill(spec)..].trim_start_matches(['<', '^', '>', '+', '-'])
}

/// Whether `spec` has the flag `#`.
pub fn is_alternate(spec: &str) -> bool {
    after_sign(spec).starts_with('#')
}

/// Rewrites the width (0) and the precision (1) where they name an argument. `*` has an empty name.
fn map_counts(spec: &str, replace: &mut dyn FnMut(usize, &str) -> Option<String>) -> Option<String> {
    let mut rest = after_sign(spec).trim_start_matches('#');
    if rest.starts_with('0') && !rest.starts_with("0$") {
        rest = &rest[1..];
    }
    let mut mapped = spec[..spec.len() - rest.len()].to_owned();
    for (position, part) in rest.splitn(2, '.').enumerate() {
        mapped.extend((position == 1).then_some('.'));
        match part.split_once(['$', '*']) {
            Some((name, after)) => mapped.extend([&replace(position, name)?, after]),
            None => mapped += part,
        }
    }
    Some(mapped)
}

/// Takes out of a [`Piece::Arg`]'s spec the indices of the arguments that are its width and its precision.
pub fn without_counts(spec: &str) -> (String, [Option<usize>; 2]) {
    let mut counts = [None; 2];
    let plain = map_counts(spec, &mut |position, index| {
        counts[position] = index.parse().ok();
        // A precision keeps a number for the argument to replace, since a dot cannot stand alone.
        Some("0".repeat(position))
    });
    (plain.unwrap_or_default(), counts)
}

/// The inverse of [`pieces`].
pub(super) fn join(pieces: &[Piece]) -> String {
    let parts = pieces.iter().map(|piece| match piece {
        Piece::Text(text) => text.replace('{', "{{").replace('}', "}}"),
        // In `{0:}>` the brace would be a fill character.
        Piece::Arg(index, spec) if spec.is_empty() => format!("{{{index}}}"),
        Piece::Arg(index, spec) => format!("{{{index}:{spec}}}"),
    });
    parts.collect()
}
