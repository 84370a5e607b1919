//! The standard library's macros, and `cfg`.

use super::super::format::{Piece, pieces};
use super::check;

#[test]
fn panics_have_rusts_words() {
    check("panic!()", r#"__kernel::fault("explicit panic")"#);
    check("core::todo!()", r#"__kernel::fault("not yet implemented")"#);
    check(
        r#"::std::unreachable!(concat!("{{", 1, "{}"), a + b,)"#,
        r#"__kernel::fault("internal error: entered unreachable code: {{1{0}", &((a + b)))"#,
    );
    check(
        r#"let x = 1; panic!("{x:?} {1} {} {n:*>8.3} {x}", a, n = b)"#,
        r#"let x_0 = 1; __kernel::fault("{2:?} {1} {0} {1:*>8.3} {2}", &(a), &(b), &(x_0))"#,
    );
    check(
        r#"kprintln!("{:0w$.*}", p, x)"#,
        r#"__kernel::print("{1:02$.0$}", &(*::core::convert::identity::<&usize>(&(p))), &(x),
            &(*::core::convert::identity::<&usize>(&(w))))"#,
    );
}

#[test]
fn templates_split() {
    assert_eq!(
        pieces("{{a}}{1:}>3}{0:}."),
        [
            Piece::Text("{a}".into()),
            Piece::Arg(1, "}>3".into()),
            Piece::Arg(0, String::new()),
            Piece::Text(".".into())
        ]
    );
}

#[test]
fn assertions_have_rusts_words() {
    check(
        "assert!(!a[i].g::<u8>(|x|-x,&b)&&c<{d}*2);",
        r#"if !(!a[i].g::<u8>(|x_0| -x_0, &b) && c < { d } * 2) {
            __kernel::fault("assertion failed: !a[i].g::<u8>(|x| -x, &b) && c < {{ d }} * 2")
        };"#,
    );
    check(r#"debug_assert!(a, "no");"#, r#"if false { if !a { __kernel::fault("no") } };"#);
    check(
        r#"let left = 1; assert_ne!(a, b + 1, "{left}");"#,
        r#"let left_0 = 1; match (&a, &(b + 1)) { (left_1, right_2) => if *left_1 == *right_2 {
            __kernel::fault("assertion `left != right` failed: {2}\n  left: {0:?}\n right: {1:?}",
                &(*left_1), &(*right_2), &(left_0))
        } };"#,
    );
}

#[test]
fn other_macros() {
    check("matches!(a, None | Some(1) if b,)", "match a { None | Some(1) if b => true, _ => false }");
    check("(cfg!(yes), cfg!(no), stringify!(a+b))", r#"(true, false, "a + b")"#);
    check("cfg_select! { no => { a } yes => b, _ => { c } }", "b");
    check("core::ptr::addr_of_mut!(a[1])", "&raw mut a[1]");
    check(
        r#"let _ = vec![1]; println!("{}", 1);"#,
        r#"let _ = __kernel::runtime("vec!", "heap"); __kernel::runtime("println!", "line", &(1));"#,
    );
    check("macro_rules! vec { () => { 1 } } vec![]", "1");
}

#[test]
fn cfg_removes_nodes() {
    check(
        "#[cfg(no)] let a = 1;
         #[cfg_attr(yes, cfg(no))] unknown!();
         match [#[cfg(no)] 1, g(#[cfg(no)] 2)] { #[cfg(no)] _ => 1, P { #[cfg(no)] a } => P { #[cfg(no)] a } };
         #[cfg(yes)] { 1 } #[cfg(no)] { 2 }",
        "match [g()] { P {} => P {} }; { 1 }",
    );
}
