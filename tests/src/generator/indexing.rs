//! Kernels that index by their place in the grid, in loops and under tests, in range and out of it.
//!
//! Each takes three small numbers, reads `x`, and writes only its own element of `y`. It never asks for the length
//! of `x`, so a longer one can only make it fault less.

use super::{Generator, block};

/// The numbers in scope.
#[derive(Clone)]
struct Numbers {
    /// These are small, so loops may run up to them.
    bounds: Vec<String>,
    /// These may also have wrapped.
    all: Vec<String>,
    /// The slices to read.
    slices: Vec<String>,
}

impl Numbers {
    fn with(&self, names: &[&str]) -> Numbers {
        let mut more = self.clone();
        // Twice, so that the latest are used most.
        more.all.extend(names.iter().chain(names).map(|&name| name.to_owned()));
        more
    }
}

impl Generator {
    pub fn indexing_kernel(&mut self, name: &str) -> String {
        let bounds = ["a", "b", "c", "2", "3"].map(String::from).to_vec();
        let outer = Numbers { all: bounds.clone(), bounds, slices: vec!["x".into()] };
        let end = self.one_of(&["y.len()", "y.len()", "a * b", "a * 8 + c"]);
        let numbers = outer.with(&["i"]);
        let body = if self.chance(25) {
            // The kind of loop that gets wide accesses.
            let other = self.one_of(&["i", "i + 1", "i + a", "a", "2 * i", "i / 2"]);
            format!("for i in grid_stride({end}) {{\n    y[i] += x[i] * 3 + x[{other}];\n}}\n")
        } else {
            let work = format!("let mut sum = 1u32;\n{}y[i] = sum;\n", self.accesses(&numbers, 3));
            match self.rng.u8(..3) {
                0 => format!("for i in grid_stride({end}) {}\n", block(&work)),
                1 => format!("let i = global_idx().x;\nif i < {end} {}\n", block(&work)),
                _ => format!("let i = global_idx().x;\nif i >= {end} || i == c {{ return; }}\n{work}"),
            }
        };
        let params = "a: usize, b: usize, c: usize, x: &[u32], y: &mut [u32]";
        format!("#[kernel(min_sm = 35)]\nfn {name}({params}) {}\n", block(&body))
    }

    fn position(&mut self, numbers: &Numbers, depth: usize) -> String {
        if depth == 0 {
            return self.one_of(&numbers.all);
        }
        let (p, q) = (self.position(numbers, depth - 1), self.position(numbers, 0));
        let bound = self.one_of(&numbers.bounds);
        match self.rng.u8(..17) {
            0..3 => format!("({p} * {bound} + {q})"),
            3..6 => format!("({p} + {q})"),
            6 => format!("usize::saturating_sub({p}, {q})"),
            7 => format!("usize::min({p}, {q} + {bound})"),
            8 => format!("({p} {} {bound})", self.one_of(&["/", "%"])),
            9 => format!("(if {q} > 0 {{ {p} + {q} - 1 }} else {{ {p} }})"),
            10 => format!("(({p} as {0} + {q} as {0}) as usize)", self.one_of(&["u32", "i32"])),
            11 => format!("({p} + {bound} - {q})"),
            12 => format!("(({p} + {bound} - {}) % {bound})", self.one_of(&["1", "2", "c"])),
            13 | 14 => {
                let (ty, table) =
                    (self.one_of(&["i8", "i32", "i64"]), self.one_of(&["-1, 0, 1", "0, 2, -2", "3, 1, 0"]));
                let offset = format!("const {{ [{table}{ty}] }}[{q} % 3] as i32");
                format!(
                    "((({p} + {bound}) as i32 + {offset}) as usize{})",
                    self.one_of(&[format!(" % {bound}"), String::new()])
                )
            }
            _ => p,
        }
    }

    /// A binary search, whose bounds may be out of order or negative.
    fn bisection(&mut self, at: &str, bound: &str) -> String {
        let (ty, from) = (self.one_of(&["usize", "usize", "u32", "i32"]), self.one_of(&["0", "0", "c"]));
        let to = self.one_of(&[format!("{bound} * 5"), format!("({at} % 64)")]);
        let middle = self.one_of(&["(low + high) / 2", "(high + low) >> 1", "low + (high - low) / 2"]);
        let [test, raised, lowered] = [
            ["low < high", "middle + 1", "middle"],
            ["low + 1 < high", "middle", "middle"],
            ["high > low + 1", "middle + 1", "middle - 1"],
            ["low <= high", "middle + 1", "middle - 1"],
        ][self.rng.usize(..4)];
        let found = self.one_of(&[
            "",
            "if value == key + 1 { break; }\n",
            "if value % 5 == 0 { low = middle + 1; continue; }\n",
        ]);
        let step = format!(
            "let middle = {middle};\nlet value = x[middle as usize];\n{found}\
             if value < key {{ low = {raised}; }} else {{ high = {lowered}; }}\n"
        );
        let search = format!(
            "let key = 7 * (b + i % 9) as u32;\nlet (mut low, mut high) = ({from} as {ty}, ({to}) as {ty});\n\
             while {test} {}\nsum = sum * 3 + low as u32 + 5 * high as u32;\n",
            block(&step)
        );
        block(&search) + "\n"
    }

