//! A body with a type on each expression, and every borrow, dereference and coercion written out.
//!
//! Operators, indexing and dereferences stay as they are: only an instance's types tell whether they are built in.

use crate::program::Def;
use crate::syntax::ast::{BinOp, ItemId, LabelId, Literal, LocalId, Node};
use crate::types::{Head, Ty};
use kernel_ir::invalid::RuntimeCall;

pub struct Typed<'a> {
    pub main: Function<'a>,
    pub closures: Vec<Closure<'a>>,
    pub const_blocks: Vec<Expr<'a>>,
    /// Each const and function that the body names, as a [`Head::Fn`] with its generic arguments.
    pub mentions: Vec<(Node, Ty)>,
    /// Whether each local is declared `mut`.
    pub mutable: Vec<bool>,
    /// Whether each local's address is taken.
    pub borrowed: Vec<bool>,
    /// What each `impl Trait` of the result stands for.
    pub hidden: Vec<(ItemId, Ty)>,
    pub(super) vars: Vec<Ty>,
}

pub struct Function<'a> {
    pub params: Vec<Pat<'a>>,
    pub body: Expr<'a>,
}

pub struct Closure<'a> {
    pub function: Function<'a>,
    pub by_move: bool,
    /// Whether it has only `FnOnce`, if the bounds that were waiting for it say.
    pub expected_once: Option<bool>,
}

#[derive(Clone)]
pub struct Expr<'a> {
    pub node: Node,
    pub ty: Ty,
    pub kind: Kind<'a>,
}

pub type Sub<'a> = Box<Expr<'a>>;

