//! Finds where tokens and bracketed groups end in source text, without making any.
//!
//! Users build this crate unoptimised, and a lexer then takes seconds for a large crate. Most of a crate is
//! between brackets that no kernel looks into, and to skip those takes only a look at each byte:
//!
//! ```text
//! pub fn f(c: char) -> bool { c == '}' /* } */ }
//! --- -- -========= -- ---- ====================     eight atoms
//! ```
//!
//! Text that is not Rust gives atoms of no use, but never a panic.

/// The first position from `at` that is no space and no comment.
pub fn skip_trivia(text: &[u8], mut at: usize) -> usize {
    while at < text.len() {
        at = match text[at] {
            b' ' | b'\t'..=b'\r' => at + 1,
            b'/' if matches!(text.get(at + 1), Some(b'/' | b'*')) => comment_end(text, at),
            _ => break,
        };
    }
    at
}

fn comment_end(text: &[u8], start: usize) -> usize {
    let len = text.len();
    let mut at = start + 2;
    if text[start + 1] == b'/' {
        while at < len && text[at] != b'\n' {
            at += 1;
        }
        return at;
    }
    let mut depth = 1;
    while at + 1 < len {
        match (text[at], text[at + 1]) {
            (b'/', b'*') => depth += 1,
            (b'*', b'/') if depth == 1 => return at + 2,
            (b'*', b'/') => depth -= 1,
            _ => at -= 1,
        }
        at += 2;
    }
    len
}

pub fn is_word(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | 0x80..)
}

/// The end of the word, literal, lifetime, group or punctuation character at `start`.
pub fn atom_end(text: &[u8], start: usize) -> usize {
    match text[start] {
        b'(' | b'[' | b'{' => group_end(text, start),
        b'"' => string_end(text, start),
        b'\'' => char_end(text, start).unwrap_or_else(|| word_end(text, start + 1)),
        byte if is_word(byte) => {
            let end = word_end(text, start);
            if !matches!(text.get(end), Some(b'"' | b'#' | b'\'')) {
                return end;
            }
            let hashes = text[end..].iter().take_while(|&&byte| byte == b'#').count();
            match (&text[start..end], hashes, text.get(end + hashes)) {
                (b"r" | b"br" | b"cr", _, Some(b'"')) | (b"b" | b"c", 0, Some(b'"')) => {
                    string_end(text, end + hashes)
                }
                (b"b", 0, _) => char_end(text, end).unwrap_or(end),
                (b"r", 1, _) => word_end(text, end + 1),
                _ => end,
            }
        }
        _ => start + 1,
    }
}

fn word_end(text: &[u8], mut at: usize) -> usize {
    while at < text.len() && is_word(text[at]) {
        at += 1;
    }
    at
}

fn group_end(text: &[u8], mut at: usize) -> usize {
    let len = text.len();
    let mut depth = 0;
    while at < len {
        match text[at] {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' if depth == 1 => return at + 1,
            b')' | b']' | b'}' => depth -= 1,
            b'"' => at = string_end(text, at) - 1,
            b'\'' => at = char_end(text, at).map_or(at, |end| end - 1),
            b'/' if matches!(text.get(at + 1), Some(b'/' | b'*')) => at = comment_end(text, at) - 1,
            _ => {}
        }
        at += 1;
    }
    len
}

/// What stands before the opening quote says whether the string is raw.
fn string_end(text: &[u8], quote: usize) -> usize {
    let hashes = text[..quote].iter().rev().take_while(|&&byte| byte == b'#').count();
    let before = &text[..quote - hashes];
    let prefix = before.iter().rev().take_while(|&&byte| is_word(byte)).count();
    let is_raw = matches!(&before[before.len() - prefix..], b"r" | b"br" | b"cr");
    let closing = if is_raw { &text[quote - hashes..quote] } else { &[] };
    let mut at = quote + 1;
    while at < text.len() {
        match text[at] {
            b'"' if text[at + 1..].starts_with(closing) => return at + 1 + closing.len(),
            b'\\' if !is_raw => at += 2,
            _ => at += 1,
        }
    }
    text.len()
}

/// `None` for the quote of a lifetime.
fn char_end(text: &[u8], quote: usize) -> Option<usize> {
    let closing = match *text.get(quote + 1)? {
        b'\\' => quote + 3 + text.get(quote + 3..)?.iter().position(|&byte| byte == b'\'')?,
        first => quote + 1 + (first.leading_ones() as usize).max(1),
    };
    (text.get(closing) == Some(&b'\'')).then_some(closing + 1)
}

#[test]
fn brackets_in_comments_and_literals_do_not_count() {
    let atoms = [
        "r#fn",
        "'a",
        "'}'",
        "b'\\''",
        "'é'",
        "\"\\\"{\"",
        "br##\"\"#}\\\"##",
        "-",
        ">",
        "été",
        "{ '{' /* /* } */ } */ // }\n r\"\\\" ['a, \"]\"] '\\u{7d}' }",
    ];
    let text = atoms.join(" /* ( */ // [\n");
    let mut at = 0;
    for atom in atoms {
        let start = skip_trivia(text.as_bytes(), at);
        at = atom_end(text.as_bytes(), start);
        assert_eq!(&text[start..at], atom);
    }
}
