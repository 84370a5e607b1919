//! Writes random kernels that index a slice, in range and out of it.

use super::script::Script;

/// Like the next, the kernel takes a slice that is not empty and four numbers. Whatever those are, it ends soon.
pub fn nested(draws: &[u32]) -> String {
    let mut writer = Writer::new(draws, false);
    writer.repeat(2);
    writer.statements(1);
    writer.script.text + "}"
}

/// Enough arithmetic on indices to be worth narrowing, and no loop.
pub fn straight(draws: &[u32]) -> String {
    let mut writer = Writer::new(draws, false);
    writer.script.line("check(ne(a, 77), \"first\") check(le(min(b, 9), io.len), \"second\")".into());
    for _ in 0..14 {
        let (name, index) = (writer.script.name(), writer.index(2));
        writer.script.line(format!("{name} = {index}"));
        writer.script.values.push(name.clone());
        let seen = match writer.script.below(12) {
            0..=5 => format!("cast.u32({})", writer.condition()),
            6..=8 => format!(
                "block b -> u32 {{ if lt({name}, io.len) {{ break b(load.u32(element(io, {name}, 4))) }} break b(1) }}"
            ),
            9 | 10 => format!("cast.u32(xor({name}, shr({name}, 32)))"),
            _ => {
                writer.branch(0);
                continue;
            }
        };
        writer.script.line(format!("store(io, add(mul(load.u32(io), 3), {seen}))"));
    }
    writer.script.text + "}"
}

/// Like real kernels: it indexes by its place in the grid, and by few operations that could wrap.
pub fn gridded(draws: &[u32]) -> String {
    let mut writer = Writer::new(draws, true);
    let head = "t = cast.u64(thread_idx_x()) k = cast.u64(block_idx_x()) size = cast.u64(block_dim_x())";
    writer.script.line(format!("{head} i = add(mul(k, size), t)"));
    writer.script.values.extend(["size", "k", "t", "i"].map(String::from));
    for _ in 0..2 {
        if writer.script.below(2) == 0 { writer.repeat(2) } else { writer.branch(2) }
    }
    writer.script.text + "}"
}

struct Writer<'a> {
    /// All its values are `u64`.
    script: Script<'a>,
    /// The sums that enclosing branches test, for indices to use with other grouping.
    indices: Vec<[String; 2]>,
    is_tame: bool,
}

impl<'a> Writer<'a> {
    fn new(draws: &'a [u32], is_tame: bool) -> Self {
        let mut script = Script::new(draws, &["a", "b", "c", "d", "io.len"][..5 - usize::from(is_tame)]);
        script.line("kernel k(io: &mut [u32], a: u64, b: u64, c: u64, d: u64) {".into());
        script.line("slot turns: u32 store(&turns, 0u32)".into());
        Writer { script, indices: Vec::new(), is_tame }
    }

    fn value(&mut self) -> String {
        let constants = ["1u64", "0u64", "1u64", "2u64", "3u64", "8u64", "255u64", "0x8000000000000000u64"];
        self.script.value(&constants[..if self.is_tame { 6 } else { 8 }])
    }

    /// Names a number, or the quotient and remainder of one, so that tests and indices can share it.
    fn define(&mut self) {
        let [name, rest] = [(); 2].map(|()| self.script.name());
        if self.script.below(3) == 0 {
            let (of, by) = (self.index(1), self.script.pick(&["2u64", "3u64", "a", "size", "sub(b, 1)"]));
            let wrapped = format!("sub(add({of}, {by}), {})", self.script.pick(&["1", "2", "c"]));
            let of = self.script.pick(&[of, wrapped]);
            self.script.line(format!(
                "check(ne({by}, 0), \"by zero\") {name} = div({of}, {by}) {rest} = rem({of}, {by})"
            ));
            let whole = format!("sub({of}, mul({name}, {by}))");
            self.script.values.extend([whole, name, rest]);
        } else {
            let index = self.index(2);
            self.script.line(format!("{name} = {index}"));
            self.script.values.push(name);
        }
    }

