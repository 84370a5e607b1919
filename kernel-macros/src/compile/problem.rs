//! Words failures for users, and places each among the kernel's tokens.

use crate::crates::OWN;
use crate::failure::{Failure, Kind, Site};
use crate::program::{LIBRARY, Program};
use crate::read::Sent;
use kernel_ir::invalid::{RuntimeKind, Violation};
use kernel_ir::validate::ABSENT;
use std::any::Any;
use std::ops::RangeInclusive;
use std::rc::Rc;

/// How sure we are that rustc has nothing to say about the same thing.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Level {
    Certain,
    /// It is certain in a build. An editor tells us too little of the crate.
    InBuild,
    /// The kernel may not be valid Rust.
    Doubt,
    /// Another item of the crate may not be valid Rust.
    Remote,
}

#[derive(PartialEq)]
pub struct Problem {
    /// The numbers of its tokens. Without them, it is shown at the kernel's name.
    pub tokens: Option<RangeInclusive<usize>>,
    pub level: Level,
    pub text: String,
}

impl Problem {
    pub fn of_failure(program: &Program, sent: &Rc<Sent>, failure: &Failure) -> Problem {
        let sites = std::iter::once(failure.site).chain(failure.callers.iter().copied());
        let sites: Vec<Site> = sites.filter(|site| site.unit != LIBRARY).collect();
        let elsewhere = sites.first().filter(|&&site| program.tokens(site, sent).is_none());
        let is_in_helper = elsewhere.is_some_and(|site| program.reader.writer(site.node) == Some(OWN));
        let doubt = if is_in_helper { Level::Remote } else { Level::Doubt };
        let (level, message, help) = match &*failure.kind {
            Kind::Refused { message, help } => (Level::Certain, message.clone(), help.as_str()),
            Kind::Unreadable { message, help } => (Level::InBuild, message.clone(), help.as_str()),
            Kind::Runtime(call) => {
                let (message, help) = kernel_ir::validate::explain(call);
                (if call.kind == RuntimeKind::Absent { Level::Doubt } else { Level::Certain }, message, help)
            }
            Kind::Unevaluable { message, help, is_generic } => {
                (if *is_generic { Level::Certain } else { Level::Remote }, message.clone(), help.as_str())
            }
            Kind::Doubt { message, help } => (doubt, message.clone(), help.as_str()),
            Kind::Echo => (
                Level::Remote,
                "internal error: what this uses has an error that was not reported".into(),
                BUG,
            ),
        };
        let mut places: Vec<_> =
            sites.iter().map(|&site| program.place(site)).filter(|at| at.line > 0).collect();
        places.dedup_by(|a, b| a.file == b.file && a.line == b.line);
        let is_elsewhere = elsewhere.is_some_and(|&site| program.place(site).line > 0);
        let notes = chain(
            places.iter().map(|at| format!("at {}:{}:{}", at.file, at.line, at.column)).collect(),
            is_elsewhere,
        );
        let tokens = sites.iter().find_map(|&site| program.tokens(site, sent));
        Problem { tokens, level, text: format!("{message}\nhelp: {help}{notes}") }
    }

    pub fn of_violation(violation: &Violation, origins: &[Option<RangeInclusive<usize>>]) -> Problem {
        let frames = violation.chain.iter();
        let tokens = frames.clone().find_map(|frame| origins[frame.origin as usize].clone());
        let places = frames.map(|frame| {
            format!("in `{}` at {}:{}:{}", frame.function, frame.file, frame.line, frame.column)
        });
        let text =
            format!("{}\nhelp: {}{}", violation.message, violation.help, chain(places.collect(), false));
        // What seems absent from the library may be misspelt.
        let is_doubtful =
            violation.message.starts_with("internal error: ") || violation.message.ends_with(ABSENT);
        let level = if is_doubtful { Level::Doubt } else { Level::Certain };
        Problem { tokens, level, text }
    }

    /// A crash of ours. Code that rustc rejects may be its cause, and then only rustc should speak.
    pub fn internal(cause: &dyn Any) -> Problem {
        let text = cause.downcast_ref::<&str>().map(ToString::to_string);
        let text = text.or_else(|| cause.downcast_ref::<String>().cloned());
        let text = text.or_else(|| cause.downcast_ref::<std::io::Error>().map(ToString::to_string));
        let text = format!("internal error: {}\nhelp: {BUG}", text.unwrap_or_default());
        Problem { tokens: None, level: Level::Remote, text }
    }

    pub fn not_found() -> Problem {
        let text = "this kernel cannot be found in the source of its crate, so what its names mean is not known\n\
                    help: write it in a file of the crate, or in a `macro_rules!` macro";
        Problem { tokens: None, level: Level::InBuild, text: text.into() }
    }
}

const BUG: &str = "this is a bug in `kernel-runtime`: please report it with this item";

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
