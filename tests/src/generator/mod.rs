//! A seeded generator of well-typed programs, for comparing a device with rustc.
//!
//! A program is one `#[device]` module that stands alone: some types, some helpers, the functions under test, a
//! kernel that calls them, and a test. A function leaves a digest of each of its variables in a slot of `out`.
//! It ends, and its result does not depend on anything that Rust leaves open, such as the bits of a NaN.
//! Three kernels follow, which are about their indices, then some that are about safety, and one about its arguments.

mod adjacent;
mod crossing;
mod expression;
mod hazards;
mod indexing;
mod iterator;
mod number;
mod pattern;
mod statement;
mod types;

use fastrand::Rng;
use types::{Declared, Ty};

/// The functions under test in a program.
pub const FUNCTIONS: usize = 10;
/// Their integer and float arguments.
pub const INTS: usize = 4;
pub const FLOATS: usize = 2;
/// The length of `out`.
pub const SLOTS: usize = 12;
/// The greatest length of `data`. Most indices into it stay below this.
pub const DATA: usize = 32;

/// The kernels in a program that race, hang or split their warps.
pub const HAZARDOUS_KERNELS: usize = 4;

/// The source of the module `seed_N`. It is the same for the same seed.
pub fn program(seed: u64) -> String {
    let mut generator = Generator { rng: Rng::with_seed(seed), ..Generator::default() };
    let mut items = String::from(include_str!("support.rs"));
    for _ in 0..3 {
        items += &generator.declare_type();
    }
    for _ in 0..3 {
        items += &generator.helper();
    }
    let mut calls = String::new();
    for number in 0..FUNCTIONS {
        items += &generator.function(number);
        calls += &format!("        {number} => f{number}(ints, floats, data, out),\n");
    }

    let mut kernels = String::new();
    for (name, domain) in [("first", "Line"), ("second", "Line"), ("adjacent", "Plane")] {
        let kernel =
            if domain == "Line" { generator.indexing_kernel(name) } else { generator.adjacent_kernel(name) };
        let launch = format!("|dev, grid, [a, b, c], x, y| {name}::launch(dev, grid, a, b, c, x, y)");
        let test = block(&format!("use kernel_tests::bounds::*;\ncheck({seed}, Domain::{domain}, {launch})"));
        kernels += &format!(
            "\n{kernel}\n#[test]\nfn {name}_keeps_its_faults() -> kernel_runtime::Result<()> {test}\n"
        );
    }
    for number in 0..HAZARDOUS_KERNELS {
        kernels += &generator.hazardous_kernel(&format!("hazard_{number}"), seed * 10 + number as u64);
    }
    kernels += &generator.crossing(seed);
    let words = INTS + 1;
    format!(
        "#[allow(warnings, arithmetic_overflow, unconditional_panic, clippy::all)]
mod seed_{seed} {{
use kernel_runtime::prelude::*;

#[device]
mod program {{
{items}
pub fn call(function: u32, ints: [u64; {words}], floats: [f64; {FLOATS}], data: &[i32], out: &mut [u64]) {{
    let data = &data[..ints[{INTS}] as usize];
    match function {{
{calls}        _ => unreachable!(),
    }}
}}
}}

// One variant is enough, and halves the time in LLVM.
#[kernel(block = 64, min_sm = 35)]
fn run(function: u32, ints: &[[u64; {words}]], floats: &[[f64; {FLOATS}]], data: &[i32], out: &mut [u64]) {{
    let i = global_idx().x;
    if i < ints.len() {{
        program::call(function, ints[i], floats[i], data, &mut out[i * {SLOTS}..][..{SLOTS}]);
    }}
}}

#[test]
fn same_as_host() -> kernel_runtime::Result<()> {{
    kernel_tests::generated::check({seed}, program::call, run::launch)
}}
{kernels}}}

"
    )
}

#[derive(Default)]
struct Generator {
    rng: Rng,
    declared: Vec<Declared>,
    helpers: Vec<Callable>,
    /// The few number types that the current function favours, so that its variables meet.
    palette: Vec<Ty>,
    scope: Scope,
    names: usize,
    slots: usize,
}

