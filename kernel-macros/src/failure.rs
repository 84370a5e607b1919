//! Why the front end cannot go on, and how sure it is that rustc would.

use crate::syntax::ast::Node;
use crate::types::Ty;
use kernel_ir::invalid::RuntimeCall;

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

    /// What an impl would supply, if it were where a macro can see it.
    pub fn unseen(self, what: impl std::fmt::Display) -> Failure {
        let help = "put the type and its impls in one `#[device] mod`, and `#[device]` above any `#[derive]`";
        self.doubt(format!("device code has no {what}"), help)
    }

    /// Code that rustc rejects, or whose types we fail to infer.
    pub fn puzzle(self, what: impl std::fmt::Display) -> Failure {
        let help = "write the types out, or report this as a bug in `kernel-runtime`";
        self.doubt(format!("cannot compile this for the device: {what}"), help)
    }
}