#[derive(Clone)]
pub enum Kind<'a> {
    Literal(&'a Literal),
    Local(LocalId),
    Const(Def, Vec<Ty>),
    ConstBlock(u32),
    ConstParam(u32),
    /// A function or constructor, which its type says all about.
    Function,
    Closure(u32),
    /// A variant of a tuple, array, struct or enum: its fields in the order of evaluation, then the source of
    /// the other fields.
    Build(u32, Vec<(u32, Expr<'a>)>, Option<Sub<'a>>),
    Repeat(Sub<'a>),
    Field(Sub<'a>, u32),
    Index(Sub<'a>, Sub<'a>),
    /// Of a pointer, through `Deref`, or of an array, which gives its slice.
    Deref(Sub<'a>),
    /// Whether it is mutable.
    Borrow(bool, Sub<'a>),
    /// An expression that does not finish, at some type.
    Never(Sub<'a>),
    Neg(Sub<'a>),
    Not(Sub<'a>),
    Binary(BinOp, Sub<'a>, Sub<'a>),
    And(Sub<'a>, Sub<'a>),
    Or(Sub<'a>, Sub<'a>),
    Assign(Option<BinOp>, Sub<'a>, Sub<'a>),
    Cast(Sub<'a>),
    Call(Sub<'a>, Vec<Expr<'a>>),
    Block(Option<LabelId>, Vec<Stmt<'a>>, Option<Sub<'a>>),
    If(Sub<'a>, Sub<'a>, Option<Sub<'a>>),
    Let(Box<Pat<'a>>, Sub<'a>),
    Match(Sub<'a>, Vec<Arm<'a>>),
    Loop(LabelId, Sub<'a>),
    Break(LabelId, Option<Sub<'a>>),
    Continue(LabelId),
    Return(Option<Sub<'a>>),
    Fault(&'a str, Vec<Expr<'a>>),
    /// What only a host can do. Unless it `returns`, it stands for the rest of its block too.
    Runtime {
        calls: Vec<(Node, RuntimeCall)>,
        returns: bool,
    },
    Print(&'a str, Vec<Expr<'a>>),
}

#[derive(Clone)]
pub enum Stmt<'a> {
    Let {
        pat: Pat<'a>,
        init: Expr<'a>,
        otherwise: Option<Sub<'a>>,
        keeps_temporaries: bool,
    },
    /// A `let` without a value, and its locals.
    Declare(Vec<(LocalId, Ty)>),
    Expr(Expr<'a>),
}

#[derive(Clone)]
pub struct Arm<'a> {
    pub pat: Pat<'a>,
    pub guard: Option<Expr<'a>>,
    pub body: Expr<'a>,
}

#[derive(Clone)]
pub enum Pat<'a> {
    Wild,
    /// `by_ref` says whether the borrow is mutable.
    Bind {
        local: LocalId,
        ty: Ty,
        by_ref: Option<bool>,
        inner: Box<Pat<'a>>,
    },
    Value(Sub<'a>),
    Range {
        low: Option<Sub<'a>>,
        high: Option<Sub<'a>>,
        inclusive: bool,
    },
    /// A variant of a tuple, struct or enum, and some of its fields.
    Parts(u32, Vec<(u32, Pat<'a>)>),
    /// The number says which of the patterns takes the rest.
    Slice(Vec<Pat<'a>>, Option<u32>),
    Deref(Box<Pat<'a>>),
    Or(Vec<Pat<'a>>),
}

impl<'a> Expr<'a> {
    /// An expression with this one as its operand.
    pub fn wrap(self, ty: Ty, kind: impl FnOnce(Sub<'a>) -> Kind<'a>) -> Expr<'a> {
        Expr { node: self.node, ty, kind: kind(Box::new(self)) }
    }

    /// The local that this is, or is a field of, and the fields that lead there.
    pub fn variable(&self) -> Option<(LocalId, Vec<u32>)> {
        match &self.kind {
            Kind::Local(local) => Some((*local, Vec::new())),
            Kind::Field(base, index) => {
                let (local, mut path) = base.variable()?;
                path.push(*index);
                Some((local, path))
            }
            _ => None,
        }
    }

    pub fn is_place(&self) -> bool {
        matches!(self.kind, Kind::Local(_) | Kind::Field(..) | Kind::Index(..) | Kind::Deref(_))
    }
}

impl<'a> Pat<'a> {
    /// Calls `visit` on this pattern and on each inside it.
    pub fn walk(&self, visit: &mut dyn FnMut(&Pat<'a>)) {
        visit(self);
        match self {
            Pat::Wild | Pat::Value(_) | Pat::Range { .. } => {}
            Pat::Bind { inner, .. } | Pat::Deref(inner) => inner.walk(visit),
            Pat::Parts(_, fields) => fields.iter().for_each(|field| field.1.walk(visit)),
            Pat::Slice(parts, _) | Pat::Or(parts) => parts.iter().for_each(|part| part.walk(visit)),
        }
    }

    pub fn borrows_mutably(&self) -> bool {
        let mut found = false;
        self.walk(&mut |pat| found |= matches!(pat, Pat::Bind { by_ref: Some(true), .. }));
        found
    }

    /// The types of the bindings that take their values out of the matched place itself.
    pub fn moves(&self) -> Box<dyn Iterator<Item = &Ty> + '_> {
        match self {
            Pat::Bind { by_ref: None, ty, .. } => Box::new([ty].into_iter()),
            Pat::Bind { inner, .. } => inner.moves(),
            Pat::Parts(_, fields) => Box::new(fields.iter().flat_map(|field| field.1.moves())),
            Pat::Slice(parts, _) | Pat::Or(parts) => Box::new(parts.iter().flat_map(Pat::moves)),
            Pat::Wild | Pat::Value(_) | Pat::Range { .. } | Pat::Deref(_) => Box::new(std::iter::empty()),
        }
    }

    /// Each local that it binds, once.
    pub fn bindings(&self) -> Vec<(LocalId, Ty)> {
        let mut found: Vec<(LocalId, Ty)> = Vec::new();
        self.walk(&mut |pat| match pat {
            Pat::Bind { local, ty, .. } if found.iter().all(|known| known.0 != *local) => {
                found.push((*local, ty.clone()))
            }
            _ => {}
        });
        found
    }
}

impl Typed<'_> {
    /// A type of this body without its inference variables.
    pub fn resolve(&self, ty: &Ty) -> Ty {
        match ty.head {
            Head::Var(index) => self.vars[index as usize].clone(),
            _ if ty.has_var() => ty.map(&mut |arg| self.resolve(arg)),
            _ => ty.clone(),
        }
    }
}