    /// A loop around calls of a pure function with a branch, on elements that may be the same and may not change.
    fn branching_calls(&mut self, at: &str, bound: &str) -> String {
        let indices = [at, at, at, "turn", "a"];
        let (first, second) = (self.one_of(&indices), self.one_of(&indices));
        let exit = self.one_of(&["", "", "if turn == c { break; }\n", "if sum % 3 == 0 { continue; }\n"]);
        let rare = self.one_of(&["v / 3", "v / (b as u32 + 1)", "x[v as usize % 4]"]);
        let body = format!("{exit}sum = sum * 3 + mix(x[{first}]);\nsum ^= mix(x[{second}]);\n");
        let code = format!(
            "let mix = |v: u32| if v % 2 == 0 {{ {rare} * 5 + (v << 3) }} else {{ (v ^ v >> 2) * 9 + v * v }};\n\
             for turn in 0..{bound} as usize {}\n",
            block(&body)
        );
        block(&code) + "\n"
    }

    fn accesses(&mut self, numbers: &Numbers, depth: usize) -> String {
        (0..self.rng.usize(1..3)).map(|_| self.access(numbers, depth)).collect()
    }

    fn access(&mut self, numbers: &Numbers, depth: usize) -> String {
        let (name, slice) = (self.name("k"), self.one_of(&numbers.slices));
        let (at, bound) = (self.position(numbers, 1), self.one_of(&numbers.bounds));
        let mut inner = numbers.with(&[&name]);
        let head = match if depth == 0 { 0 } else { self.rng.u8(..19) } {
            0 => return format!("sum = sum * 3 + {slice}[{}];\n", self.position(numbers, 2)),
            1..4 => {
                let (from, step) = (self.one_of(&["0", "0", "1", "i % 3"]), self.one_of(&["2", "b + 1"]));
                inner.bounds.push(format!("({name} + 1)"));
                let range = format!("({from}{}{bound} as usize)", self.one_of(&["..", "..", "..="]));
                format!(
                    "for {name} in {range}{}",
                    self.one_of(&["", "", ".rev()", &format!(".step_by({step})")])
                )
            }
            4 => {
                let body = self.accesses(&inner, depth - 1) + &format!("{name} += 2;\n");
                return format!("let mut {name} = 0usize;\nwhile {name} + 1 < {bound} {}\n", block(&body));
            }
            5 | 6 => format!("let {name}: usize = {at};\nif {name} < {}", self.position(numbers, 1)),
            7 => format!("let {name}: usize = usize::wrapping_sub({at}, 2);\nif {name} < {bound} * 4"),
            8 => format!("let {name}: usize = {at};\nif sum % 2 == 0 || {name} == {bound}"),
            9 => {
                inner =
                    Numbers { slices: vec![name.clone()], all: numbers.bounds.clone(), ..numbers.clone() };
                let range =
                    self.one_of(&[format!("{at}..][..{bound} + 9"), format!("{at}..{at} + {bound} * 5")]);
                format!("let {name} = &x[{range}];\n")
            }
            10 => {
                let items = self.one_of(&[
                    "iter().skip(c).step_by(2).map(|v| v + 1)",
                    "iter().zip(&x[1..]).skip(1).step_by(b + 1).map(|(v, w)| v ^ w)",
                    "windows(2).map(|w| w[0] * w[1])",
                    "chunks_exact(c + 1).map(|w| w[1])",
                ]);
                return format!("sum += x[{at}..][..{bound} + 3].{items}.sum::<u32>();\n");
            }
            11 => {
                let other = self.position(numbers, 1);
                return format!(
                    "sum += x[x[{at}] as usize / 7] ^ x[x[{other}] as usize / 9 + a] ^ x[{bound}];\n"
                );
            }
            14 | 15 => {
                let step = self.one_of(&["", "", ".step_by(2)", ".rev()"]);
                let test = self.one_of(&["", "if x[id] % 3 != 1 ", "if sum % 3 != 1 "]);
                let effect = self.one_of(&["atomic::add(&mut y[i], x[id + b]);", "y[i] ^= x[id + b];"]);
                let body = format!(
                    "let id = x[{name}] as usize / 7;\n{test}{{ {effect} }}\nsum = sum * 3 + y[i];\n"
                );
                return format!("for {name} in ({at} % 64..{bound} * 3){step} {}\n", block(&body));
            }
            16 | 17 => return self.branching_calls(&at, &bound),
            12 | 13 => return self.bisection(&at, &bound),
            _ => format!("let {name} = x[{at}] as usize % 5;\n"),
        };
        format!("{head} {}\n", block(&self.accesses(&inner, depth - 1)))
    }
}
