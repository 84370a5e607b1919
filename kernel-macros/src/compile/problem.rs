//! Words failures for users, and places each in the unit under the attribute.

use super::Input;
use crate::failure::{Failure, Kind, Site};
use crate::program::{LIBRARY, OWN, Program};
use crate::resolve::{Res, classify};
use crate::syntax::ast::{Namespace, Node, Path};
use kernel_ir::invalid::{RuntimeCall, RuntimeKind, Violation};

/// How sure we are that rustc has nothing to say about the same thing.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Level {
    Certain,
    /// A name that is not a device item's. It may be nothing's at all.
    Name,
    /// The unit may not be valid Rust.
    Doubt,
    /// Another unit may not be valid Rust, or the reason is reported elsewhere.
    Remote,
}

pub struct Problem {
    pub node: Node,
    pub level: Level,
    pub text: String,
}

fn explain(call: &RuntimeCall) -> String {
    let (message, help) = kernel_ir::validate::explain(call);
    format!("{message}\nhelp: {help}")
}

impl Problem {
    pub fn of_failure(program: &Program, failure: &Failure) -> Problem {
        let sites: Vec<Site> = std::iter::once(failure.site)
            .chain(failure.callers.iter().copied())
            .filter(|site| site.unit != LIBRARY)
            .collect();
        let is_own = sites.first().is_none_or(|site| site.unit == OWN);
        let (level, mut text) = match &*failure.kind {
            Kind::Refused { message, help } => (Level::Certain, format!("{message}\nhelp: {help}")),
            Kind::Runtime(call) => (Level::Certain, explain(call)),
            Kind::Unevaluable { message, help, is_generic } => {
                (if *is_generic { Level::Certain } else { Level::Remote }, format!("{message}\nhelp: {help}"))
            }
            Kind::Doubt { message, help } => {
                (if is_own { Level::Doubt } else { Level::Remote }, format!("{message}\nhelp: {help}"))
            }
            Kind::Echo => (
                Level::Remote,
                "internal error: what this uses has an error that was not reported\n\
                 help: this is a bug in `kernel-runtime`: please report it with this item"
                    .into(),
            ),
        };
        let place = |site: &Site| {
            let (file, line, column) = program.place(*site);
            format!("at {file}:{line}:{column}")
        };
        text += &chain(sites.iter().map(place).collect(), !is_own);
        Problem { node: sites.iter().find(|site| site.unit == OWN).map_or(0, |site| site.node), level, text }
    }

    pub fn of_violation(violation: &Violation, origins: &[Site]) -> Problem {
        let frames = violation.chain.iter();
        let own = frames.clone().map(|frame| origins[frame.origin as usize]).find(|site| site.unit == OWN);
        let places = frames.map(|frame| {
            format!("in `{}` at {}:{}:{}", frame.function, frame.file, frame.line, frame.column)
        });
        let text =
            format!("{}\nhelp: {}{}", violation.message, violation.help, chain(places.collect(), false));
        let level =
            if violation.message.starts_with("internal error: ") { Level::Doubt } else { Level::Certain };
        Problem { node: own.map_or(0, |site| site.node), level, text }
    }

    /// A crash of ours. Code that rustc rejects may be its cause, and then only rustc should speak.
    pub fn internal(error: &syn::Error) -> Problem {
        Problem { node: 0, level: Level::Doubt, text: error.to_string() }
    }

    /// A path that names no device item. `meant` is where it leads, through any imports.
    pub fn of_name(path: &Path, meant: &[String], ns: Namespace) -> Problem {
        let written: Vec<String> = path.segments.iter().map(|segment| segment.name.clone()).collect();
        let (level, text) = match classify(meant, ns) {
            Some(call @ RuntimeCall { kind: RuntimeKind::HostFunction | RuntimeKind::HostItem, .. }) => {
                // Such a name may have come by an import that leaves its carrier behind.
                let is_type = !call.name.contains("::")
                    && call.name.starts_with(char::is_uppercase)
                    && call.name.contains(char::is_lowercase);
                let note =
                    "\nnote: if it is a variant, or was imported with `{self}`, write its whole path here";
                (Level::Name, explain(&call) + if is_type { note } else { "" })
            }
            Some(call) => (Level::Certain, explain(&RuntimeCall { name: written.join("::"), ..call })),
            None => {
                let help = "write it as a `#[device]` item, or do this part on the host";
                let name = written.join("::");
                (
                    Level::Name,
                    format!(
                        "`{name}` is a part of `core` or `std` that device code does not have\nhelp: {help}"
                    ),
                )
            }
        };
        Problem { node: path.node, level, text }
    }
}

/// A note for the place itself and for each call that leads to it, unless the span says it all.
fn chain(mut places: Vec<String>, is_elsewhere: bool) -> String {
    const SHOWN: usize = 12;
    places.dedup();
    if places.len() > SHOWN {
        let hidden = places.len() - SHOWN + 1;
        places.splice(SHOWN - 2..places.len() - 1, [format!("through {hidden} more calls")]);
    }
    let note = |(index, place)| format!("\nnote: {}{place}", if index == 0 { "" } else { "called " });
    if places.len() > 1 || is_elsewhere {
        places.iter().enumerate().map(note).collect()
    } else {
        String::new()
    }
}

/// Each name, macro and type in the unit that only the host has.
pub fn in_names(program: &Program, input: &Input) -> Vec<Problem> {
    let (mut problems, mut types) = (Vec::new(), Vec::new());
    for (ns, path) in input.mentions {
        if let Res::Outside(outside) = program.try_resolve(OWN, path, program.namespace(path, *ns)).res {
            let problem = Problem::of_name(path, &outside.path, *ns);
            if *ns == Namespace::Type && problem.level == Level::Certain {
                &mut types
            } else {
                &mut problems
            }
            .push(problem);
        }
    }
    for (node, kind, name) in input.runtime {
        let kind = match kind.as_str() {
            "heap" => RuntimeKind::Heap,
            "print" => RuntimeKind::Print,
            "thread" => RuntimeKind::Thread,
            _ => RuntimeKind::Dynamic,
        };
        problems.push(Problem {
            node: *node,
            level: Level::Certain,
            text: explain(&RuntimeCall { kind, name: name.clone() }),
        });
    }
    // `let list: Vec<u8> = vec![]` is one mistake.
    let line = |problem: &Problem| program.place(Site { unit: OWN, node: problem.node }).1;
    types.retain(|ty| problems.iter().all(|other| other.level != Level::Certain || line(other) != line(ty)));
    problems.append(&mut types);
    problems
}

/// In the order of the source, and each once: derives and macros repeat their input.
pub fn distinct(program: &Program, mut problems: Vec<Problem>) -> Vec<Problem> {
    let place = |problem: &Problem| program.place(Site { unit: OWN, node: problem.node });
    problems.sort_by(|a, b| (place(a), &a.text).cmp(&(place(b), &b.text)));
    problems.dedup_by(|a, b| place(a) == place(b) && a.text == b.text);
    problems
}