    fn index(&mut self, depth: usize) -> String {
        if depth == 0 {
            return self.value();
        }
        let [a, b] = [self.script.below(depth), self.script.below(depth)].map(|depth| self.index(depth));
        let ty = self.script.pick(&["u32", "i32", "i64", "u8", "i8"][..if self.is_tame { 3 } else { 5 }]);
        match self.script.below(16) {
            0..=2 => format!("add({a}, {b})"),
            3 | 4 => format!("add(mul({a}, {b}), {})", self.value()),
            5 | 6 => format!("sub({a}, {b})"),
            7 => format!("{}({a}, {b})", self.script.pick(&["min", "max", "and", "or", "xor"])),
            8 if self.script.below(3) == 0 => {
                format!("and({a}, {})", self.script.pick(&[1, 3, 5, !1u64, !3]))
            }
            9 if self.is_tame => format!("{}({a}, {b})", self.script.pick(&["min", "max"])),
            8 => format!(
                "{}({a}, {})",
                self.script.pick(&["shl", "shr", "div", "rem"]),
                self.script.pick(&[1, 2, 7, 63, 65])
            ),
            9 => format!("{}({a}, max({b}, 1))", self.script.pick(&["rem", "div"])),
            10 => format!("select({}, {a}, {b})", self.condition()),
            11 => {
                let op = self.script.pick(&["add", "sub", "mul", "min", "max", "and", "or"]);
                format!("cast.u64({op}(cast.{ty}({a}), cast.{ty}({b})))")
            }
            12 => format!(
                "cast.u64({}(cast.{ty}({a}), {}))",
                self.script.pick(&["shr", "div", "rem", "shl"]),
                self.script.pick(&[2, 3, 9])
            ),
            _ if self.indices.is_empty() => format!("mul({a}, {b})"),
            _ => {
                let [x, y] = self.script.pick(&self.indices);
                self.script.pick(&[
                    format!("add(add({a}, {x}), {y})"),
                    format!("add(add(mul({x}, {a}), {b}), mul({y}, {a}))"),
                ])
            }
        }
    }

    fn condition(&mut self) -> String {
        let (a, b, op) =
            (self.value(), self.value(), self.script.pick(&["lt", "lt", "lt", "le", "le", "ne", "eq"]));
        match self.script.below(8) {
            6 => {
                format!("{op}(cast.{0}({a}), cast.{0}({b}))", self.script.pick(&["i8", "i32", "i64", "u32"]))
            }
            7 => format!("{}({}, {})", self.script.pick(&["and", "or"]), self.condition(), self.condition()),
            _ => format!("{op}({a}, {b})"),
        }
    }

    fn statements(&mut self, depth: usize) {
        let scope = self.script.values.len();
        if self.is_tame && self.script.below(2) == 1 {
            self.define();
        }
        // A guard is the conjunction of its parts, so a wrong one shows best when it has few.
        for _ in 0..self.script.pick(&[1, 1, 1, 2, 3]) {
            match self.script.below(8) {
                4 | 5 if depth > 0 => self.repeat(depth - 1),
                6 | 7 if depth > 0 => self.branch(depth - 1),
                _ => self.access(),
            }
        }
        self.script.values.truncate(scope);
    }

    fn access(&mut self) {
        let (name, depth) = (self.script.name(), self.script.below(3));
        let index = self.index(depth);
        self.script.line(format!("{name} = {index}"));
        let (other, small) = (self.value(), self.script.pick(&[4, 16, 256]));
        match self.script.below(12) {
            8 => {
                return self
                    .script
                    .line(format!("check(le({name}, add({name}, {other})), \"wraps {{}}\", {name})"));
            }
            9 => return self.script.line(format!("check(lt({name}, {small}), \"large {{}}\", {name})")),
            10 => return self.script.line(format!("check(le({other}, {name}), \"small {{}}\", {name})")),
            11 => return self.script.line(format!("check(ne({name}, 0), \"zero\")")),
            _ => self.script.line(format!("check(lt({name}, io.len), \"index {{}}\", {name})")),
        }
        self.script.line(format!(
            "old{name} = load.u32(element(io, {name}, 4)) store(io, add(mul(load.u32(io), 3), old{name}))"
        ));
        if self.script.below(6) == 5 {
            self.script.values.push(format!("cast.u64(and(old{name}, 7))"));
        }
    }

    fn branch(&mut self, depth: usize) {
        let (label, sums) = (self.script.name(), self.indices.len());
        let condition = if self.script.below(2) == 0 {
            self.condition()
        } else {
            let [x, y] = [self.value(), self.value()];
            self.indices.push([x.clone(), y.clone()]);
            format!("lt(add({x}, {y}), {})", self.value())
        };
        // As `if a || b { return }` and `if a && b { return }` leave it.
        if self.script.below(5) == 4 {
            let (other, exit) =
                (self.condition(), self.script.pick(&["return", "return", "fault(\"left\")"]));
            let tests = format!("if not({condition}) {{ break in{label} }} if {other} {{ break in{label} }}");
            let line = self.script.pick(&[
                format!("block {label} {{ block in{label} {{ {tests} break {label} }} {exit} }}"),
                format!("block in{label} {{ {tests} {exit} }}"),
            ]);
            self.script.line(line);
            self.statements(depth);
            return self.indices.truncate(sums);
        }
        self.script.line(format!("block {label} {{ if {condition} {{"));
        self.statements(depth);
        self.indices.truncate(sums);
        self.script.line(format!("break {label} }}"));
        if self.script.below(3) == 2 {
            self.statements(0);
        }
        self.script.line(format!("break {label} }}"));
    }

