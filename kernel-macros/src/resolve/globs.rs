//! Finds what one name means in a scope, through globs that may form cycles and bring rivals.
//!
//! It gathers the modules that the globs reach, has `spread.rs` pass the name along them, and compares what the scope ends
//! with in each order. Another crate was finished before, so it is a graph of its own.

use super::lookup::Trail;
use super::order::Interval;
use super::spread::{self, Kind, Slot, Step};
use super::{Res, ScopeRef};
use crate::program::{Def, Program, USERS};
use crate::read::Expansion;
use crate::syntax::ast::{ImportId, Name, Namespace, Visibility};

/// What a name means in a scope.
#[derive(Clone)]
pub struct Binding {
    pub res: Res,
    pub visibility: Visibility,
    /// False if the scope may as well lack the name.
    pub is_certain: bool,
}

/// Where a glob imports from.
#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    Scope(ScopeRef),
    Enum(Def),
}

/// A name that a source declares, or imports by name.
pub struct Own {
    pub binding: Binding,
    /// `None` in the library, and for a variant.
    pub name: Option<Name>,
}

/// A name to look for, and what each source has of it by itself.
#[derive(Clone, Copy)]
pub struct Query<'q, 'a> {
    pub program: &'q Program<'a>,
    pub name: &'q str,
    pub ns: Namespace,
    pub own: &'q dyn Fn(Source) -> Option<Own>,
}

/// The sources that the globs of a scope reach. The scope itself is the first.
#[derive(Default)]
pub struct Graph {
    nodes: Vec<Node>,
    globs: Vec<Glob>,
    /// What the sources have by themselves, without repeats.
    items: Vec<Res>,
    outcomes: Vec<Outcome>,
    /// A glob was not followed, or leads to a module that cannot be listed.
    is_partial: bool,
    is_blind: bool,
}

struct Node {
    source: Source,
    own: Option<Own>,
    /// For a module of another crate.
    beyond: Option<Graph>,
}

struct Glob {
    id: ImportId,
    target: usize,
    source: usize,
}

/// What the scope ends with in one order, and the globs by which that came.
struct Outcome {
    found: Option<(Res, Visibility)>,
    way: Vec<usize>,
}

impl Query<'_, '_> {
    pub fn solve(self, at: ScopeRef) -> Graph {
        self.solve_for(at, at)
    }

    fn solve_for(self, at: ScopeRef, viewer: ScopeRef) -> Graph {
        let mut graph = self.explore(at, Some(viewer));
        // A glob that can bring nothing to the viewer still brings rivals, which matter once there is something to rival.
        if graph.is_partial && !graph.items.is_empty() {
            graph = self.explore(at, None);
        }
        if !graph.items.is_empty() {
            graph.outcomes = self.outcomes(&graph);
        }
        graph
    }

    /// With a `viewer`, it follows only the globs that can bring something there.
    fn explore(self, at: ScopeRef, viewer: Option<ScopeRef>) -> Graph {
        let (program, mut graph) = (self.program, Graph::default());
        let krate = |scope: ScopeRef| (scope.unit == USERS).then(|| program.reader.homes[scope.scope].krate);
        // Until a macro has declared it, its scope passes on what globs bring.
        let is_late =
            |own: &Own| own.name.map(|it| program.reading().expansion(it.item)) == Some(Expansion::InModule);
        graph.node(Source::Scope(at));
        let mut next = 0;
        while let Some(&Node { source, .. }) = graph.nodes.get(next) {
            let own = match source {
                Source::Scope(scope) if scope.unit == USERS && krate(scope) != krate(at) => {
                    let beyond = graph.nodes[next].beyond.insert(self.solve_for(scope, at));
                    beyond.exported().map(|binding| Own { binding, name: None })
                }
                Source::Scope(scope) => {
                    let own = (self.own)(source);
                    let is_waiting = || program.is_awaited(scope, self.name, self.ns, next > 0);
                    if own.as_ref().map_or_else(|| !is_waiting(), |own| next > 0 && is_late(own)) {
                        self.add_globs(&mut graph, next, scope, viewer);
                    }
                    own
                }
                Source::Enum(_) => (self.own)(source),
            };
            let res = own.as_ref().map(|own| own.binding.res.clone());
            graph.items.extend(res.filter(|res| !graph.items.contains(res)));
            graph.nodes[next].own = own;
            next += 1;
        }
        graph
    }

