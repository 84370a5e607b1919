//! Writes random kernels in the front end's naive manner: slots, copies, small calls and tagged results.

use super::script::Script;

pub const HELPERS: &str = r#"
table odd: u32 = [1, 3, 5, 7]
library fn bump(at: ptr, by: u32) { store(at, add(load.u32(at), by)) }
library fn next(range: ptr) -> bool, u32 {
  item = load.u32(range)
  if lt(item, load.u32(field(range, 4))) { call bump(range, 1) return(true, item) }
  return(false, any(u32))
}
library fn next_odd(range: ptr) -> bool, u32 {
  block exit { loop again {
    tag, item = call next(range)
    if not(tag) { break exit }
    if eq(and(item, 1), 1) { return(true, item) }
    continue again
  } }
  return(false, any(u32))
}
fn halve(x: u32) -> bool, u32 {
  slot copy: u32
  store(&copy, x)
  if eq(and(x, 1), 1) { return(false, any(u32)) }
  return(true, shr(load.u32(&copy), 1))
}
"#;

/// The kernel needs a slice of at least 16 elements.
pub fn naive(draws: &[u32]) -> String {
    let mut writer =
        Writer { script: Script::new(draws, &["load.u32(io)", "load.u32(&a)"]), jumps: Vec::new() };
    writer.script.line(
        "kernel k(io: &mut [u32]) { slot a: [u32; 8] align 8 slot b: [u32; 8] align 8 slot p: ptr".into(),
    );
    writer.script.line("copy(&a, io, 32) align 8 copy(&b, field(io, 32), 32) align 4 store(&p, &b)".into());
    writer.jumps.push(("break all".into(), 0));
    writer.script.line("block all {".into());
    writer.region(4);
    writer.script.line("copy(field(io, 16), &a, 24) align 8 copy(field(io, 40), &b, 24) align 4 }".into());
    writer.script.text + HELPERS
}

struct Writer<'a> {
    script: Script<'a>,
    /// The jump to each enclosing label, and how many values it takes.
    jumps: Vec<(String, usize)>,
}

