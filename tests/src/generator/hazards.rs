//! Safe kernels that do what they should not: race, alias shared memory, loop for ever, and split their warps.
//!
//! On the CPU devices a loop that may never end burns `fuel`, and panics with "endless" when that is gone. On a GPU
//! it is left as it is, and `alarm` makes the first block panic after a while, which ends the others.

use super::{Generator, block};

/// What may stand at a place.
#[derive(Clone, Copy)]
struct Place {
    depth: usize,
    /// The compiler takes all running threads of a block to get here.
    is_uniform: bool,
    /// The innermost loop has no barrier, so threads may leave it as they like.
    can_break: bool,
    /// Threads may share what they write.
    races: bool,
}

const PARAMS: &str =
    "alarm: bool, a: usize, b: usize, x: &[u32], y: &mut [u32], few: &mut [u32], flags: &mut [bool]";

/// `commit` has inline PTX, which makes `at_least` false on the CPU devices.
const START: &str = "tensor::copy::commit();
let t = thread_idx().x;
if block_idx().x == 0 {
    if alarm && t == 0 {
        panic!(\"alarm {}\", (0..3000).fold(0, |sum, _| sum ^ atomic::load(&x[0])));
    }
    return;
}
let g = (block_idx().x - 1) * block_dim().x + t;
let (words, bytes, bools) = (shared_slice::<u32>(), shared_slice::<u8>(), shared_slice::<bool>());
let tile = shared::<[u32; 96]>();
let (mut v, mut own, mut fuel) = (x[g % x.len()], [1u32; 8], 0u32);
tile[t] = v;
if t == 0 {
    words.fill(1);
}
sync_threads();
";

const BURN: &str = "if !target::at_least(80) { fuel += 1; assert!(fuel < 600, \"endless\"); }";

impl Generator {
    /// A kernel and its test.
    pub fn hazardous_kernel(&mut self, name: &str, seed: u64) -> String {
        let races = self.chance(50);
        let place = Place { depth: 2, is_uniform: true, can_break: false, races };
        let hazards: String = (0..self.rng.usize(2..5)).map(|_| self.hazard(place)).collect();
        let body = block(&format!("{START}{hazards}y[g] = v ^ own[t % 8];\n"));
        let launch = format!(
            "|dev, grid, alarm, [a, b], x, y, few, flags| {name}::launch(dev, grid, alarm, a, b, x, y, few, flags)"
        );
        let loops = hazards.contains(BURN);
        let test = format!(
            "kernel_tests::hazards::check({seed}, Traits {{ races: {races}, loops: {loops} }}, {launch})"
        );
        let test = block(&format!("use kernel_tests::hazards::Traits;\n{test}"));
        format!(
            "\n#[kernel(min_sm = 80)]\nfn {name}({PARAMS}) {body}\n\n\
             #[test]\nfn {name}_does_no_harm() -> kernel_runtime::Result<()> {test}\n"
        )
    }

    fn hazards(&mut self, place: Place) -> String {
        block(&(0..self.rng.usize(1..3)).map(|_| self.hazard(place)).collect::<String>())
    }

    fn hazard(&mut self, place: Place) -> String {
        let inner = Place { depth: place.depth.saturating_sub(1), ..place };
        let parted = Place { is_uniform: false, ..inner };
        let statement = match self.rng.u8(if place.depth == 0 { 6..20 } else { 0..20 }) {
            0 | 1 => format!("if {} {}", self.test(place), self.hazards(parted)),
            2 => format!("if {} {} else {}", self.test(place), self.hazards(parted), self.hazards(parted)),
            3 => format!(
                "for _ in 0..{} % 4 {}",
                self.word(place),
                self.hazards(Place { can_break: true, ..parted })
            ),
            4 => format!("for _ in 0..a % 3 {}", self.hazards(Place { can_break: false, ..inner })),
            // A promise that may be false.
            5 if place.races && place.is_uniform => {
                format!("if assume_uniform({}) {{\n    sync_threads();\n}}", self.test(place))
            }
            5 | 6 if place.can_break => {
                format!("if {} {{ {}; }}", self.test(place), self.one_of(&["break", "continue"]))
            }
            5 | 6 => format!("if {} {{ y[g] = v; return; }}", self.test(place)),
            7 | 8 if place.is_uniform => {
                "sync_threads();\ntile[t] = v;\nsync_threads();\nv += tile[t / 2];".into()
            }
            7..=11 => self.warp_operation(),
            12 | 13 => self.risky_loop(place),
            14..=16 if place.races => self.racing_match(place),
            17..=19 if place.races => self.racing_access(place),
            14..=16 => format!("own[{} % 8] += v;", self.word(place)),
            17 => format!("for k in 0..b % 7 {{ v += x[x[k] as usize + {} % 3]; }}", self.word(place)),
            _ => format!("v = v * 3 + x[{} % 21];", self.word(place)),
        };
        statement + "\n"
    }

    /// A `usize`, mostly small.
    fn word(&mut self, place: Place) -> String {
        let calm = ["a", "b", "t", "(t / 32)", "(t % 5)", "(a + t)", "(v as usize)", "(x[b % 8] as usize)"];
        let racing = ["(words[0] as usize)", "(bytes[1] as usize)", "(y[0] as usize)", "(tile[0] as usize)"];
        if place.races && self.chance(40) { self.one_of(&racing) } else { self.one_of(&calm) }.into()
    }

    fn test(&mut self, place: Place) -> String {
        let (word, bound) = (self.word(place), self.one_of(&["1", "3", "16", "32", "a", "8 * b"]));
        match self.rng.u8(..6) {
            0 if place.races => self.one_of(&["flags[0]", "bools[0]", "!bools[1]"]).into(),
            0 | 1 => format!("{word} % 2 == 0"),
            2 => format!("{word} >= {bound}"),
            _ => format!("{word} < {bound}"),
        }
    }

    fn warp_operation(&mut self) -> String {
        let mma = "v += tensor::mma(tensor::MatrixA::<u8>::from_words([v; 4]), tensor::MatrixB::from_words([v, 1]), \
                   tensor::Accumulator::splat(0)).0[1] as u32;";
        let operations = [
            "v = warp::sum(v);",
            "v += warp::inclusive_scan(v, u32::max);",
            "v ^= warp::ballot(v % 2 == 0);",
            "v += warp::shuffle_up(v, 1);",
            "v += warp::shuffle_xor(v as u64, 1) as u32;",
            "v += warp::match_any(v % 3);",
            "warp::sync();",
            "for _ in 0..2 { v += warp::any(v % 5 == 0) as u32; }",
            mma,
        ];
        self.one_of(&operations).into()
    }

    /// A loop without effects whose exit condition proves the index after it.
    fn risky_loop(&mut self, place: Place) -> String {
        let word = self.word(place);
        let (first, condition, step, index) = match self.rng.u8(..if place.races { 6 } else { 5 }) {
            0 => ("0usize".into(), "k != end", "k = (k + 1) % 8;", "k"),
            1 => (word.clone(), "k >= 8", "k = (k | 8) + 16;", "k"),
            2 => ("0usize".into(), "k < end", "k = (k + 2) & 6;", "end"),
            3 => ("1usize".into(), "k != end", "k = k * 3 % 8;", "end"),
            4 => (format!("{word} as u8"), "k > 7", "k /= (end % 3 + 1) as u8;", "k as usize"),
            _ => ("0usize".into(), "words[1] as usize % 16 != k", "k = (k + 1) % 8;", "k"),
        };
        let target =
            if place.races && self.chance(70) { "few.last_chunk_mut::<8>()" } else { "Some(&mut own)" };
        format!(
            "if let Some(row) = {target} {{\n    let (mut k, end) = ({first}, {word} % 12);\n    \
             while {condition} {{ {BURN} {step} }}\n    row[{index}] = 666;\n}}"
        )
    }

    fn racing_write(&mut self, place: Place) -> String {
        let word = self.word(place);
        match self.rng.u8(..6) {
            0 => format!("bools[0] = {word} % 2 == 0"),
            1 => "bytes[0] ^= 1".into(),
            2 => "words[0] = !words[0]".into(),
            3 => format!("bytes[1] = ({word} * 37) as u8"),
            4 => format!("words[{word} % 4] = v"),
            _ => "v += atomic::add(&mut words[0], 0x81)".into(),
        }
    }

    /// The guard may change what the arms test, and so may other threads.
    fn racing_match(&mut self, place: Place) -> String {
        let (tested, one, other) = self.one_of(&[
            ("bools[0]", "true", "false"),
            ("bools[1]", "false", "true"),
            ("flags[0]", "true", "false"),
            ("bytes[0]", "0", "1.."),
            ("bytes[1]", "..=127", "128.."),
            ("words[0]", "2..", "0 | 1"),
        ]);
        // rustc lets no guard write what is matched under that name.
        let write = self.racing_write(place);
        let name = &tested[..5];
        let write = if write.contains(name) { "v += atomic::add(&mut y[0], 1)".into() } else { write };
        let (short, long) = self.one_of(&[
            ("[]", "[.., p]"),
            ("[]", "[p, ..]"),
            ("[] | [_]", "[_, p, ..]"),
            ("[] | [_]", "[.., p, _]"),
        ]);
        let end = self.one_of(&["..", "..0", "few_len..", "few_len - few_len.min(1).."]);
        format!(
            "let few_len = few.len();\nmatch (&{tested}, &mut few[{end}]) {{\n    ({one}, _) => v += 1,\n    \
             _ if {{ {write}; false }} => {{}}\n    ({other}, {short}) => v += 2,\n    ({other}, {long}) => *p = 666,\n}}"
        )
    }

    fn racing_access(&mut self, place: Place) -> String {
        let (write, word) = (self.racing_write(place), self.word(place));
        let slice = self.one_of(&["few", "few", "words", "y[..5]"]);
        match self.rng.u8(..11) {
            0 => format!("flags[0] = {word} % 2 == 0;"),
            1 => format!("if (bytes[1] as usize) < few.len() {{ {write}; few[bytes[1] as usize] = 666; }}"),
            2 => format!("few.iter_mut().for_each(|it| *it = (*it * 5 + {word} as u32) % 11);"),
            3 => format!("{slice}.{};", self.one_of(&["sort_unstable()", "sort()", "reverse()"])),
            4 => format!("if let Ok(at) = {slice}.binary_search(&(v % 4)) {{ {slice}[at] = v; }}"),
            5 => format!("let at = {slice}.partition_point(|&it| it < v);\n{slice}[at..].fill(3);"),
            6 => format!(
                "if let Some(at) = {slice}.iter().rposition(|&it| it != 1) {{ {slice}.rotate_left(at); }}"
            ),
            7 => {
                format!("if let Some(it) = few.iter_mut().max_by_key(|it| **it) {{ {write}; *it = v % 7; }}")
            }
            8 => format!(
                "if let Some(pair) = few.last_chunk_mut::<2>() {{ pair[{}] = 666; }}",
                self.one_of(&["bools[1] as usize", "flags[0] as usize"])
            ),
            9 => format!("for part in {slice}.split_mut(|&it| it % 3 == 0) {{ part.fill(v % 5); }}"),
            _ => write + ";",
        }
    }
}
