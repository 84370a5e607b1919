//! Writes `while`, `for`, `?`, ranges and destructuring assignments in simpler terms.

use super::super::ast::{Arm, Expr, ExprKind, LocalId, Node, Pat, PatKind, Path, Segment, Start, Stmt};
use super::{Converter, member};

/// Makes syntax that is all reported at one node.
#[derive(Clone, Copy)]
struct At(Node);

impl At {
    fn expr(self, kind: ExprKind) -> Expr {
        Expr { node: self.0, kind }
    }

    fn path(self, text: &str) -> Box<Path> {
        let segments =
            text.split("::").map(|name| Segment { name: name.into(), ..Segment::default() }).collect();
        Box::new(Path { node: self.0, scope: 0, start: Start::Library, segments })
    }

    fn call(self, function: &str, args: Vec<Expr>) -> Expr {
        self.expr(ExprKind::Call(Box::new(self.expr(ExprKind::Path(self.path(function)))), args))
    }

    fn local(self, local: LocalId) -> Expr {
        self.expr(ExprKind::Local(local))
    }

    fn bind(self, local: LocalId, mutable: bool) -> Pat {
        Pat { node: self.0, kind: PatKind::Bind { local, by_ref: false, mutable, inner: None } }
    }

    fn variant(self, path: &str, field: Pat) -> Pat {
        Pat { node: self.0, kind: PatKind::Tuple(Some(self.path(path)), vec![field], None) }
    }
}

