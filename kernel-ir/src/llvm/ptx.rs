//! LLVM's output as a template, with a gap wherever targets differ.

use super::lines::Table;
use super::lower::Use;
use super::machine::BASE;
use super::{doubles, signs};
use crate::ir::Part;
use crate::target::Target;
use std::collections::BTreeSet;

/// Starts a line `@@ use, operands;` that stands for a form from the table of intrinsics, or for inline PTX.
pub(super) const PLACEHOLDER: &str = "@@ ";

const READ_ONLY_LOAD: &str = "ld.global.nc";

#[derive(Debug, Default)]
pub(super) struct Template {
    /// Each gap, with the text before it.
    gaps: Vec<(String, Gap)>,
    rest: String,
}

#[derive(Debug)]
enum Gap {
    /// The name of a load from memory that nothing writes.
    ReadOnlyLoad,
    /// A whole `shf` statement.
    FunnelShift(String),
    Instruction {
        used: usize,
        operands: Vec<String>,
    },
}

impl Template {
    /// Drops LLVM's header and comments.
    pub fn new(ptx: &str) -> Template {
        let body = ptx.split_once(".address_size 64").map_or(ptx, |(_, body)| body);
        let mut lines = statements(body);
        let mut places = Table::take(&mut lines);
        let (literals, pool) = if body.contains(", 0d") { doubles::pool(&lines) } else { Default::default() };
        let edits = [signs::repairs(&lines), fall_throughs(&lines), literals].concat();
        for (index, line) in &edits {
            lines[*index] = line;
        }

        let mut template = Template { gaps: Vec::new(), rest: pool };
        for (index, line) in lines.into_iter().enumerate() {
            places.write(index, &mut template.rest);
            match line.as_bytes() {
                [] => continue,
                [b'\t', b'@', b'@', ..] => {
                    let fields = line[1 + PLACEHOLDER.len()..].trim_end_matches(';');
                    let mut fields = fields.split(", ").map(str::to_owned);
                    let used = fields.next().and_then(|used| used.parse().ok()).expect("`lower` wrote it");
                    template.gap(Gap::Instruction { used, operands: fields.collect() });
                }
                [b'\t', b'l', b'd', ..] if line[1..].starts_with(READ_ONLY_LOAD) => {
                    template.gap(Gap::ReadOnlyLoad);
                    template.rest += &line[1 + READ_ONLY_LOAD.len()..];
                }
                [b'\t', b's', b'h', b'f', b'.', ..] => template.gap(Gap::FunnelShift(line[1..].to_owned())),
                _ => template.rest += super::detours::around(line).as_deref().unwrap_or(line),
            }
            template.rest.push('\n');
        }
        template.rest += &places.files;
        template
    }

    fn gap(&mut self, gap: Gap) {
        self.rest.push('\t');
        self.gaps.push((std::mem::take(&mut self.rest), gap));
    }

    pub fn differs_below_base(&self) -> bool {
        self.gaps.iter().any(|(_, gap)| matches!(gap, Gap::ReadOnlyLoad | Gap::FunnelShift(_)))
    }

    /// The uses of the table that survived optimisation, in ascending order.
    pub fn uses(&self) -> impl Iterator<Item = usize> {
        let used = |(_, gap): &(String, Gap)| match gap {
            Gap::Instruction { used, .. } => Some(*used),
            Gap::ReadOnlyLoad | Gap::FunnelShift(_) => None,
        };
        self.gaps.iter().filter_map(used).collect::<BTreeSet<_>>().into_iter()
    }

    /// The PTX after the header, for a target that has a form of each use.
    pub fn fill(&self, target: Target, uses: &[Use]) -> String {
        let mut ptx = String::new();
        for (before, gap) in &self.gaps {
            ptx += before;
            match gap {
                Gap::ReadOnlyLoad => ptx += if target < BASE { "ld.global" } else { READ_ONLY_LOAD },
                Gap::FunnelShift(line) if target < BASE => ptx += &wide_shift(line),
                Gap::FunnelShift(line) => ptx += line,
                Gap::Instruction { used, operands } => {
                    for part in &uses[*used].spelling(target).expect("the target has one").parts {
                        ptx += match part {
                            Part::Text(text) => text,
                            Part::Operand(position) => &operands[*position],
                        };
                    }
                }
            }
        }
        ptx + &self.rest
    }
}