    fn add_globs(self, graph: &mut Graph, target: usize, scope: ScopeRef, viewer: Option<ScopeRef>) {
        let (program, unit) = (self.program, self.program.unit(scope.unit));
        let globs = unit.scopes.get(scope.scope).globs.borrow().clone();
        for id in globs {
            if viewer.is_some_and(|at| !program.can_see(at, scope.unit, unit.imports.get(id).visibility)) {
                graph.is_partial = true;
                continue;
            }
            let source = match program.imported(scope.unit, id, Namespace::Type) {
                Some(Res::Module(module)) => graph.node(Source::Scope(module)),
                Some(Res::Item(def)) => graph.node(Source::Enum(def)),
                other => {
                    graph.is_blind |= other.is_some_and(|res| res.is_unseen());
                    continue;
                }
            };
            graph.globs.push(Glob { id, target, source });
        }
    }

    fn outcomes(self, graph: &Graph) -> Vec<Outcome> {
        let globs = graph.useful_globs();
        let is_hidden = |&glob: &usize| graph.nodes[graph.globs[glob].target].own.is_some();
        // Without rivals, any order will do.
        let has_rivals = graph.items.len() > 1 || globs.iter().any(is_hidden);
        let mut steps: Vec<Step> =
            globs.iter().map(|&glob| self.glob_step(graph, &graph.globs[glob], has_rivals)).collect();
        for (target, node) in graph.nodes.iter().enumerate() {
            let Some(Own { binding, name }) = &node.own else {
                if let Source::Scope(scope @ ScopeRef { unit: USERS, .. }) = node.source
                    && has_rivals
                    && self.name != "_"
                {
                    let times = self
                        .program
                        .imports_of(scope, self.name)
                        .into_iter()
                        .filter_map(|id| self.program.time_of_failure(id));
                    steps.extend(times.map(|time| Step { target, kind: Kind::Release, time }));
                }
                continue;
            };
            let item = graph.items.iter().position(|res| *res == binding.res).expect("it was noted");
            // The library's items are in doubt only beside a user's.
            let is_certain = binding.is_certain || graph.items.iter().all(Res::is_built_in);
            let time = name
                .filter(|_| has_rivals)
                .map_or(Interval::START, |it| self.program.time_of_name(it, self.ns));
            steps.push(Step {
                target,
                kind: Kind::Declare { item, visibility: binding.visibility, is_certain },
                time,
            });
        }
        let outcome = |slots: Vec<Option<Slot>>| {
            let glob = |node: usize| globs.get(slots[node]?.step).copied();
            let way = std::iter::successors(glob(0), |&last| glob(graph.globs[last].source));
            let found = slots[0].map(|slot| (graph.items[slot.item].clone(), slot.visibility));
            Outcome { found, way: way.take(slots.len()).collect() }
        };
        match spread::outcomes(graph.nodes.len(), &steps) {
            Some(ends) => ends.into_iter().map(outcome).collect(),
            None => vec![Outcome { found: Some((Res::Ambiguous, None)), way: Vec::new() }],
        }
    }

    fn glob_step(self, graph: &Graph, &Glob { id, target, source }: &Glob, has_rivals: bool) -> Step {
        let program = self.program;
        let [at, from] = [target, source].map(|node| match graph.nodes[node].source {
            Source::Scope(scope) => scope,
            Source::Enum(def) => ScopeRef { unit: def.unit, scope: program.item(def).scope },
        });
        let sight = program
            .unit(from.unit)
            .ancestors(from.scope)
            .find(|&it| program.can_see(at, from.unit, Some(it)));
        let time = if has_rivals && at.unit == USERS {
            program.time_of_import(id, Namespace::Type)
        } else {
            Interval::START
        };
        Step {
            target,
            kind: Kind::Glob { source, sight, limit: program.unit(at.unit).imports.get(id).visibility },
            time,
        }
    }
}