impl Writer<'_> {
    fn value(&mut self) -> String {
        self.script.value(&["0u32", "1u32", "2u32", "200u32", "4294967295u32"])
    }

    fn condition(&mut self) -> String {
        match self.script.below(9) {
            0 => format!("eq(and({}, 1), 1)", self.value()),
            1 => format!("not({})", self.condition()),
            2 => format!(
                "{}({}, {})",
                self.script.pick(&["and", "or", "xor", "eq"]),
                self.condition(),
                self.condition()
            ),
            3 => format!("le(bitcast.f32({}), bitcast.f32({}))", self.value(), self.value()),
            4 => format!("lt(cast.i8({}), cast.i8({}))", self.value(), self.value()),
            _ => {
                format!("{}({}, {})", self.script.pick(&["lt", "le", "eq", "ne"]), self.value(), self.value())
            }
        }
    }

    /// The address of eight bytes that are aligned to four.
    fn place(&mut self) -> String {
        let base = self.script.pick(&["&a", "&a", "&b", "&b", "io", "load.ptr(&p)"]);
        if self.script.below(12) > 0 || base.starts_with("load") {
            return format!("field({base}, {})", 4 * self.script.below(7));
        }
        let (index, value) = (self.script.name(), self.value());
        self.script.line(format!(
            "{index} = cast.u64(rem({value}, 4)) check(lt({index}, 3), \"index {{}}\", {index})"
        ));
        format!("element(field({base}, 16), {index}, 4)")
    }

    fn expression(&mut self) -> String {
        let narrow = ["u8", "i8", "u16", "i16", "i64", "u64"];
        match self.script.below(12) {
            0..=2 => format!("load.u32({})", self.place()),
            3 => format!("cast.u32(load.{}({}))", self.script.pick(&["u8", "bool", "i32"]), self.place()),
            4 => format!("select({}, {}, {})", self.condition(), self.value(), self.value()),
            5 => format!("cast.u32({})", self.condition()),
            6 => format!(
                "cast.u32(cast.{}(cast.{}({})))",
                self.script.pick(&narrow),
                self.script.pick(&narrow),
                self.value()
            ),
            7 => format!("load.u32(element(&odd, cast.u64(and({}, 3)), 4))", self.value()),
            _ => {
                let op =
                    self.script.pick(&["add", "add", "sub", "sub", "mul", "and", "or", "xor", "min", "shl"]);
                format!("{op}({}, {})", self.value(), self.value())
            }
        }
    }

    /// Statements, a jump and the closing brace.
    fn region(&mut self, depth: usize) {
        let scope = self.script.values.len();
        for _ in 0..self.script.below(3 + depth) {
            if depth > 0 && self.script.below(2) == 1 { self.nest(depth - 1) } else { self.statement() }
        }
        let outward = if self.script.below(4) == 3 { self.script.below(self.jumps.len()) } else { 0 };
        let (jump, count) = self.jumps[self.jumps.len() - 1 - outward].clone();
        let args: Vec<String> = (0..count).map(|_| self.value()).collect();
        let end = match self.script.below(40) {
            39 => format!("fault(\"gave up at {{}}\", {})", self.value()),
            38 => "return".into(),
            _ if jump.contains('(') => format!("{jump} {})", args.join(", ")),
            _ => format!("{jump}({})", args.join(", ")),
        };
        self.script.line(format!("{end} }}"));
        self.script.values.truncate(scope);
    }

    fn statement(&mut self) {
        let line = match self.script.below(16) {
            0..=2 => format!("store({}, {})", self.place(), self.value()),
            3 => format!(
                "store(field(io, {0}), add(mul(load.u32(field(io, {0})), 3), {1}))",
                4 * self.script.below(4),
                self.value()
            ),
            4 => format!("call bump({}, {})", self.place(), self.value()),
            5 => format!(
                "store({}, {})",
                self.place(),
                if self.script.below(2) == 0 {
                    self.condition()
                } else {
                    format!("bitcast.f32({})", self.value())
                }
            ),
            6 => {
                let (to, from) = self.script.pick(&[("&a", "&b"), ("&b", "&a"), ("&a", "io"), ("io", "&b")]);
                let (to_offset, from_offset, size) =
                    (4 * self.script.below(4), 4 * self.script.below(4), 1 + self.script.below(16));
                format!("copy(field({to}, {to_offset}), field({from}, {from_offset}), {size}) align 4")
            }
            7 if self.script.below(3) == 2 => format!("store(&p, {})", self.script.pick(&["&a", "&b", "io"])),
            8 => format!(
                "check(or({}, {}), \"failed with {{}}\", {})",
                self.condition(),
                self.condition(),
                self.value()
            ),
            _ => {
                let (name, expression) = (self.script.name(), self.expression());
                self.script.values.push(name.clone());
                format!("{name} = {expression}")
            }
        };
        self.script.line(line);
    }

    fn labelled(&mut self, header: String, jump: (String, usize), inside: &[String], depth: usize) {
        let scope = self.script.values.len();
        self.script.line(header);
        self.script.values.extend_from_slice(inside);
        self.jumps.push(jump);
        self.region(depth);
        self.jumps.pop();
        self.script.values.truncate(scope);
    }

    fn branch(&mut self, condition: String, inside: &[String], depth: usize) {
        let jump = self.jumps[self.jumps.len() - 1].clone();
        self.labelled(format!("if {condition} {{"), jump, inside, depth);
    }

    fn nest(&mut self, depth: usize) {
        let [label, x, y, z] = [(); 4].map(|()| self.script.name());
        let (value, other, condition) = (self.value(), self.value(), self.condition());
        match self.script.below(7) {
            0 => self.branch(condition, &[], depth),
            1 | 2 => {
                let header = format!("{x}, {y} = block {label} -> u32, u32 {{ if {condition} {{");
                let jump = (format!("break {label}"), 2);
                self.labelled(header, jump.clone(), &[], depth);
                self.labelled(String::new(), jump, &[], depth);
                self.script.values.extend([x.clone(), y]);
                let tag = self.script.below(3);
                match self.script.below(4) {
                    0 => self.branch(format!("ne({x}, {tag})"), &[], depth),
                    1 => self.script.line(format!("check(le({x}, 200), \"tag {{}}\", {value})")),
                    _ => self.labelled(
                        format!("block {z} {{ if eq({x}, {tag}) {{ break {z} }}"),
                        (format!("break {z}"), 0),
                        &[],
                        depth,
                    ),
                }
            }
            3 => {
                let header = format!(
                    "{x}, {y} = call halve({value}) block {label} {{ if not({x}) {{ break {label} }}"
                );
                self.labelled(header, (format!("break {label}"), 0), &[y], depth);
            }
            4 => {
                self.script.line(format!(
                    "slot {z}: [u32; 2] store(&{z}, and({value}, 1)) store(field(&{z}, 4), and({other}, 7))"
                ));
                let next = self.script.pick(&["next", "next_odd"]);
                let header = format!(
                    "block {label} {{ loop again{label} {{ {x}, {y} = call {next}(&{z}) if not({x}) {{ break {label} }}"
                );
                self.labelled(header, (format!("continue again{label}"), 0), &[y], depth);
                self.script.line("}".into());
            }
            _ => {
                let header = format!(
                    "{z} = block {label} -> u32 {{ loop again{label}({x} = 0u32, twin{x} = 0u32, {y} = {value}) {{
                     if le(and({other}, 3), {x}) {{ break {label}({y}) }}"
                );
                let jump =
                    format!("continue again{label}(add({x}, 1), add(twin{x}, {})", 1 + self.script.below(2));
                self.labelled(header, (jump, 1), &[format!("twin{x}"), x, y], depth);
                self.script.line("}".into());
                self.script.values.push(z);
            }
        }
    }
}
