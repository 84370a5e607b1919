//! Scopes and hygiene.

use super::check;

#[test]
fn a_binding_starts_after_its_initialiser() {
    check("let x = x; let x = x; { let x = 1; } x", "let x_0 = x; let x_1 = x_0; { let x_2 = 1; } x_1");
    check("let Some(x) = x else { x }; x", "let Some(x_0) = x else { x }; x_0");
    check("for i in i { i; } i", "for i_0 in i { i_0; } i");
    check("let r#type = |x| x; r#type(x)", "let type_1 = |x_0| x_0; type_1(x)");
}

#[test]
fn conditions_bind_in_their_own_branch() {
    check(
        "if let A(x) = x && let B(y) = x && y { x; y } else { x; y }",
        "if let A(x_0) = x && let B(y_1) = x_0 && y_1 { x_0; y_1 } else { x; y }",
    );
    check("while let A(x) = x { x } x", "while let A(x_0) = x { x_0 } x");
    check("match x { x if x => x, _ => x }", "match x { x_0 if x_0 => x_0, _ => x }");
}

#[test]
fn alternatives_share_their_bindings() {
    check(
        "match v { (a, A(b) | B(b)) | (C(b) | D(b), a) => a + b }",
        "match v { (a_0, A(b_1) | B(b_1)) | (C(b_1) | D(b_1), a_0) => a_0 + b_1 }",
    );
}

#[test]
fn capitals_are_paths_only_where_a_pattern_can_fail() {
    check(
        "match v { (None, ref X, Y @ N) => X } let N = 1; N",
        "match v { (None, ref X_0, Y_1 @ N) => X_0 } let N_2 = 1; N_2",
    );
}

#[test]
fn shorthand_is_written_out() {
    check(
        "let P { x, ref mut y } = p; P { x, y, z }",
        "let P { x: x_0, y: ref mut y_1 } = p; P { x: x_0, y: y_1, z: z }",
    );
}

#[test]
fn labels_are_apart_from_locals() {
    check(
        "let a = 1; 'a: loop { 'a: for a in (break 'a a) { continue 'a; } break 'a; }",
        "let a_0 = 1; 'a_1: loop { 'a_2: for a_3 in (break 'a_1 a_0) { continue 'a_2; } break 'a_1; }",
    );
}

#[test]
fn a_macro_sees_the_locals_of_its_definition() {
    check(
        "let x = 1; macro_rules! m { ($e:expr) => { let y = x; y + $e } } let (x, y) = p; m!(x + y); y",
        "let x_0 = 1; let (x_1, y_2) = p; let y_3 = x_0; y_3 + (x_1 + y_2); y_2",
    );
    check(
        "macro_rules! m { ($b:block) => { 'a: loop { $b; break 'a } } } 'a: loop { m!({ break 'a }) }",
        "'a_0: loop { 'a_1: loop { { break 'a_0 }; break 'a_1 } }",
    );
    check("macro_rules! m { () => { g() } } let g = 1; m!()", "let g_0 = 1; g()");
}

#[test]
fn each_expansion_has_its_own_locals() {
    check(
        "macro_rules! m { (; $($v:ident)*) => { [$($v),*] }; ($h:tt $($t:literal)*; $($v:ident)*) =>
            { let raw = $h; m!($($t)*; $($v)* raw) } }
         m!(1 2;)",
        "let raw_0 = 1; let raw_1 = 2; [raw_0, raw_1]",
    );
}

#[test]
fn a_macro_defined_by_a_macro_sees_that_macros_locals() {
    check(
        "macro_rules! outer { () => { let x = 1; macro_rules! inner { ($y:expr) => { x + $y } } } }
         outer!(); let x = 2; inner!(x)",
        "let x_0 = 1; let x_1 = 2; x_0 + x_1",
    );
}

#[test]
fn captures_in_a_macros_format_string_are_hygienic() {
    check(
        r#"let x = 1; macro_rules! m { ($s:expr) => { let x = 2; panic!("{x}"); panic!($s); g("{") } } m!("{x}")"#,
        r#"let x_0 = 1; let x_1 = 2; __kernel::fault("{0}", &(x_1)); __kernel::fault("{0}", &(x_0)); g("{")"#,
    );
}