impl Graph {
    fn node(&mut self, source: Source) -> usize {
        self.nodes.iter().position(|node| node.source == source).unwrap_or_else(|| {
            self.nodes.push(Node { source, own: None, beyond: None });
            self.nodes.len() - 1
        })
    }

    /// Those that lead to a source that has the name.
    fn useful_globs(&self) -> Vec<usize> {
        let mut may_have: Vec<bool> = self.nodes.iter().map(|node| node.own.is_some()).collect();
        while let Some(glob) = self.globs.iter().rfind(|glob| may_have[glob.source] && !may_have[glob.target])
        {
            may_have[glob.target] = true;
        }
        (0..self.globs.len()).filter(|&glob| may_have[self.globs[glob].source]).collect()
    }

    /// Each item that the name may stand for.
    pub fn candidates(&self) -> impl Iterator<Item = &Res> {
        self.outcomes.iter().filter_map(|outcome| Some(&outcome.found.as_ref()?.0))
    }

    /// Whether the scope has the name in every order.
    pub fn is_certain(&self) -> bool {
        !self.outcomes.is_empty() && self.outcomes.iter().all(|outcome| outcome.found.is_some())
    }

    pub fn binding(&self) -> Option<Binding> {
        // What is less sure to exist gives way: if it did, the use would be an error.
        let best = self.candidates().min_by_key(|res| (res.is_unseen(), res.is_built_in()))?;
        let gives_way = |other: &Res| {
            other == best || matches!(other, Res::Missing(_) | Res::Flawed(_)) || other.is_built_in()
        };
        let res = if self.candidates().all(gives_way) { best.clone() } else { Res::Ambiguous };
        let visibility = self.visibilities().min()?;
        Some(Binding { res, visibility, is_certain: self.is_certain() })
    }

    fn visibilities(&self) -> impl Iterator<Item = Visibility> {
        self.outcomes.iter().filter_map(|outcome| Some(outcome.found.as_ref()?.1))
    }

    /// What other crates get.
    fn exported(&self) -> Option<Binding> {
        let mut binding = self.binding().filter(|binding| binding.visibility.is_none())?;
        // An older rustc keeps a name that has met a rival in its crate.
        let minor = kernel_ir::llvm::RUSTC_VERSION.split('.').nth(1).and_then(|minor| minor.parse().ok());
        binding.is_certain &=
            self.visibilities().all(|it| it.is_none()) && (self.items.len() == 1 || minor >= Some(95));
        Some(binding)
    }

    /// Notes the way by which the name arrives, or every way if it does not. What a macro declares beside that way could
    /// make the name ambiguous, but not hide it.
    pub fn trace(&self, program: &Program, trail: &mut Trail) {
        let binding = self.binding().map(|binding| binding.res);
        let outcome = self
            .outcomes
            .iter()
            .find(|it| it.found.as_ref().is_some_and(|it| Some(&it.0) == binding.as_ref()));
        let way: Vec<usize> = match outcome {
            Some(outcome) => {
                [0].into_iter().chain(outcome.way.iter().map(|&glob| self.globs[glob].source)).collect()
            }
            None => (0..self.nodes.len()).collect(),
        };
        trail.has_blind_glob |= self.is_blind;
        for index in way {
            match &self.nodes[index] {
                Node { beyond: Some(beyond), .. } => beyond.trace(program, trail),
                &Node { source: Source::Scope(ScopeRef { unit: USERS, scope }), own: None, .. } => {
                    let home = &program.reader.homes[scope];
                    trail.passed.extend(home.unexpanded.borrow().iter().cloned());
                    trail.has_blind_glob |=
                        home.item.is_some_and(|item| !program.reader.flaws(item).is_empty());
                }
                _ => {}
            }
        }
        trail.glob = outcome.and_then(|outcome| Some(self.globs[*outcome.way.first()?].id));
    }

    /// The modules whose names may reach the scope, and the scope.
    pub fn scopes(&self) -> Vec<ScopeRef> {
        let scopes = |node: &Node| match (&node.beyond, node.source) {
            (Some(beyond), _) => beyond.scopes(),
            (_, Source::Scope(scope)) => vec![scope],
            (_, Source::Enum(_)) => Vec::new(),
        };
        self.nodes.iter().flat_map(scopes).collect()
    }
}
