//! A random `grid_stride` kernel does the same once it is widened. The checked CPU device runs both, and so also
//! refuses an access that is misaligned or outside its slice, and two threads that take the same index.

use super::compiled;
use super::properties::config;
use super::script::Script;
use crate::Valid;
use crate::cpu::{Arg, Error, Launch, Program};
use crate::target::Target;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::TestRunner;
use std::cell::Cell;

/// `b` and `d` are optional, and `c` and `d` are mutable.
const SLICES: [&str; 4] = ["a", "b", "c", "d"];

struct Writer<'a> {
    dice: Script<'a>,
    sizes: [usize; 4],
    /// Nothing may depend on which thread gets which index.
    is_portable: bool,
}

impl Writer<'_> {
    /// Wraps the code that `access` makes of a pointer to an element of a slice, and of its type.
    fn access(&mut self, slice: usize, access: &dyn Fn(&str, &str) -> String) -> String {
        let index = match self.dice.below(12) {
            _ if slice >= 2 && self.is_portable => "i",
            0..8 => "i",
            8 | 9 => "add(i, m)",
            10 => "add(i, 1)",
            _ => "and(load.u64(&mix), 3)",
        };
        let (name, size, label) = (SLICES[slice], self.sizes[slice], self.dice.name());
        let place = format!("element({name}, {index}, {size})");
        let code = match self.dice.below(4) {
            0 if size > 1 => {
                let half = format!("u{}", 4 * size);
                access(&place, &half) + &access(&format!("field({place}, {})", size / 2), &half)
            }
            _ => access(&place, &format!("u{}", 8 * size)),
        };
        let skip = if slice % 2 == 1 {
            format!("if eq({name}.len, {}) {{ break {label} }}", u64::MAX)
        } else {
            String::new()
        };
        format!(
            "block {label} {{ {skip} check(lt({index}, {name}.len), \"{name}: {{}}\", {index}) {code} break {label} }}\n"
        )
    }

    fn statement(&mut self, exit: &str, depth: usize) -> String {
        let condition = self.dice.pick(&["lt(and(load.u64(&mix), 7), 3)", "eq(and(i, 3), 1)", "lt(m, 4)"]);
        let rare = "eq(and(load.u64(&mix), 31), 5)";
        match self.dice.below(11) {
            0..4 => {
                let slice = self.dice.below(4);
                self.access(slice, &|at, ty| {
                    format!("store(&mix, add(mul(load.u64(&mix), 3), cast.u64(load.{ty}({at})))) ")
                })
            }
            4..7 => {
                let slice = 2 + self.dice.below(2);
                self.access(slice, &|at, ty| format!("store({at}, cast.{ty}(add(load.u64(&mix), i))) "))
            }
            7 | 8 if depth < 2 => {
                let (label, yes, no) =
                    (self.dice.name(), self.statement(exit, depth + 1), self.statement(exit, depth + 1));
                format!("block {label} {{ if {condition} {{ {yes} break {label} }} {no} break {label} }}\n")
            }
            9 if !self.is_portable => {
                format!("if {rare} {{ {} }}\n", self.dice.pick(&[exit, "return", "fault(\"{}\", i)"]))
            }
            _ => "store(&sum, add(load.u64(&sum), load.u64(&mix)))\n".to_owned(),
        }
    }

    fn kernel(&mut self) -> String {
        let [a, b, c, d] = self.sizes.map(|size| 8 * size);
        let mut text = format!(
            "kernel k(a: &[u{a}], b: Option<&[u{b}]>, c: &mut [u{c}], d: Option<&mut [u{d}]>, out: &mut [u64], \
             count: &[u64], n: u64, m: u64) {{ slot sum: u64 slot mix: u64 store(&sum, 0u64)\n"
        );
        for _ in 0..=self.dice.below(2) {
            let (exit, turn) = (self.dice.name(), self.dice.name());
            let ends = ["n", "load.u64(count)", "shr(n, 1)"];
            let end = self.dice.pick(&ends[..3 - usize::from(self.is_portable)]);
            let unroll = self.dice.pick(&["", "", "unroll 3"]);
            let body: String =
                (0..=self.dice.below(4)).map(|_| self.statement(&format!("break {exit}"), 0)).collect();
            text += &format!(
                "block {exit} {{ end = {end} loop {turn}(i = stride_start()) {unroll} {{ if le(end, i) {{ break {exit} }}
                 store(&mix, i) {body} continue {turn}(add(i, stride_step())) }} }}\n"
            );
        }
        text + "old = atomic_add(out, load.u64(&sum)) }"
    }
}

