//! Each kind of `macro_rules!` fragment takes what it takes in rustc, which expands the same code for the host.

use crate::prelude::*;

same_as_host! {
    where_a_fragment_starts_and_ends(u8, bool) -> [u32; 7];
    a_block_can_stand_anywhere(u32, bool) -> u32;
}

#[device]
fn where_a_fragment_starts_and_ends(_: u8, _: bool) -> [u32; 7] {
    /// A bit for each input, which is set if all of it is one fragment of the kind.
    macro_rules! are {
        ($kind:ident $($input:tt)*) => {{
            macro_rules! is { (($x:$kind)) => { 1 }; ($other:tt) => { 0 }; }
            let mut bits = 0;
            $(bits = 2 * bits + is!($input);)*
            bits
        }};
    }
    /// The same for fragments that another macro has passed on.
    macro_rules! passed {
        ($block:block $item:item $meta:meta, $stmt:stmt, $vis:vis, $ty:ty, $expr:expr) => {{
            macro_rules! braces { ({ a }) => { 1 }; ($other:tt) => { 0 }; }
            are!(expr ($block) ($item) ($meta) ($stmt) ($vis 1) ($ty) ($expr)) << 16
                | are!(ty ($block) ($item) ($meta) ($stmt) ($ty) ($expr)) << 8
                | are!(pat ($block) ($item) ($stmt) ($vis 1) ($expr)) << 1
                | braces!($block)
        }};
    }
    macro_rules! count {
        ($($statement:stmt)*) => { 0 $(+ { stringify!($statement); 1 })* };
    }
    [
        are!(stmt ({ a } - 1) ({ a }.b) (m! {} - 1) (m! {}.b) (m!() - 1) (if a {} else {} * b) (loop {} [1]) (;)),
        count!(let a = 1; match a {} (b) struct A; unsafe {} -1),
        are!(ty (f(x)) (F(a) -> b) (?A) (a + b) (1) (_)) << 8 | are!(path(f(x))(a::<b>)(1)),
        are!(vis () (pub) (pub(crate)) (1)) << 8 | are!(pat (..=1) (1..) (a | b) (| a)),
        are!(expr (_) (const {}) (let a = 1) (..)) << 8 | are!(expr_2021(_)(const {})(a)),
        are!(literal(-1)(true)(a)("s")) << 8 | are!(ident (_) (r#a) (self) ('a)),
        passed!({ a } m! {} a, a, , a, 1 + 2),
    ]
}

#[device]
fn a_block_can_stand_anywhere(n: u32, first: bool) -> u32 {
    let mut sum = 0u32;
    macro_rules! again {
        ($value:expr, $step:stmt, $block:block) => { $step $block $block sum ^= $value * 2; };
    }
    macro_rules! everywhere {
        ($value:block $step:block) => {
            $step $step
            if first $step else $step
            for _ in 0..2 $step
            again!($value, $step, $step);
        };
    }
    everywhere!({ n % 8 + 1 } { sum = sum * 3 + 1 });
    sum
}
