//! Unrolls the loops that start at a thread's own place and take only a few turns, as one that fills a tile does.
//!
//! LLVM leaves these alone, and each load would then wait for the one before it.

use super::least::Search;
use super::numbers::Numbers;
use crate::ir::{Function, Label, Op, Unroll, walk};
use crate::passes::edit::walk_mut;

const MAX_TURNS: i64 = 8;
/// The most instructions in a turn.
const MAX_SIZE: usize = 60;

impl Numbers<'_> {
    /// Each such loop among those whose counters have been looked at, and the most turns that it takes.
    pub fn short_loops(&mut self) -> Vec<(Label, u32)> {
        let (function, mut found) = (self.function, Vec::new());
        walk(&function.body, &mut |inst| {
            let Op::Loop { label, body, unroll: Unroll::Auto, .. } = &inst.op else { return };
            let this = &self.facts.loops[label.index()];
            let varies = |&first| self.found(first).is_some_and(|first| first.poly.is_variable());
            if this.span.len() > MAX_SIZE || this.is_convergent || !inst.args.iter().any(varies) {
                return;
            }
            let (mut loads, mut nests) = (false, false);
            walk(body, &mut |inst| {
                loads |= matches!(inst.op, Op::Load { .. });
                nests |= matches!(inst.op, Op::Loop { .. });
            });
            if loads && !nests {
                found.extend(self.most_turns_taken(*label).map(|turns| (*label, turns)));
            }
        });
        found
    }

    fn most_turns_taken(&mut self, label: Label) -> Option<u32> {
        let finished = self.turns[label.index()]?;
        let mut search = Search::new(self.known(self.facts.loops[label.index()].turn, false));
        let turns = 1 - self.least(&finished.negated()?, &mut search, 0)?.as_constant()?;
        (2..=MAX_TURNS).contains(&turns).then_some(turns as u32)
    }
}

pub fn unroll(function: &mut Function, loops: &[(Label, u32)]) {
    walk_mut(&mut function.body, &mut |inst| {
        if let Op::Loop { label, unroll, .. } = &mut inst.op
            && let Some(&(_, turns)) = loops.iter().find(|(known, _)| known == label)
        {
            *unroll = Unroll::By(turns);
        }
    });
}
