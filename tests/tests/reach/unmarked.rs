//! Rust's rules for names, on items without a mark. Each value is compared with rustc's.
#![allow(dead_code, unused_imports, non_camel_case_types, reason = "rivals that must lose")]

use kernel_runtime::prelude::*;

mod defaults {
    pub const GAIN: [u32; 2] = [2, 2];
    pub const OTHER: u32 = 1;

    pub fn scale<T: Into<u32>>(x: T) -> u32 {
        2 * x.into()
    }

    pub trait Cost {
        fn cost(self) -> u32;
    }

    impl Cost for u32 {
        fn cost(self) -> u32 {
            1
        }
    }
}

mod private {
    const OTHER: u32 = 500;
}

use {defaults::*, private::*};

const GAIN: [u32; 2] = [10, 10];

fn scale<T: Into<u32>>(x: T) -> u32 {
    10 * x.into()
}

trait Cost {
    fn cost(&self) -> u32;
}

impl Cost for u32 {
    fn cost(&self) -> u32 {
        100
    }
}

#[test]
fn a_declared_name_hides_a_globs() {
    check!(GAIN[1] + scale(3_u8) + OTHER, 41);
    // The hidden trait's method would come first.
    check!(5_u32.cost(), 100);
}

mod own_names {
    use kernel_runtime::prelude::*;

    type f32 = f64;
    struct Grid(u32);

    mod math {
        pub fn erf(x: u32) -> u32 {
            x + 1
        }
    }

    macro_rules! panic {
        () => {
            return 77
        };
    }

    fn process(x: u32) -> u32 {
        if x == 3 {
            panic!()
        }
        (x + 16_777_216) as f32 as u32
    }

    #[test]
    fn hide_those_of_every_prelude() {
        check!(math::erf(Grid(1).0) + process(3) + process(1), 16_777_296);
    }
}

mod field {
    pub trait Modular {
        fn add(self, other: u32) -> u32;
    }

    impl Modular for u32 {
        fn add(self, other: u32) -> u32 {
            (self + other) % 5
        }
    }

    pub struct Inner {
        pub n: u32,
    }

    pub struct Outer {
        n: u32,
        inner: Inner,
    }

    impl Outer {
        pub const NEW: Outer = Outer { n: 1, inner: Inner { n: 50 } };

        fn get(&self) -> u32 {
            self.n
        }
    }

    impl Inner {
        pub fn get(&self) -> u32 {
            7
        }
    }

    impl core::ops::Deref for Outer {
        type Target = Inner;

        fn deref(&self) -> &Inner {
            &self.inner
        }
    }
}

#[test]
fn only_a_trait_in_scope_has_its_methods_called() {
    {
        use field::Modular as _;
        check!(3_u32.add(4), 2);
    }
    {
        use core::ops::Add;
        check!(3_u32.add(4), 7);
    }
}

#[test]
fn a_private_field_or_method_is_passed_over() {
    check!(field::Outer::NEW.n + field::Outer::NEW.get(), 57);
}

#[allow(non_local_definitions)]
fn hides_an_impl() {
    type Alias = field::Outer;

    impl core::ops::Index<usize> for Alias {
        type Output = u32;

        fn index(&self, _: usize) -> &u32 {
            &50
        }
    }
}

const _: () = {
    impl field::Inner {
        fn cost(&self) -> u32 {
            9
        }
    }
};

#[test]
fn an_impl_counts_wherever_it_stands() {
    check!(field::Outer::NEW[0] + field::Outer::NEW.cost(), 59);
}

#[test]
#[allow(non_upper_case_globals, non_snake_case, unreachable_patterns)]
fn a_pattern_compares_with_what_is_a_const_however_it_is_spelt() {
    const three: u32 = 3;
    fn sort(x: u32) -> u32 {
        match x {
            three => 1,
            Other => 10 * Other,
        }
    }
    check!(sort(3) + sort(4), 41);
}

#[test]
fn an_item_of_a_block_hides_a_local_outside_it() {
    fn value() -> u32 {
        let a = || 1;
        let inner = {
            use self::tens::*;
            a()
        };
        inner + a()
    }
    check!(value(), 11);
}

mod tens {
    pub fn a() -> u32 {
        10
    }
}

macro_rules! level {
    () => {
        1
    };
}

mod first {
    pub const LEVEL: u32 = level!();
}

#[macro_use]
mod second {
    macro_rules! level {
        () => {
            20
        };
    }
}

late::define!(level);

