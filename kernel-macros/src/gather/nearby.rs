//! Tells by indentation which lines of a file are in scope at an attribute.
//!
//! It is asked only where the file as a whole gives a name two meanings, and rustc confirms the one that it picks.

use super::guesses::words;
use proc_macro2::Span;

/// The lines of the attribute's own module in `text`, without the blocks that do not hold the attribute.
pub fn in_scope(text: &str) -> String {
    around(text, Span::call_site().start().line).unwrap_or_default()
}

/// `None` in a macro's definition, which says nothing about where it is called.
fn around(text: &str, line: usize) -> Option<String> {
    let lines: Vec<&str> = text.lines().map(|line| line.split("//").next().unwrap_or(line)).collect();
    let indent = |at: usize| Some((at, lines.get(at)?.find(|c: char| !c.is_whitespace())?));
    let has = |at: usize, word: &str| words(lines[at]).any(|found| found == word);
    let (own, depth) = indent(line.checked_sub(1)?)?;

    let (mut kept, mut level, mut module) = (vec![false; lines.len()], depth, None);
    for (at, found) in (0..own).rev().filter_map(indent) {
        if found < level && has(at, "macro_rules") {
            return None;
        }
        if found < level && has(at, "mod") {
            module.get_or_insert(level);
        }
        level = level.min(found);
        kept[at] = found == level && module.is_none();
    }
    level = depth;
    for (at, found) in (own..lines.len()).filter_map(indent).take_while(|it| it.1 >= module.unwrap_or(0)) {
        level = level.min(found);
        kept[at] = found == level;
    }

    let (mut scope, mut in_import) = (String::new(), false);
    for at in 0..lines.len() {
        if kept[at] || in_import {
            scope.extend([lines[at], "\n"]);
            in_import = (in_import || has(at, "use")) && !lines[at].contains(';');
        }
    }
    Some(scope)
}

#[test]
fn other_modules_and_other_blocks_are_out_of_scope() {
    let text = "use a;\nmod m {\n  use b::{\n    c,\n  };\n  fn f() {\n    use d;\n  }\n  #[kernel]\n  use e;\n}\nuse g;";
    let scope = |line| around(text, line).unwrap().split_whitespace().collect::<Vec<_>>().join(" ");
    assert_eq!(scope(9), "use b::{ c, }; fn f() { } #[kernel] use e;");
    assert_eq!(scope(7), "use b::{ c, }; fn f() { use d; } #[kernel] use e;");
    assert_eq!(scope(12), "use a; mod m { } use g;");
    assert_eq!(around("use a;\nmacro_rules! m {\n  () => {\n    #[kernel]\n  };\n}", 4), None);
}
