//! Why the front end cannot go on, and how sure it is that rustc would.

use crate::program::USERS;
use crate::read::{Flaw, Reason};
use crate::syntax::ast::{Needs, Node};
use crate::types::Ty;
use kernel_ir::invalid::{RuntimeCall, RuntimeKind};

pub type Result<T> = std::result::Result<T, Failure>;

/// A node of one of the program's units.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    pub unit: u32,
    pub node: Node,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    pub site: Site,
    pub kind: Box<Kind>,
    /// The calls that lead to it, the innermost first.
    pub callers: Vec<Site>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    /// Valid Rust that a kernel cannot do.
    Refused {
        message: String,
        help: String,
    },
    /// Valid Rust whose meaning only rustc can tell.
    Unreadable {
        message: String,
        help: String,
    },
    Runtime(RuntimeCall),
    /// Either the program is not valid Rust, which rustc will say, or it is beyond us.
    Doubt {
        message: String,
        help: String,
    },
    /// A const that has no value in Rust.
    Unevaluable {
        message: String,
        help: String,
        /// Whether only generic code uses it. rustc never instantiates a kernel, and reports only the others.
        is_generic: bool,
    },
    /// It follows from a failure that is reported on its own.
    Echo,
}

impl Failure {
    pub fn called_at(mut self, site: Site) -> Failure {
        self.callers.push(site);
        self
    }

    /// For the failure of a const that a body with the generic arguments `args` uses at `site`.
    pub fn used_at(mut self, site: Site, args: &[Ty]) -> Failure {
        if let Kind::Unevaluable { is_generic, .. } = &mut *self.kind {
            *is_generic &= !args.is_empty();
        }
        self.called_at(site)
    }
}

impl From<Flaw> for Failure {
    fn from(Flaw { node, reason }: Flaw) -> Failure {
        let site = Site { unit: USERS, node };
        let parts = |text: &str| {
            let (message, help) = text.split_once("\nhelp: ").unwrap_or((text, ""));
            (message.to_owned(), help.to_owned())
        };
        match reason {
            Reason::Malformed(text) => site.puzzle(text),
            Reason::Refused(text) => {
                let (message, help) = parts(&text);
                site.refuse(message, help)
            }
            Reason::Unreadable(text) => {
                let (message, help) = parts(&text);
                site.fail(Kind::Unreadable { message, help })
            }
            Reason::Host(needs, name) => site.fail(Kind::Runtime(runtime_call(needs, &name))),
        }
    }
}

pub fn runtime_call(needs: Needs, name: &str) -> RuntimeCall {
    let kind = match needs {
        Needs::Heap => RuntimeKind::Heap,
        Needs::Output => RuntimeKind::Print,
        Needs::Threads => RuntimeKind::Thread,
    };
    RuntimeCall { kind, name: name.to_owned() }
}

impl Site {
    pub fn fail(self, kind: Kind) -> Failure {
        Failure { site: self, kind: Box::new(kind), callers: Vec::new() }
    }

    pub fn refuse(self, message: impl Into<String>, help: impl Into<String>) -> Failure {
        self.fail(Kind::Refused { message: message.into(), help: help.into() })
    }

    pub fn doubt(self, message: impl Into<String>, help: impl Into<String>) -> Failure {
        self.fail(Kind::Doubt { message: message.into(), help: help.into() })
    }

    /// What an impl would supply, if there were one that we can read.
    pub fn unseen(self, what: impl std::fmt::Display) -> Failure {
        let help = "if another crate's derive or procedural macro writes it, which only rustc can expand, write it out";
        self.doubt(format!("device code has no {what}"), help)
    }

    /// Code that rustc rejects, or whose types we fail to infer.
    pub fn puzzle(self, what: impl std::fmt::Display) -> Failure {
        let help = "write the types out, or report this as a bug in `kernel-runtime`";
        self.doubt(format!("cannot compile this for the device: {what}"), help)
    }
}