mod late {
    macro_rules! define {
        ($old:ident) => {
            const BETWEEN: u32 = $old!();

            macro_rules! newest {
                () => {
                    300
                };
            }
        };
    }
    pub(super) use define;
}

#[test]
fn a_macro_is_found_by_its_place_or_by_its_path() {
    check!(first::LEVEL + BETWEEN + newest!(), 321);
    fn before_its_module() -> u32 {
        let value = inner::double!(4);
        mod inner {
            macro_rules! double {
                ($value:expr) => {
                    $value * 2
                };
            }
            pub(crate) use double;
        }
        value
    }
    check!(before_its_module(), 8);
}

#[test]
fn macros_stand_among_members_and_in_types_and_patterns() {
    macro_rules! same {
        ($($token:tt)*) => { $($token)* };
    }
    macro_rules! getter {
        ($(#[$attr:meta])* $vis:vis $name:ident, $feature:literal, $body:block $item:item) => {
            #[cfg(not(feature = $feature))]
            $(#[$attr])*
            $vis fn $name() -> u32 $body
            $item
        };
    }
    trait Width {
        same!(
            fn width() -> u32;
        );
    }
    impl Width for same!([u8; same!(2)]) {
        same! { fn width() -> same!(u32) { let same!(x) = 1; x + 1 } }
    }
    #[allow(unexpected_cfgs)]
    mod made {
        getter!(#[inline] pub(super) r#try, "absent", { FOUR } const FOUR: u32 = 4;);
    }
    check!(<[u8; 2]>::width() + made::r#try(), 6);
}

macro_rules! twins {
    () => {
        #[kernel_runtime::kernel]
        pub fn twin(out: &mut [u32]) {
            out[0] = VALUE;
        }
    };
}

mod left {
    const VALUE: u32 = 1;
    twins!();
}

mod right {
    const VALUE: u32 = 2;
    twins!();
}

#[test]
fn kernels_with_the_same_tokens_have_their_own_scopes() {
    use crate::{one, run};
    const VALUE: u32 = 3;
    twins!();
    assert_eq!(run(|dev, out| left::twin::launch(dev, one(), out)), 1);
    assert_eq!(run(|dev, out| right::twin::launch(dev, one(), out)), 2);
    assert_eq!(run(|dev, out| twin::launch(dev, one(), out)), 3);
}

struct Log(u32);

impl Log {
    const TRACE: bool = false;

    fn all(&self) -> Vec<u32> {
        std::fs::read("log").unwrap().into_iter().map(u32::from).collect()
    }

    async fn later(&self) {}

    fn count(&self) -> u32 {
        // Only the call gives this number its type.
        let index = 0;
        self.all().swap_remove(index)
    }

    fn get(&self) -> u32 {
        if Self::TRACE {
            println!("{}", self.0);
            let all = self.all();
            return all.len() as u32 + self.count();
        }
        match Self::TRACE {
            true => *Box::new(self.0),
            false if Self::TRACE => self.count(),
            false => self.0,
        }
    }
}

#[test]
fn host_code_is_no_error_unless_it_is_left_after_folding() {
    check!(Log(4).get(), 4);
}

#[test]
fn recursion_ends_at_a_call_with_constant_arguments() {
    fn seeded(seed: u32) -> [u32; 2] {
        let state = [seed.wrapping_mul(3), seed >> 1];
        if state == [0; 2] { seeded(7) } else { state }
    }
    #[kernel]
    fn first(seed: u32, out: &mut [u32]) {
        out[0] = seeded(seed)[0];
    }
    for (seed, wanted) in [(0, 21), (2, 6)] {
        assert_eq!(crate::run(|dev, out| first::launch(dev, crate::one(), seed, out)), wanted);
    }
}

#[test]
fn impls_that_need_their_own_trait_leave_a_type_open() {
    trait Sample<T> {
        fn sample() -> T;
    }
    impl Sample<u32> for () {
        fn sample() -> u32 {
            3
        }
    }
    impl<A, B> Sample<(A, B)> for ()
    where
        (): Sample<A> + Sample<B>,
    {
        fn sample() -> (A, B) {
            (<()>::sample(), <()>::sample())
        }
    }
    fn pair() -> u32 {
        let (a, b): (u32, u32) = <()>::sample();
        a + b
    }
    fn first(bytes: [u8; 5]) -> u32 {
        // SAFETY: the source is longer than a `u32`, and any bytes are one.
        unsafe { core::mem::transmute_copy(&bytes) }
    }
    check!(pair() + first([1, 0, 0, 0, 9]), 7);
}