/// A statement's name and operands.
pub(super) fn words(statement: &str) -> Vec<&str> {
    statement.split([' ', '\t', ',', ';']).filter(|word| !word.is_empty()).collect()
}

/// A funnel shift, for targets that lack it: one half of a 64-bit shift.
fn wide_shift(statement: &str) -> String {
    let [name, result, low, high, amount] = words(statement)[..] else {
        unreachable!("`shf` has four operands")
    };
    let (limit, by) = if name.contains(".wrap") { ("and.b32", 31) } else { ("min.u32", 32) };
    let (shift, halves) = match name.starts_with("shf.l") {
        true => ("shl.b64", format!("rest, {result}")),
        false => ("shr.u64", format!("{result}, rest")),
    };
    format!(
        "{{ .reg .b64 both; .reg .b32 by, rest; mov.b64 both, {{{low}, {high}}}; {limit} by, {amount}, {by}; \
         {shift} both, both, by; mov.b64 {{{halves}}}, both; }}"
    )
}

/// LLVM often writes `@p bra NEXT; bra FAR; NEXT:`, for which ptxas puts `FAR` first: a fault path in the
/// middle of hot code. Gives the edits that make it `@!p bra FAR; NEXT:`.
fn fall_throughs(lines: &[&str]) -> Vec<(usize, String)> {
    let (mut edits, mut passed) = (Vec::new(), BTreeSet::new());
    for index in 0..lines.len() {
        let label = match lines[index].as_bytes() {
            [b'$', .., b':'] => lines[index].trim_end_matches(':'),
            [b'}'] => {
                passed.clear();
                continue;
            }
            _ => continue,
        };
        if let [.., test, branch, jump] = lines[..index]
            && let Some(far) = jump.strip_prefix("\tbra.uni \t")
            && let Some((predicate, next)) =
                branch.strip_prefix("\t@").and_then(|it| it.split_once(" bra \t"))
            && next.strip_suffix(';') == Some(label)
        {
            let opposite = predicate.strip_prefix('!').map_or_else(|| format!("!{predicate}"), str::to_owned);
            let closes_loop = passed.contains(far.trim_end_matches(';'));
            let edit = match opposite_test(test, predicate).filter(|_| closes_loop) {
                Some(test) => format!("\t{{ .reg .pred again; {test}\n\t@again bra \t{far}\n\t}}"),
                None => format!("\t@{opposite} bra \t{far}"),
            };
            edits.extend([(index - 2, edit), (index - 1, String::new())]);
        }
        passed.insert(label);
    }
    edits
}

/// Sets `again` where `statement`, a comparison of integers, clears `predicate`. ptxas unrolls no loop that `@!p` closes.
fn opposite_test(statement: &str, predicate: &str) -> Option<String> {
    let [name, result, a, b] = words(statement)[..] else { return None };
    let (order, ty) = name.strip_prefix("setp.")?.split_once('.')?;
    let pairs = [["lt", "ge"], ["le", "gt"], ["eq", "ne"]];
    let opposite = pairs.iter().find(|pair| pair.contains(&order))?.iter().find(|&&other| other != order)?;
    let is_integer = ty.starts_with(['s', 'u', 'b']) && ty[1..].parse::<u8>().is_ok();
    (result == predicate && is_integer).then(|| format!("setp.{opposite}.{ty} again, {a}, {b};"))
}

/// The lines that are more than a comment, without it. A plain loop, because users build this unoptimised.
fn statements(ptx: &str) -> Vec<&str> {
    let (bytes, mut lines) = (ptx.as_bytes(), Vec::new());
    let (mut start, mut end, mut at, mut in_comment) = (0, 0, 0, false);
    let length = bytes.len();
    while at <= length {
        match if at < length { bytes[at] } else { b'\n' } {
            b'\n' => {
                if end > start {
                    lines.push(&ptx[start..end]);
                }
                (start, in_comment) = (at + 1, false);
            }
            b'/' => in_comment = true,
            b' ' | b'\t' => {}
            _ if in_comment => {}
            _ => end = at + 1,
        }
        at += 1;
    }
    lines
}
