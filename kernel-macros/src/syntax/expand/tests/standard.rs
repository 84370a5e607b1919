//! The standard library's macros, `cfg` and derives.

use super::super::format::{Piece, pieces};
use super::{check, check_items, expand, only_error, print, tokens};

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
    check(
        "\n (cfg!(yes), cfg!(no), line!(), column!(), stringify!(a+b))",
        r#"(true, false, 2u32, 33u32, "a + b")"#,
    );
    check("core::ptr::addr_of_mut!(a[1])", "&raw mut a[1]");
    check(
        r#"let _ = vec![1]; println!("{}", 1);"#,
        r#"let _ = __kernel::runtime("vec!", "heap"); __kernel::runtime("println!", "print");"#,
    );
    check_items(
        "thread_local!(static A: u8 = 1);",
        r#"const _: () = __kernel::runtime("thread_local!", "thread");"#,
    );
    check("macro_rules! vec { () => { 1 } } vec![]", "1");
}

#[test]
fn cfg_removes_nodes() {
    check_items(
        "#[cfg(no)] fn a() { unknown!() }
         mod b { #![cfg(no)] }
         #[cfg_attr(yes, repr(C), cfg_attr(not(no), repr(align(8))))] #[cfg_attr(no, cfg(no))]
         struct C<#[cfg(no)] T>(#[cfg(no)] T, #[cfg(yes)] u8);
         enum D { #[cfg(no)] A, B { #[cfg(no)] a: u8 } }
         impl D { #[cfg(no)] const A: u8 = 1; fn g(#[cfg(no)] a: u8) {
             #[cfg(no)] let a = 1;
             match [#[cfg(no)] 1, g(#[cfg(no)] 2)] { #[cfg(no)] _ => 1, P { #[cfg(no)] a } => P { #[cfg(no)] a } };
             #[cfg(yes)] { 1 } #[cfg(no)] { 2 }
         } }",
        "#[repr(C)] #[repr(align(8))] struct C(u8); enum D { B {} }
         impl D { fn g() { match [g()] { P {} => P {} }; { 1 } } }",
    );
}

#[test]
fn predicates_are_distinct_and_complete() {
    let source =
        "#[cfg(a)] fn f() { #![cfg_attr(b, cfg(a), cfg(c = \"d\"))] cfg!(e,); debug_assert!(cfg!($x)); }";
    let mut found: Vec<_> =
        super::super::predicates(&tokens(source)).iter().map(ToString::to_string).collect();
    found.sort();
    assert_eq!(found, ["a", "b", "c = \"d\"", "debug_assertions", "e"]);
    let assembled = "macro_rules! m { ($p:meta) => { #[cfg($p)] fn f() {} } } m!(unix);";
    assert!(only_error(assembled).to_string().contains("put together by a macro"));
}

#[test]
fn derives_for_a_struct() {
    check_items(
        "#[derive(Hash, core::clone::Clone, PartialEq)] #[repr(C)] #[derive(Ord, Default)] struct S<T = u8>(T, u8);",
        "#[repr(C)] struct S<T = u8>(T, u8);
         #[automatically_derived] impl<T> ::core::clone::Clone for S<T> where T: ::core::clone::Clone {
             fn clone(&self) -> Self {
                 Self { 0: ::core::clone::Clone::clone(&self.0), 1: ::core::clone::Clone::clone(&self.1) }
             }
         }
         #[automatically_derived] impl<T> ::core::cmp::PartialEq for S<T> where T: ::core::cmp::PartialEq {
             fn eq(&self, other_0: &Self) -> bool { (self.0 == other_0.0 && self.1 == other_0.1) }
         }
         #[automatically_derived] impl<T> ::core::cmp::Ord for S<T> where T: ::core::cmp::Ord {
             fn cmp(&self, other_1: &Self) -> ::core::cmp::Ordering {
                 match ::core::cmp::Ord::cmp(&self.0, &other_1.0) {
                     ::core::cmp::Ordering::Equal => {}
                     order_2 => return order_2
                 }
                 ::core::cmp::Ord::cmp(&self.1, &other_1.1)
             }
         }
         #[automatically_derived] impl<T> ::core::default::Default for S<T> where T: ::core::default::Default {
             fn default() -> Self {
                 Self { 0: ::core::default::Default::default(), 1: ::core::default::Default::default() }
             }
         }",
    );
}

#[test]
fn derives_for_an_enum() {
    check_items(
        "macro_rules! m { () => { #[derive(PartialEq, Default)] #[repr(u8)] enum E { A { x: u8 }, #[default] B } } } m!();",
        "#[repr(u8)] enum E { A { x: u8 }, B }
         #[automatically_derived] impl ::core::cmp::PartialEq for E {
             fn eq(&self, other_0: &Self) -> bool {
                 ::intrinsics::discriminant(self) == ::intrinsics::discriminant(other_0) && match (self, other_0) {
                     (Self::A { x: a0_1 }, Self::A { x: b0_2 }) => { (*a0_1 == *b0_2) }
                     _ => true
                 }
             }
         }
         #[automatically_derived] impl ::core::default::Default for E { fn default() -> Self { Self::B } }",
    );
    let (items, errors) = expand("#[derive(Clone, Copy, Eq, PartialOrd)] enum E<T> { A(T), B }", false);
    assert!(errors.is_empty() && items.len() == 5, "{}", print(&items));
}
