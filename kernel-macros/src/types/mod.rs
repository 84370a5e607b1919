//! Types, the signatures and bounds of items, and the solver for traits.

mod concrete;
mod declared;
mod select;
mod show;
mod solver;
mod written;

pub use concrete::Instance;
pub use declared::Signature;
pub use select::{MAX_TYPE_SIZE, too_large};
pub use solver::{Solver, VarKind};
pub use written::Written;

use crate::program::{Def, Memo};
use crate::syntax::ast::Scalar;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

#[derive(Default)]
pub struct Memory {
    signatures: Memo<Def, Rc<Signature>>,
    predicates: Memo<Def, Rc<[Ty]>>,
    declared: Memo<Def, Ty>,
    fields: Memo<(Def, u32), Rc<[Ty]>>,
    normal: Memo<Ty, Ty>,
    proved: Memo<Ty, bool>,
    selected: Memo<Ty, Option<(Def, Vec<Ty>)>>,
    /// The one impl that can prove each closed predicate.
    chosen: RefCell<FxHashMap<Ty, Def>>,
    /// The values of closed projections, with opaque types as they are.
    projected: Memo<Ty, Ty>,
}

/// A type, a const argument or a predicate: they share substitution and unification.
#[derive(Clone, Debug)]
pub struct Ty(Rc<Data>);

#[derive(Debug)]
pub struct Data {
    pub head: Head,
    pub args: Vec<Ty>,
    flags: u8,
    /// How many heads it has in all.
    pub size: u32,
    hash: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Head {
    Scalar(Scalar),
    Str,
    Never,
    Tuple,
    /// The element and the length.
    Array,
    Slice,
    /// Whether it is mutable.
    Ref(bool),
    Ptr(bool),
    Adt(Def),
    Fn(Def),
    /// A tuple struct or variant as a function.
    Constructor(Def, u32),
    /// The tuple of its parameters, its result, then the generic arguments of the item that it is in.
    Closure(Def, u32),
    /// The tuple of its parameters, and its result.
    FnPtr,
    Param(u32),
    Var(u32),
    /// An associated type of a trait, with the trait's arguments and then its own.
    Projection(Def),
    Opaque(Def),
    /// A const argument's bits.
    Value(u128),
    /// What a failed expression has. It fits everything.
    Error,
    /// Predicate: the first argument implements the trait.
    Trait(Def),
    /// Predicate: a projection is the second argument.
    Equals,
}

const VAR: u8 = 1;
const PARAM: u8 = 2;
const ALIAS: u8 = 4;
const ERROR: u8 = 8;

impl Ty {
    pub fn new(head: Head, args: Vec<Ty>) -> Ty {
        let of = |def: Def| u64::from(def.unit) << 32 | u64::from(def.item);
        let (mut flags, mut hash) = match head {
            Head::Var(index) => (VAR, u64::from(index) + 100),
            Head::Param(index) => (PARAM, u64::from(index) + 50),
            Head::Projection(def) | Head::Opaque(def) => (ALIAS, of(def)),
            Head::Error => (ERROR, 0),
            Head::Scalar(scalar) => (0, scalar as u64 + 1),
            Head::Adt(def) | Head::Fn(def) | Head::Trait(def) => (0, of(def)),
            Head::Constructor(def, index) | Head::Closure(def, index) => {
                (0, of(def) ^ u64::from(index) << 20)
            }
            Head::Value(bits) => (0, bits as u64),
            _ => (0, 0),
        };
        let mut size = 1u32;
        for arg in &args {
            flags |= arg.flags;
            size = size.saturating_add(arg.size);
            hash = (hash.rotate_left(5) ^ arg.0.hash).wrapping_mul(0x517c_c1b7_2722_0a95);
        }
        Ty(Rc::new(Data { head, args, flags, size, hash }))
    }

    pub fn leaf(head: Head) -> Ty {
        Ty::new(head, Vec::new())
    }

    pub fn scalar(scalar: Scalar) -> Ty {
        Ty::leaf(Head::Scalar(scalar))
    }

    pub fn unit() -> Ty {
        Ty::leaf(Head::Tuple)
    }

    /// The parameters of an item as its own arguments.
    pub fn params(count: usize) -> Vec<Ty> {
        (0..count as u32).map(|index| Ty::leaf(Head::Param(index))).collect()
    }

    /// A reference, pointer or slice of this type.
    pub fn wrap(&self, head: Head) -> Ty {
        Ty::new(head, vec![self.clone()])
    }

    pub fn has_var(&self) -> bool {
        self.flags & VAR != 0
    }

    pub fn has_param(&self) -> bool {
        self.flags & PARAM != 0
    }

    /// Whether it holds a projection or an opaque type.
    pub fn has_alias(&self) -> bool {
        self.flags & ALIAS != 0
    }

    /// Whether it means the same in every body, and at any point of inference.
    fn is_closed(&self) -> bool {
        self.flags == 0
    }

    pub fn has_error(&self) -> bool {
        self.flags & ERROR != 0
    }

    pub fn is_pointer(&self) -> bool {
        matches!(self.head, Head::Ref(_) | Head::Ptr(_))
    }

    /// Whether it is one function or closure, which can become a function pointer.
    pub fn is_function(&self) -> bool {
        matches!(self.head, Head::Fn(_) | Head::Constructor(..) | Head::Closure(..))
    }

    pub fn is_unsized(&self) -> bool {
        matches!(self.head, Head::Slice | Head::Str)
    }

    pub fn map(&self, change: &mut dyn FnMut(&Ty) -> Ty) -> Ty {
        let mut args = Vec::with_capacity(self.args.len());
        for arg in &self.args {
            args.push(change(arg));
        }
        Ty::new(self.head, args)
    }

    /// Puts `args` in place of the parameters.
    pub fn subst(&self, args: &[Ty]) -> Ty {
        match self.head {
            _ if !self.has_param() => self.clone(),
            Head::Param(index) => args.get(index as usize).cloned().unwrap_or_else(|| Ty::leaf(Head::Error)),
            _ => self.map(&mut |arg| arg.subst(args)),
        }
    }
}

impl std::ops::Deref for Ty {
    type Target = Data;

    #[inline(always)]
    fn deref(&self) -> &Data {
        &self.0
    }
}

impl PartialEq for Ty {
    fn eq(&self, other: &Ty) -> bool {
        let (a, b): (&Data, &Data) = (self, other);
        a.hash == b.hash && (std::ptr::eq(a, b) || a.head == b.head && a.args == b.args)
    }
}

impl Eq for Ty {}

impl Hash for Ty {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.hash);
    }
}
