//! Whatever the limits let through fits the stack, and they let plausible programs through.

use super::super::check_nesting;
use super::{expand, only_error, tokens};

/// The limits aim at 4 MiB. rustc gives a macro at least 8.
const STACK: usize = 4608 << 10;

/// A function body: a start, a part that repeats, a middle, and a part that repeats as often.
type Shape = [&'static str; 4];

fn program([start, open, middle, close]: Shape, count: usize) -> String {
    format!("fn f() {{ {start} {} {middle} {}; }}", open.repeat(count), close.repeat(count))
}

fn accepted(shape: Shape, count: usize) -> bool {
    check_nesting(&tokens(&program(shape, count))).is_ok()
}

#[test]
fn the_deepest_accepted_programs_fit_the_stack() {
    let shapes: &[(usize, Shape)] = &[
        (120, ["", "(", "1", ")"]),
        (120, ["", "{", "1", "}"]),
        (80, ["", "fn g() {", "", "}"]),
        (80, ["", "mod g {", "", "}"]),
        (60, ["", "if a {", "1", "}"]),
        (60, ["", "match a { _ => ", "1", "}"]),
        (60, ["", "g(S { a: ", "1", "})"]),
        (120, ["let", "[", "a", "]"]),
        (120, ["let a:", "(", "u8", ",)"]),
        (200, ["", "!", "a", ""]),
        (90, ["", "&", "a", ""]),
        (90, ["let", "&", "a", ""]),
        (200, ["let", "a @ ", "b", ""]),
        (90, ["let a:", "&'a ", "u8", ""]),
        (60, ["let a:", "A<", "u8", ">"]),
        (30, ["let a:", "A<B<1>, ", "u8", ">"]),
        (50, ["let a:", "<", "A", ">::B"]),
        (60, ["let a:", "fn() -> ", "u8", ""]),
        (20, ["let a:", "A<dyn B<C = ", "u8", ">>"]),
        (100, ["", "|| ", "a", ""]),
        (100, ["", "|a, b|", "a", ""]),
        (100, ["", "a = ", "a", ""]),
        (100, ["", "return ", "a", ""]),
        (100, ["", "if ", "a", " {}"]),
        (100, ["", ".. ", "a", ""]),
        (100, ["use", "a::", "a", ""]),
        (400, ["", "if a < b { 1 } else ", "{}", ""]),
        (900, ["", "-a[1] * b.c() + ", "1", ""]),
        (400, ["", "a < b && ", "c", ""]),
        (400, ["a", ".b()", "", ""]),
        (900, ["a", "?", "", ""]),
        (900, ["a", "()", "", ""]),
        (900, ["a", " as u8", "", ""]),
    ];
    for &(plausible, shape) in shapes {
        assert!(accepted(shape, plausible) && !accepted(shape, 1100), "{shape:?}");
        let counts: Vec<_> = (plausible..1100).collect();
        let deepest = plausible + counts.partition_point(|&count| accepted(shape, count)) - 1;
        let thread = std::thread::Builder::new().name(format!("{shape:?}")).stack_size(STACK);
        let errors = thread.spawn(move || expand(&program(shape, deepest)).1.len());
        assert_eq!(errors.unwrap().join().unwrap(), 0);
    }
}

#[test]
fn long_lists_are_not_deep() {
    for shape in [
        ["[", "-1.0, ", "]", ""],
        ["[", "A << 1 | B, ", "]", ""],
        ["[", "|a, b| g::<u8, A<u8>>(a), ", "]", ""],
        ["", "let a = b < c;", "", ""],
        ["", "if a < b {} ", "", ""],
        ["", "#[inline] fn g<T>() -> &T {} ", "", ""],
        ["", "/// Text.\n", "let a", ""],
        ["match a {", "-1 | A(..) if a < b => {} ", "}", ""],
    ] {
        assert!(accepted(shape, 2000), "{shape:?}");
    }
}

#[test]
fn runaway_macros_get_one_error() {
    for (rule, words) in [
        ("($($t:tt)*) => { m!(); m!(); }", "more than 128"),
        ("($($t:tt)*) => { g(m!()) }", "more than 128"),
        ("($($t:tt)*) => { panic!(m!()) }", "more than 128"),
        ("($($t:tt)*) => { m!($($t)* $($t)*) }", "too much code"),
        ("($($t:tt)*) => { !!!!!!!!!!!!!!!!!!!!!!!!m!() }", "too deeply nested"),
        ("($($t:tt)*) => { {{{{{{{{ m!() }}}}}}}} }", "too deeply nested"),
    ] {
        let source = format!("fn f() {{ macro_rules! m {{ {rule} }} m!(a); m!(a); }}");
        let thread = std::thread::Builder::new().name(rule.to_owned()).stack_size(4 * STACK);
        let error = thread.spawn(move || only_error(&source).to_string()).unwrap().join().unwrap();
        assert!(error.contains(words), "{rule}: {error}");
    }
}