/// For each slice, how many elements it lacks, how many its start is from an aligned one, and whether it is `None`.
type Views = [(u64, usize, bool); 4];

/// All of memory afterwards, or the fault's message, line and numbers.
fn run(
    valid: &Valid,
    sizes: [usize; 4],
    views: Views,
    [n, m]: [u64; 2],
    threads: u32,
) -> Result<Vec<u128>, String> {
    const ROOM: usize = 160;
    let mut memory: Vec<u128> =
        (1..=5 * ROOM as u128).map(|at| at.wrapping_mul(u128::MAX / 0x1234_5677)).collect();
    let (first, mut count) = (memory.as_mut_ptr(), n);
    let mut args = Vec::new();
    for (at, (lacks, skipped, is_absent)) in views.into_iter().enumerate() {
        let data = first.wrapping_add(at * ROOM).cast::<u8>().wrapping_add(skipped * sizes[at]);
        let len = (n + 17).saturating_sub(lacks);
        args.push(if is_absent && at % 2 == 1 { Arg::Absent } else { Arg::Slice { data, len } });
    }
    args.push(Arg::Slice { data: first.wrapping_add(4 * ROOM).cast(), len: 1 });
    args.push(Arg::Slice { data: (&raw mut count).cast(), len: 1 });
    args.extend([&n, &m].map(|number| Arg::Value(std::ptr::from_ref(number).cast())));
    let launch =
        Launch { grid: [1; 3], block: [threads, 1, 1], dynamic_shared_bytes: 0, args: &args, checked: true };
    // SAFETY: each slice has a part of `memory` to itself, with room for the longest.
    match unsafe { Program::new(valid, Target::LOWEST).run(&launch) } {
        Ok(()) => Ok(memory),
        // Which of several threads faults first is open.
        Err(Error::Fault(_)) if threads > 1 => Err(String::new()),
        Err(Error::Fault(record)) => Err(format!("{record:?}")),
        Err(error) => panic!("{error}\n{:#}", valid.module()),
    }
}

#[test]
fn widening_keeps_the_meaning() {
    let view =
        (prop_oneof![8 => Just(0), 1 => 0..40u64], prop_oneof![8 => Just(0), 1 => 0..16usize], any::<bool>());
    let offset = prop_oneof![Just(0), Just(16), 0..17u64];
    let launch = ([view.clone(), view.clone(), view.clone(), view], 0..280u64, offset, 1..9u32);
    let (cases, widened) = (Cell::new(0), Cell::new(0));
    let outcome = TestRunner::new(ProptestConfig { max_shrink_iters: 200, ..config() }).run(
        &(vec(any::<u32>(), 90), vec(launch, 4)),
        |(draws, launches)| {
            let mut dice = Script::new(&draws, &[]);
            let largest = 1 + dice.below(4);
            let (sizes, is_portable) = ([(); 4].map(|()| 1 << dice.below(largest)), dice.below(2) == 0);
            let source = Writer { dice, sizes, is_portable }.kernel();
            let before = compiled(&source);
            let after = before.specialize(&|_, _| true);
            cases.set(cases.get() + 1);
            widened.set(widened.get() + usize::from(before.interface().stride_share > 1));
            for (views, n, m, threads) in launches {
                let [expected, found] = [&before, &after]
                    .map(|valid| run(valid, sizes, views, [n, m], if is_portable { threads } else { 1 }));
                prop_assert!(
                    expected == found,
                    "{:?}, not {:?}\n{}\n{:#}",
                    found.err(),
                    expected.err(),
                    source,
                    after.module()
                );
            }
            Ok(())
        },
    );
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
    assert!(3 * widened.get() > cases.get(), "only {widened:?} of {cases:?} kernels were widened");
}