/// What the code being written can see and do.
#[derive(Clone, Default)]
struct Scope {
    variables: Vec<Variable>,
    closures: Vec<Callable>,
    /// Loop counters, of type `usize` and below 8.
    counters: Vec<String>,
    labels: Vec<String>,
    /// The statement that leaves the function.
    exit: Option<String>,
    /// Whether the function returns an `Option`.
    can_try: bool,
    has_out: bool,
    /// Nothing may panic, because Rust leaves open whether this code runs.
    calm: bool,
}

#[derive(Clone)]
struct Variable {
    /// A place expression.
    name: String,
    ty: Ty,
    mutable: bool,
    /// If not, rustc knows so far only that it is some integer or some float.
    known: bool,
}

#[derive(Clone)]
struct Callable {
    /// The call up to its first generated argument, as in `h1(data, `.
    start: String,
    params: Vec<Ty>,
    result: Ty,
}

impl Generator {
    fn function(&mut self, number: usize) -> String {
        self.start_function();
        self.scope = Scope { exit: Some("return".into()), has_out: true, ..Scope::default() };
        let mut body = String::new();
        for i in 0..INTS + FLOATS {
            let (ty, source) = match i.checked_sub(INTS) {
                None => (self.int_type(), format!("ints[{i}]")),
                Some(i) => (self.float_type(), format!("floats[{i}]")),
            };
            let name = self.bind(&ty, true);
            body += &format!("let mut {name} = {source} as {ty};\n");
        }
        body += &self.statements(6, 2, 0);
        let params =
            format!("ints: [u64; {}], floats: [f64; {FLOATS}], data: &[i32], out: &mut [u64]", INTS + 1);
        format!("\nfn f{number}({params}) {}\n", block(&body))
    }

    fn helper(&mut self) -> String {
        self.start_function();
        self.scope = Scope::default();
        let (name, params) = (self.name("h"), vec![self.number_type(), self.any_type(1)]);
        let result = if self.chance(40) { Ty::Option(self.number_type().into()) } else { self.any_type(1) };
        let list: Vec<_> = params.iter().map(|ty| format!("mut {}: {ty}", self.bind(ty, true))).collect();
        self.scope.exit = Some(format!("return {}", self.inferred(&result, 0)));
        self.scope.can_try = matches!(result, Ty::Option(_));
        let body = self.statements(2, 1, 0) + &self.inferred(&result, 2);
        let source = format!("\nfn {name}(data: &[i32], {}) -> {result} {}\n", list.join(", "), block(&body));
        self.helpers.push(Callable { start: format!("{name}(data, "), params, result });
        source
    }

    fn start_function(&mut self) {
        self.slots = 0;
        self.palette.clear();
        self.palette = vec![self.int_type(), self.int_type(), self.int_type(), self.float_type()];
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    /// Brings a new variable into scope.
    fn bind(&mut self, ty: &Ty, mutable: bool) -> String {
        let name = self.name("v");
        self.scope.variables.push(Variable { name: name.clone(), ty: ty.clone(), mutable, known: true });
        name
    }

    /// Forgets afterwards what `write` adds to the scope.
    fn scoped<R>(&mut self, write: impl FnOnce(&mut Self) -> R) -> R {
        let outer = self.scope.clone();
        let result = write(self);
        self.scope = outer;
        result
    }

    /// For code that runs while something may be borrowed: it changes nothing outside itself.
    fn frozen<R>(&mut self, write: impl FnOnce(&mut Self) -> R) -> R {
        self.scoped(|g| {
            g.scope.variables.iter_mut().for_each(|variable| variable.mutable = false);
            g.scope.labels.clear();
            (g.scope.exit, g.scope.can_try, g.scope.has_out) = (None, false, false);
            write(g)
        })
    }

    fn chance(&mut self, percent: u8) -> bool {
        self.rng.u8(..100) < percent
    }

    fn one_of<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }
}

/// Puts lines between braces.
fn block(lines: &str) -> String {
    lines.lines().fold("{\n".to_owned(), |text, line| text + "    " + line + "\n") + "}"
}