    fn repeat(&mut self, depth: usize) {
        let [exit, i, done, far] = [(); 4].map(|()| self.script.name());
        let ty = self
            .script
            .pick(&["u64", "u64", "u64", "u32", "i32", "u8", "i8"][..if self.is_tame { 5 } else { 7 }]);
        let start = if self.script.below(2) == 0 { "0u64".into() } else { self.value() };
        let (end, wide, stride, origin) = (self.index(1), self.value(), self.value(), self.value());
        self.script.line(format!(
            "start{i} = cast.{ty}({start}) end{i} = cast.{ty}({end}) step{i} = cast.{ty}({wide})"
        ));
        let left = format!("cast.u64(cast.{}(sub(end, I)))", ty.replace('i', "u"));
        let (is_last, is_last_inclusive) = (format!("le({left}, {wide})"), format!("lt({left}, {wide})"));
        let is_last_signed = format!("le(cast.u64(sub(end, I)), {wide})");
        // The counter's first value, the flag's, the test, and the next value of each.
        let shapes = [
            ["start", "false", "le(end, I)", "add(I, 1)", "false"],
            ["start", "false", "le(end, I)", "add(I, 1)", "false"],
            ["start", "false", "le(end, I)", "add(I, step)", "false"],
            ["start", "false", "lt(end, add(I, step))", "add(I, 2)", "false"],
            ["end", "false", "le(I, start)", "sub(I, 1)", "false"],
            ["end", "false", "lt(I, start)", "sub(I, step)", "false"],
            ["end", "false", "le(I, start)", "shr(I, 1)", "false"],
            ["start", "lt(end, start)", &done, "add(I, 1)", "eq(I, end)"],
            ["end", "lt(end, start)", &done, "sub(I, 1)", "eq(I, start)"],
            ["start", "le(end, start)", &done, "add(I, step)", &is_last],
            ["start", "lt(end, start)", &done, "add(I, step)", &is_last_inclusive],
            ["min(start, end)", "eq(sub(end, min(start, end)), 0)", &done, "add(I, step)", &is_last],
            // The rest are a little wrong on purpose: their flags do not keep the counter in range.
            ["start", "lt(end, start)", &done, "add(I, step)", &is_last],
            ["start", "eq(end, start)", &done, "add(I, step)", &is_last],
            ["start", "le(end, start)", &done, "add(I, step)", &is_last_signed],
            ["start", "false", &done, "add(I, 1)", "eq(I, end)"],
        ];
        let [first, is_done, leaves, next, next_done] = self.script.pick(&shapes).map(|text| named(text, &i));
        // A `continue` is either a second jump to the loop, or a break from a block around its body.
        let (skips, nexts) = (self.script.below(6), format!("next{i}, is_last{i}, far{i}"));
        let body = if skips == 5 {
            format!("n{i}, d{i}, f{i} = block body{i} -> {ty}, bool, u64 {{")
        } else {
            "".into()
        };
        self.script.line(format!(
            "block {exit} {{ loop again{exit}({i} = {first}, {done} = {is_done}, {far} = {origin}) {{ {body}
             if {leaves} {{ break {exit} }}
             store(&turns, add(load.u32(&turns), 1)) if lt(60, load.u32(&turns)) {{ break {exit} }}"
        ));
        self.script.values.extend([far.clone(), format!("cast.u64({i})")]);
        let mut end = format!("continue again{exit}({next}, {next_done}, add({far}, {stride}))");
        if skips >= 4 {
            let condition = self.condition();
            self.script
                .line(format!("next{i} = {next} is_last{i} = {next_done} far{i} = add({far}, {stride})"));
            end = if skips == 5 {
                format!("break body{i}({nexts})")
            } else {
                format!("continue again{exit}({nexts})")
            };
            self.script.line(format!("if {condition} {{ store(io, add(load.u32(io), 1)) {end} }}"));
        }
        self.statements(depth);
        self.script.values.truncate(self.script.values.len() - 2);
        if skips == 5 {
            end += &format!(" }} continue again{exit}(n{i}, d{i}, f{i})");
        }
        self.script.line(format!("{end} }} }}"));
    }
}

/// Puts a loop's own names in place of `I`, `start`, `end` and `step`.
fn named(text: &str, counter: &str) -> String {
    let own = |text: String, word: &str| text.replace(word, &format!("{word}{counter}"));
    ["start", "end", "step"].into_iter().fold(text.replace('I', counter), own)
}