impl<'s> Converter<'_, 's> {
    pub(super) fn while_loop(&mut self, node: Node, syntax: &'s syn::ExprWhile) -> ExprKind {
        let at = At(node);
        self.breakable(syntax.label.as_ref(), true, |this, label| {
            let (condition, body) = (this.boxed(&syntax.cond), Box::new(this.block_expr(&syntax.body)));
            let leave = Box::new(at.expr(ExprKind::Break(label, None)));
            ExprKind::Loop(label, Box::new(at.expr(ExprKind::If(condition, body, Some(leave)))))
        })
    }

    /// `let mut iter = into_iter(source); loop { if let Some(pat) = next(&mut iter) { body } else { break } }`
    pub(super) fn for_loop(&mut self, node: Node, syntax: &'s syn::ExprForLoop) -> ExprKind {
        let (source, iter) = (self.expr(&syntax.expr), self.fresh_local());
        let (at, head) = (At(node), At(source.node));
        let init = Some(head.call("core::iter::IntoIterator::into_iter", vec![source]));
        let each = self.breakable(syntax.label.as_ref(), true, |this, label| {
            let borrow = ExprKind::Borrow { mutable: true, raw: false, place: Box::new(head.local(iter)) };
            let next = head.call("core::iter::Iterator::next", vec![head.expr(borrow)]);
            let pat = head.variant("core::option::Option::Some", this.pattern(&syntax.pat));
            let test = Box::new(head.expr(ExprKind::Let(Box::new(pat), Box::new(next))));
            let (body, leave) = (this.block_expr(&syntax.body), at.expr(ExprKind::Break(label, None)));
            ExprKind::Loop(
                label,
                Box::new(at.expr(ExprKind::If(test, Box::new(body), Some(Box::new(leave))))),
            )
        });
        let start = Stmt::Let {
            pat: head.bind(iter, true),
            ty: None,
            init,
            otherwise: None,
            keeps_temporaries: true,
        };
        ExprKind::Block(None, vec![start], Some(Box::new(at.expr(each))))
    }

    /// What expansion left of `#[unroll]`.
    pub(super) fn unroll(&mut self, node: Node, count: Option<&'s syn::Expr>) -> ExprKind {
        match count.map(|count| self.expr(count)) {
            Some(count) => At(count.node).call("intrinsics::unroll_by", vec![count]).kind,
            None => At(node).call("intrinsics::unroll", Vec::new()).kind,
        }
    }

    pub(super) fn intrinsic_call(&mut self, node: Node, name: &str, call: &'s syn::ExprCall) -> ExprKind {
        At(node).call(&format!("intrinsics::{name}"), self.list(&call.args)).kind
    }

    pub(super) fn question_mark(&mut self, node: Node, operand: &'s syn::Expr) -> ExprKind {
        let (at, value, residual) = (At(node), self.fresh_local(), self.fresh_local());
        let branch = at.call("core::ops::Try::branch", vec![self.expr(operand)]);
        let early = at.call("core::ops::FromResidual::from_residual", vec![at.local(residual)]);
        let arm =
            |variant, local, body| Arm { pat: at.variant(variant, at.bind(local, false)), guard: None, body };
        let arms = vec![
            arm("core::ops::ControlFlow::Continue", value, at.local(value)),
            arm("core::ops::ControlFlow::Break", residual, at.expr(ExprKind::Return(Some(Box::new(early))))),
        ];
        ExprKind::Match(Box::new(branch), arms)
    }

    pub(super) fn range(&mut self, node: Node, range: &'s syn::ExprRange) -> ExprKind {
        let (start, end) =
            (range.start.as_deref().map(|e| self.expr(e)), range.end.as_deref().map(|e| self.expr(e)));
        let name = match (&start, &end, matches!(range.limits, syn::RangeLimits::Closed(_))) {
            (Some(_), Some(_), true) => {
                return At(node)
                    .call("core::ops::RangeInclusive::new", start.into_iter().chain(end).collect())
                    .kind;
            }
            (Some(_), Some(_), false) => "core::ops::Range",
            (Some(_), None, _) => "core::ops::RangeFrom",
            (None, Some(_), false) => "core::ops::RangeTo",
            (None, Some(_), true) => "core::ops::RangeToInclusive",
            (None, None, _) => "core::ops::RangeFull",
        };
        let fields = [("start", start), ("end", end)].into_iter();
        ExprKind::Struct(
            At(node).path(name),
            fields.filter_map(|(name, e)| Some((name.into(), e?))).collect(),
            None,
        )
    }

    pub(super) fn assign(&mut self, node: Node, assign: &'s syn::ExprAssign) -> ExprKind {
        let mut stmts = Vec::new();
        let Some(pat) = self.destructure(At(node), &assign.left, &mut stmts) else {
            return ExprKind::Assign(None, self.boxed(&assign.left), self.boxed(&assign.right));
        };
        stmts.insert(
            0,
            Stmt::Let {
                pat,
                ty: None,
                init: Some(self.expr(&assign.right)),
                otherwise: None,
                keeps_temporaries: false,
            },
        );
        ExprKind::Block(None, stmts, None)
    }

    /// The pattern that the left of an assignment stands for, or `None` if it is a place.
    fn destructure(&mut self, at: At, target: &'s syn::Expr, stores: &mut Vec<Stmt>) -> Option<Pat> {
        let is_rest =
            |e: &syn::Expr| matches!(e, syn::Expr::Range(r) if r.start.is_none() && r.end.is_none());
        let mut list = |this: &mut Self, elems: &'s syn::punctuated::Punctuated<_, _>, keep_rest: bool| {
            let kept = elems.iter().filter(|elem| keep_rest || !is_rest(elem));
            let parts = kept.map(|elem| this.part(at, elem, stores)).collect();
            (parts, elems.iter().position(is_rest).map(|index| index as u32))
        };
        let kind = match target {
            syn::Expr::Paren(inner) => return self.destructure(at, &inner.expr, stores),
            syn::Expr::Infer(_) | syn::Expr::Range(_) => PatKind::Wild,
            syn::Expr::Tuple(tuple) => {
                let (parts, rest) = list(self, &tuple.elems, false);
                PatKind::Tuple(None, parts, rest)
            }
            syn::Expr::Array(array) => {
                let (parts, rest) = list(self, &array.elems, true);
                PatKind::Slice(parts, rest)
            }
            syn::Expr::Call(call) => {
                let syn::Expr::Path(path) = &*call.func else { return None };
                let path = self.path(at.0, path.qself.as_ref(), &path.path);
                let (parts, rest) = list(self, &call.args, false);
                PatKind::Tuple(Some(Box::new(path)), parts, rest)
            }
            syn::Expr::Struct(record) => {
                let path = self.path(at.0, record.qself.as_ref(), &record.path);
                let fields =
                    record.fields.iter().map(|f| (member(&f.member), self.part(at, &f.expr, stores)));
                PatKind::Struct(Box::new(path), fields.collect())
            }
            _ => return None,
        };
        Some(Pat { node: at.0, kind })
    }

    fn part(&mut self, at: At, target: &'s syn::Expr, stores: &mut Vec<Stmt>) -> Pat {
        self.destructure(at, target, stores).unwrap_or_else(|| {
            let value = self.fresh_local();
            stores.push(Stmt::Expr(at.expr(ExprKind::Assign(
                None,
                self.boxed(target),
                Box::new(at.local(value)),
            ))));
            at.bind(value, false)
        })
    }
}
