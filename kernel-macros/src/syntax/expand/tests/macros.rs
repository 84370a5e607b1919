//! `macro_rules!`.

use super::{check, only_error};

#[test]
fn fragments_keep_their_precedence() {
    check(
        "macro_rules! m { ($e:expr) => { $e * 2 } } g(m!(1 + 2) * m!(a.b))",
        "g(((1 + 2) * 2) * ((a.b) * 2))",
    );
    check(
        "macro_rules! m { ($p:pat) => { match v { x @ $p => x } } } m!(1 | 2)",
        "match v { x_0 @ (1 | 2) => x_0 }",
    );
    check(
        "macro_rules! m { ($t:ty) => { 1 as $t < <$t>::A + $t::B } } m!(P<u8>)",
        "1 as P::<u8> < <P::<u8>>::A + P::<u8>::B",
    );
}

#[test]
fn repetitions_nest_and_give_back() {
    check(
        "macro_rules! m { ($k:tt $([$($e:expr),* $(,)?])=>+ $(z)* z) => { [$([$($k + $e),*]),+] } }
         m!(9 [1, 2,] => [] => [3] z z)",
        "[[9 + 1, 9 + 2], [], [9 + 3]]",
    );
}

#[test]
fn an_operator_is_one_token() {
    check(
        "macro_rules! m { (< <) => { 0 }; ($a:tt) => { x $a y }; ($a:tt $b:tt) => { x $a$b y } } g(m!(<<=), m!(< <), m!(& &))",
        "g((x <<= y), 0, (x & &y))",
    );
}

#[test]
fn a_fragment_that_is_passed_on_keeps_its_kind() {
    check(
        "macro_rules! kind { (a) => { 0 }; ($i:ident) => { 1 }; ($t:ty) => { 2 }; ($e:expr) => { 3 } }
         macro_rules! m { ($a:tt $i:ident $e:expr, $t:ty) => { [kind!($a), kind!($i), kind!($t), kind!($e)] } }
         m!(a b a, a)",
        "[0, 1, 2, 3]",
    );
}

#[test]
fn invalid_rust_is_left_to_rustc() {
    for body in [
        "macro_rules! m { (a) => {} } m!(b);",
        "macro_rules! m { a } m!(b);",
        "macro_rules! m { ($($a:tt)*) => { $a } } m!(b);",
        "macro_rules! m { () => { + } } m!();",
        r#"panic!("{");"#,
        r#"panic!("{} {}", 1);"#,
        r#"panic!("{a b}");"#,
        "assert_eq!(1);",
    ] {
        assert!(!only_error(&format!("fn f() {{ {body} }}")).to_string().contains("help: "), "{body}");
    }
}
