//! The subset of Rust that kernels use, free of the compiler's handles so that it can be stored and carried.
//!
//! Locals and generic parameters are already resolved. `while`, `for`, `?`, ranges and destructuring
//! assignments are written in simpler terms. Lifetimes are gone.

use super::table::{Bytes, Table};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::cell::RefCell;

/// A place in a unit's source.
pub type Node = u32;
/// An index into [`Unit::items`].
pub type ItemId = u32;
/// An index into [`Unit::scopes`].
pub type ScopeId = u32;
/// An index into [`Unit::imports`].
pub type ImportId = u32;
/// The module outside which something cannot be named. `None` if it is `pub`.
pub type Visibility = Option<ScopeId>;
/// A local of one [`Body`].
pub type LocalId = u32;
/// A loop or labelled block of one [`Body`].
pub type LabelId = u32;

macro_rules! data {
    ($($item:item)*) => {$(#[derive(Serialize, Deserialize)] $item)*};
}

data! {
    /// The built-in library, or all that has been read of users' crates.
    #[derive(Default)]
    pub struct Unit {
        pub items: Table<Item>,
        pub scopes: Table<Scope>,
        pub imports: Table<Import>,
        pub bodies: Table<Body>,
    }

    pub struct Library {
        /// Scope 0 is its root.
        pub unit: Unit,
        /// The line of each node, as a `u32`.
        pub lines: Bytes,
        /// The last name in each implemented trait's path, with `""` for inherent impls, and those impls.
        pub impl_groups: Vec<String>,
        pub impls: Table<Vec<ImplKey>>,
        /// Each member of each trait, with the trait.
        pub trait_members: Vec<(String, ItemId)>,
    }

    pub struct ImplKey {
        pub item: ItemId,
        /// The last name in the self type's path, a mark such as `&`, or `""` for a type parameter.
        pub head: String,
    }

    /// A module, or a block that may declare items.
    #[derive(Default)]
    pub struct Scope {
        pub parent: Option<ScopeId>,
        /// A module's name. A crate's root has the crate's.
        pub name: Option<String>,
        pub names: RefCell<FxHashMap<String, Vec<Name>>>,
        pub globs: RefCell<Vec<ImportId>>,
    }

    #[derive(Clone, Copy)]
    pub struct Name {
        pub target: Target,
        pub visibility: Visibility,
        /// The item or the `use` that declares it.
        pub item: ItemId,
    }

    #[derive(Clone, Copy)]
    pub enum Target {
        Item(Namespace, ItemId),
        Module(ScopeId),
        /// A `#[macro_export]` macro.
        Macro(ItemId),
        Import(ImportId),
    }

    #[derive(Clone, Copy, PartialEq, Eq, Hash)]
    pub enum Namespace {
        Type,
        Value,
        Macro,
    }

    /// One leaf of a `use`, or an `extern crate`.
    pub struct Import {
        /// The `use` itself.
        pub item: ItemId,
        pub scope: ScopeId,
        pub visibility: Visibility,
        pub root: Root,
        pub path: Vec<String>,
    }

    /// Where the first name of a path is looked up.
    #[derive(Clone, Copy, PartialEq)]
    pub enum Root {
        Scope,
        /// Among the crates.
        Extern,
        /// In the crate's root, as edition 2015 does for an import and after `::`.
        Crate,
    }

    pub struct Item {
        pub name: String,
        pub node: Node,
        pub scope: ScopeId,
        /// The impl or trait of a member, or the function of an `impl Trait` result.
        pub parent: Option<ItemId>,
        pub visibility: Visibility,
        pub generics: Generics,
        pub kind: ItemKind,
    }

    /// Parameters are numbered from the parent's. A trait's first is `Self`.
    #[derive(Default)]
    pub struct Generics {
        pub first: u32,
        /// Those that are written, then one for each `impl Trait` argument.
        pub params: Vec<GenericParam>,
        pub bounds: Vec<(Type, Path)>,
    }

    pub struct GenericParam {
        pub name: String,
        pub const_type: Option<Type>,
        pub default: Option<Type>,
    }

    pub enum ItemKind {
        /// What is neither a type nor a value, or could not be read.
        Other,
        Fn(Function),
        /// A const or an immutable static. One without a name is a length, an argument or a discriminant.
        Const { ty: Type, body: Option<u32>, is_static: bool },
        Adt(Adt),
        /// A type alias or an associated type.
        Alias { ty: Option<Type>, bounds: Vec<Path> },
        /// An `impl Trait` result.
        Opaque(Vec<Path>),
        Trait { members: Vec<(String, ItemId)> },
        Impl { of: Option<Path>, ty: Type, members: Vec<(String, ItemId)> },
    }

    pub struct Function {
        pub params: Vec<Type>,
        pub result: Type,
        pub has_self: bool,
        /// `None` for an intrinsic, a foreign function and a required method.
        pub body: Option<u32>,
        /// What the linker calls a foreign function that is device code.
        pub symbol: Option<String>,
        /// It is `#[inline(never)]`.
        pub out_of_line: bool,
    }

    pub struct Adt {
        pub is_enum: bool,
        pub is_union: bool,
        /// It holds for a `transparent` type too.
        pub repr_c: bool,
        pub transparent: bool,
        pub derives_debug: bool,
        pub has_lifetime: bool,
        /// Its last field is a parameter that is `?Sized`, or holds one.
        pub may_be_unsized: bool,
        pub align: u32,
        /// The most that a field of a packed type is aligned to.
        pub packed: Option<u32>,
        pub discriminant: Option<Scalar>,
        /// A struct has one.
        pub variants: Vec<Variant>,
    }

    pub struct Variant {
        pub name: String,
        /// It is written with parentheses, so its name is a function.
        pub is_tuple: bool,
        pub fields: Vec<(String, Type)>,
        /// One for each field of a struct.
        pub visibilities: Vec<Visibility>,
        pub discriminant: Option<ItemId>,
    }

    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub enum Scalar {
        Bool, Char, I8, I16, I32, I64, I128, Isize, U8, U16, U32, U64, U128, Usize, F32, F64,
    }

    #[derive(Clone)]
    pub enum Type {
        Path(Path),
        Ref(bool, Box<Type>),
        Ptr(bool, Box<Type>),
        Slice(Box<Type>),
        Array(Box<Type>, Box<Type>),
        Tuple(Vec<Type>),
        Never,
        Infer,
        Opaque(ItemId),
        /// A literal as a length or a const argument.
        Value(u128),
        /// Any other expression there.
        Const(ItemId),
        /// A function pointer: the tuple of its parameters, and its result.
        FnPtr(Box<Type>, Box<Type>),
        /// What `Item: Bound` binds an associated type to.
        Bounded(Vec<Path>),
        /// `dyn Trait`.
        Dynamic(Node, String),
    }

    #[derive(Clone)]
    pub struct Path {
        pub node: Node,
        pub scope: ScopeId,
        pub start: Start,
        pub segments: Vec<Segment>,
    }

    /// What comes before a path's first segment.
    #[derive(Clone)]
    pub enum Start {
        Scope,
        /// `::`.
        Extern,
        /// The root of the built-in library.
        Library,
        Param(u32),
        /// `Self`, in this impl or type.
        SelfOf(ItemId),
        /// `<T>` or `<T as Trait>`.
        Qualified(Box<Type>, Option<Box<Path>>),
    }

    #[derive(Clone, Default)]
    pub struct Segment {
        pub name: String,
        pub args: Vec<Type>,
        /// Associated types, each with its own arguments.
        pub bindings: Vec<(Segment, Type)>,
    }

    pub struct Body {
        pub params: Vec<Pat>,
        pub value: Expr,
        pub locals: u32,
    }

    pub struct Expr {
        pub node: Node,
        pub kind: ExprKind,
    }

    pub enum ExprKind {
        Literal(Literal),
        Local(LocalId),
        Path(Box<Path>),
        Tuple(Vec<Expr>),
        Array(Vec<Expr>),
        Repeat(Box<Expr>, Box<Type>),
        Struct(Box<Path>, Vec<(String, Expr)>, Option<Box<Expr>>),
        Field(ScopeId, Box<Expr>, String),
        Index(Box<Expr>, Box<Expr>),
        Deref(Box<Expr>),
        Borrow { mutable: bool, raw: bool, place: Box<Expr> },
        Neg(Box<Expr>),
        Not(Box<Expr>),
        Binary(BinOp, Box<Expr>, Box<Expr>),
        And(Box<Expr>, Box<Expr>),
        Or(Box<Expr>, Box<Expr>),
        Assign(Option<BinOp>, Box<Expr>, Box<Expr>),
        Cast(Box<Expr>, Box<Type>),
        Call(Box<Expr>, Vec<Expr>),
        /// The receiver is the first argument.
        Method(ScopeId, Box<Segment>, Vec<Expr>),
        Closure { by_move: bool, params: Vec<(Pat, Type)>, result: Box<Type>, body: Box<Expr> },
        Block(Option<LabelId>, Vec<Stmt>, Option<Box<Expr>>),
        /// `const { .. }`.
        Const(Box<Expr>),
        If(Box<Expr>, Box<Expr>, Option<Box<Expr>>),
        Let(Box<Pat>, Box<Expr>),
        Match(Box<Expr>, Vec<Arm>),
        Loop(LabelId, Box<Expr>),
        Break(LabelId, Option<Box<Expr>>),
        Continue(LabelId),
        Return(Option<Box<Expr>>),
        /// A panic: its template, and a reference to each argument.
        Fault(String, Vec<Expr>),
        /// The same for `kprintln!`.
        Print(String, Vec<Expr>),
        /// A macro that only a host can run, by its name. One that formats has its arguments.
        Host(Needs, String, Option<Vec<Expr>>),
        /// What rustc rejects.
        Invalid,
    }

    /// What only a host has.
    #[derive(Clone, Copy, PartialEq)]
    pub enum Needs {
        Heap,
        Output,
        Threads,
    }

    #[derive(Clone)]
    pub enum Literal {
        Int(u128, Option<Scalar>),
        Float(String, Option<Scalar>),
        Str(String),
        Bytes(Vec<u8>),
    }

    #[derive(Clone, Copy, PartialEq, Eq)]
    pub enum BinOp {
        Add, Sub, Mul, Div, Rem, BitAnd, BitOr, BitXor, Shl, Shr, Eq, Ne, Lt, Le, Gt, Ge,
    }

    pub enum Stmt {
        /// The one that starts a `for` loop keeps its temporaries to the end of its block.
        Let { pat: Pat, ty: Option<Type>, init: Option<Expr>, otherwise: Option<Box<Expr>>, keeps_temporaries: bool },
        Expr(Expr),
    }

    pub struct Arm {
        pub pat: Pat,
        pub guard: Option<Expr>,
        pub body: Expr,
    }

    pub struct Pat {
        pub node: Node,
        pub kind: PatKind,
    }

    pub enum PatKind {
        Wild,
        Bind { local: LocalId, by_ref: bool, mutable: bool, inner: Option<Box<Pat>> },
        /// A literal, which may be negated, or a path to a const or to a variant without fields.
        Value(Box<Expr>),
        Range { low: Option<Box<Expr>>, high: Option<Box<Expr>>, inclusive: bool },
        /// With a path, a tuple struct or variant. The number says where `..` stands.
        Tuple(Option<Box<Path>>, Vec<Pat>, Option<u32>),
        Struct(Box<Path>, Vec<(String, Pat)>),
        /// The number says which of the patterns takes the rest.
        Slice(Vec<Pat>, Option<u32>),
        Ref(Box<Pat>),
        Or(Vec<Pat>),
    }
}

impl Unit {
    /// `scope`, and each scope around it up to the root of its crate.
    pub fn ancestors(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&scope| self.scopes.get(scope).parent)
    }

    /// The modules among [`Unit::ancestors`].
    pub fn modules(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        self.ancestors(scope).filter(|&scope| self.scopes.get(scope).name.is_some())
    }

    /// What `pub(in path)` means in `scope`. What has no `pub` is `pub(in self)`.
    pub fn restricted(&self, scope: ScopeId, path: &[String]) -> Visibility {
        let modules: Vec<ScopeId> = self.modules(scope).collect();
        let mut up = if matches!(path[0].as_str(), "self" | "super") { 0 } else { modules.len() - 1 };
        for name in path {
            match name.as_str() {
                "super" => up += 1,
                "self" | "crate" => {}
                _ if name.starts_with(DOLLAR_CRATE) => {}
                // It must name an ancestor.
                _ => up = up.saturating_sub(1),
            }
        }
        modules.get(up).or(modules.last()).copied()
    }
}

/// With the number of a crate after it, this name stands for the `$crate` of its macros.
pub const DOLLAR_CRATE: &str = "__dollar_crate_";

impl Scalar {
    pub const ALL: [(&str, Scalar); 16] = [
        ("usize", Scalar::Usize),
        ("f32", Scalar::F32),
        ("u32", Scalar::U32),
        ("i32", Scalar::I32),
        ("f64", Scalar::F64),
        ("u64", Scalar::U64),
        ("bool", Scalar::Bool),
        ("u8", Scalar::U8),
        ("i64", Scalar::I64),
        ("isize", Scalar::Isize),
        ("i8", Scalar::I8),
        ("i16", Scalar::I16),
        ("u16", Scalar::U16),
        ("i128", Scalar::I128),
        ("u128", Scalar::U128),
        ("char", Scalar::Char),
    ];

    pub fn named(name: &str) -> Option<Scalar> {
        Scalar::ALL.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
    }

    pub fn name(self) -> &'static str {
        Scalar::ALL.iter().find(|entry| entry.1 == self).map_or("", |entry| entry.0)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Scalar::F32 | Scalar::F64)
    }
}

impl BinOp {
    pub fn compares(self) -> bool {
        matches!(self, BinOp::Eq | BinOp::Ne | BinOp::Lt | BinOp::Le | BinOp::Gt | BinOp::Ge)
    }
}
