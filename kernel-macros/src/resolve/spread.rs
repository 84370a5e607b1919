//! Passes one name along globs as rustc does, in every order that rustc may take.
//!
//! Each scope has one slot for the name, and hands each change of it to the scopes whose globs have started. A slot keeps
//! the first item that arrives. A rival makes most uses of the name an error, but does not pass on.
//!
//! ```text
//! mod m { use a::*; pub use b::*; }   // `a` and `b` each have an `N`. `m` keeps `a::N`, which is private.
//! mod n { use m::*; use c::*; }       // So `n` gets only `c::N`.
//! ```
//!
//! Three things replace what a slot has: the scope's own declaration, the same item with a wider visibility, and whatever
//! comes next by the same glob.
//!
//! The time of a step is known only to lie in an interval, so this searches the orders that those allow, depth first.

use super::order::Interval;
use crate::syntax::ast::Visibility;
use rustc_hash::FxHashSet;
use std::cmp::Reverse;

/// The search gives up after this many choices.
const MAX_STATES: usize = 4096;

pub struct Step {
    /// The scope whose slot it fills.
    pub target: usize,
    pub kind: Kind,
    pub time: Interval,
}

pub enum Kind {
    /// One that is not certain may never happen.
    Declare { item: usize, visibility: Visibility, is_certain: bool },
    /// It can see a name of `source` whose visibility is `sight` or wider, and narrows that to `limit`.
    Glob { source: usize, sight: Visibility, limit: Visibility },
    /// An import by this name turns out to be for another namespace. Until then, its scope passes nothing on.
    Release,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Slot {
    pub item: usize,
    pub visibility: Visibility,
    /// The step that filled it.
    pub step: usize,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct State {
    slots: Vec<Option<Slot>>,
    /// The steps that are still to come, the most urgent last.
    pending: Vec<usize>,
}

struct Search<'s> {
    steps: &'s [Step],
    /// By scope, the globs that read it, and the steps that they wait for.
    readers: Vec<Vec<usize>>,
    releases: Vec<Vec<usize>>,
    /// Those whose time is not known.
    loose: Vec<usize>,
}

/// Of two visibilities that hold in one scope. An inner module has a higher number than those around it.
pub fn narrower(first: Visibility, second: Visibility) -> Visibility {
    first.max(second)
}

/// The slots of `scopes` at the end of each order, or `None` if there are too many.
pub fn outcomes(scopes: usize, steps: &[Step]) -> Option<Vec<Vec<Option<Slot>>>> {
    let mut search = Search {
        steps,
        readers: vec![Vec::new(); scopes],
        releases: vec![Vec::new(); scopes],
        loose: Vec::new(),
    };
    for (index, step) in steps.iter().enumerate() {
        match step.kind {
            Kind::Glob { source, .. } => search.readers[source].push(index),
            Kind::Release => search.releases[step.target].push(index),
            Kind::Declare { .. } => {}
        }
        search.loose.extend((step.time.earliest < step.time.latest).then_some(index));
    }
    let mut pending: Vec<usize> = (0..steps.len()).rev().collect();
    pending.sort_by_key(|&step| Reverse(&steps[step].time.latest));
    search.run(State { slots: vec![None; scopes], pending })
}

impl Search<'_> {
    fn run(&self, start: State) -> Option<Vec<Vec<Option<Slot>>>> {
        let (mut stack, mut seen, mut ends) = (vec![start], FxHashSet::default(), Vec::new());
        while let Some(state) = stack.pop() {
            let Some(&urgent) = state.pending.last() else {
                ends.push(state.slots);
                continue;
            };
            let may_be_sooner = |step: &&usize| {
                **step != urgent
                    && state.pending.contains(step)
                    && self.steps[**step].time.earliest < self.steps[urgent].time.latest
            };
            let others: Vec<usize> = self.loose.iter().filter(may_be_sooner).copied().collect();
            if !others.is_empty() && !seen.insert(state.clone()) {
                continue;
            }
            if seen.len() + ends.len() > MAX_STATES {
                return None;
            }
            for step in others {
                self.take(state.clone(), step, &mut stack)?;
            }
            self.take(state, urgent, &mut stack)?;
        }
        Some(ends)
    }

    /// Adds the states that may follow a step. `None` if the slots of a cycle never settle.
    fn take(&self, mut state: State, first: usize, stack: &mut Vec<State>) -> Option<()> {
        state.pending.remove(state.pending.iter().rposition(|&step| step == first)?);
        if let Kind::Declare { is_certain: false, .. } = self.steps[first].kind {
            stack.push(state.clone());
        }
        let mut work = vec![first];
        for _ in 0..MAX_STATES {
            let Some(step) = work.pop() else {
                stack.push(state);
                return Some(());
            };
            let Step { target, kind, .. } = &self.steps[step];
            let new = self
                .offer(&state, step)
                .filter(|&new| state.slots[*target].is_none_or(|old| self.replaces(old, new)));
            state.slots[*target] = new.or(state.slots[*target]);
            if new.is_some() || matches!(kind, Kind::Release) {
                work.extend(self.readers[*target].iter().rev().filter(|step| !state.pending.contains(step)));
            }
        }
        None
    }

    fn replaces(&self, old: Slot, new: Slot) -> bool {
        match (&self.steps[old.step].kind, &self.steps[new.step].kind) {
            (Kind::Declare { .. }, _) => false,
            (_, Kind::Declare { .. }) => true,
            _ if old.step == new.step => old != new,
            _ => old.item == new.item && new.visibility < old.visibility,
        }
    }

    fn offer(&self, state: &State, step: usize) -> Option<Slot> {
        match self.steps[step].kind {
            Kind::Declare { item, visibility, .. } => Some(Slot { item, visibility, step }),
            Kind::Release => None,
            Kind::Glob { source, .. }
                if self.releases[source].iter().any(|step| state.pending.contains(step)) =>
            {
                None
            }
            Kind::Glob { source, sight, limit } => {
                let Slot { item, visibility, .. } =
                    state.slots[source].filter(|it| it.visibility <= sight)?;
                Some(Slot { item, visibility: narrower(visibility, limit), step })
            }
        }
    }
}
