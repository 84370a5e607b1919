//! Converts expressions and statements.

use super::super::ast::{Arm, BinOp, Expr, ExprKind, LabelId, Literal, Needs, Node, Pat, Scalar, Stmt, Type};
use super::types::path_anchor;
use super::{Converter, member, name};
use crate::syntax::expand::Marker;
use proc_macro2::Span;

impl<'s> Converter<'_, 's> {
    pub(super) fn boxed(&mut self, expr: &'s syn::Expr) -> Box<Expr> {
        Box::new(self.expr(expr))
    }

    pub(super) fn list(&mut self, exprs: impl IntoIterator<Item = &'s syn::Expr>) -> Vec<Expr> {
        exprs.into_iter().map(|expr| self.expr(expr)).collect()
    }

    pub(super) fn expr(&mut self, expr: &'s syn::Expr) -> Expr {
        let (expr, anchor) = match expr {
            syn::Expr::Paren(inner) => return self.expr(&inner.expr),
            syn::Expr::Group(inner) => return self.expr(&inner.expr),
            syn::Expr::MethodCall(call) => (expr, call.method.span()),
            _ => (expr, anchor(expr)),
        };
        let node = self.node(expr, anchor);
        // Three functions, so that the common deep trees recurse through small stack frames.
        let kind = match expr {
            syn::Expr::Binary(binary) => self.binary(binary),
            syn::Expr::MethodCall(call) => self.method_call(call),
            syn::Expr::If(branch) => self.branch(branch),
            _ => self.other(node, expr),
        };
        Expr { node, kind }
    }

    fn other(&mut self, node: Node, expr: &'s syn::Expr) -> ExprKind {
        match expr {
            syn::Expr::Lit(lit) => self.literal(node, &lit.lit),
            syn::Expr::Path(path) => match path.path.get_ident().and_then(|ident| self.local(ident)) {
                Some(local) => ExprKind::Local(local),
                None => ExprKind::Path(Box::new(self.path(node, path.qself.as_ref(), &path.path))),
            },
            syn::Expr::Tuple(tuple) => ExprKind::Tuple(self.list(&tuple.elems)),
            syn::Expr::Array(array) => ExprKind::Array(self.list(&array.elems)),
            syn::Expr::Repeat(r) => ExprKind::Repeat(self.boxed(&r.expr), Box::new(self.const_arg(&r.len))),
            syn::Expr::Struct(record) => {
                let path = self.path(node, record.qself.as_ref(), &record.path);
                let fields =
                    record.fields.iter().map(|field| (member(&field.member), self.expr(&field.expr)));
                ExprKind::Struct(
                    Box::new(path),
                    fields.collect(),
                    record.rest.as_deref().map(|e| self.boxed(e)),
                )
            }
            syn::Expr::Field(field) => {
                ExprKind::Field(self.scope, self.boxed(&field.base), member(&field.member))
            }
            syn::Expr::Index(index) => ExprKind::Index(self.boxed(&index.expr), self.boxed(&index.index)),
            syn::Expr::Unary(unary) => match unary.op {
                syn::UnOp::Deref(_) => ExprKind::Deref(self.boxed(&unary.expr)),
                syn::UnOp::Neg(_) => ExprKind::Neg(self.boxed(&unary.expr)),
                _ => ExprKind::Not(self.boxed(&unary.expr)),
            },
            syn::Expr::Reference(r) => {
                ExprKind::Borrow { mutable: r.mutability.is_some(), raw: false, place: self.boxed(&r.expr) }
            }
            syn::Expr::RawAddr(r) => {
                let mutable = matches!(r.mutability, syn::PointerMutability::Mut(_));
                ExprKind::Borrow { mutable, raw: true, place: self.boxed(&r.expr) }
            }
            syn::Expr::Assign(assign) => self.assign(node, assign),
            syn::Expr::Cast(cast) => ExprKind::Cast(self.boxed(&cast.expr), Box::new(self.ty(&cast.ty))),
            syn::Expr::Call(call) => self.call(node, call),
            syn::Expr::Closure(closure) if closure.asyncness.is_none() => self.closure(closure),
            syn::Expr::Block(syn::ExprBlock { label: Some(label), block, .. }) => {
                self.breakable(Some(label), false, |this, id| this.block(block, Some(id)))
            }
            syn::Expr::Block(syn::ExprBlock { block, .. })
            | syn::Expr::Unsafe(syn::ExprUnsafe { block, .. }) => self.block(block, None),
            syn::Expr::Const(inline) => ExprKind::Const(Box::new(self.block_expr(&inline.block))),
            syn::Expr::Let(test) => ExprKind::Let(Box::new(self.pattern(&test.pat)), self.boxed(&test.expr)),
            syn::Expr::Match(m) => {
                ExprKind::Match(self.boxed(&m.expr), m.arms.iter().map(|a| self.arm(a)).collect())
            }
            syn::Expr::Loop(l) => self.breakable(l.label.as_ref(), true, |this, id| {
                ExprKind::Loop(id, Box::new(this.block_expr(&l.body)))
            }),
            syn::Expr::While(l) => self.while_loop(node, l),
            syn::Expr::ForLoop(l) => self.for_loop(node, l),
            syn::Expr::Break(b) => {
                ExprKind::Break(self.target(b.label.as_ref()), b.expr.as_deref().map(|e| self.boxed(e)))
            }
            syn::Expr::Continue(c) => ExprKind::Continue(self.target(c.label.as_ref())),
            syn::Expr::Return(r) => ExprKind::Return(r.expr.as_deref().map(|value| self.boxed(value))),
            syn::Expr::Range(range) => self.range(node, range),
            syn::Expr::Try(operand) => self.question_mark(node, &operand.expr),
            syn::Expr::Async(_) | syn::Expr::Await(_) | syn::Expr::Closure(_) => {
                self.refuse(expr, "`async`", "call the code directly: a launch is already asynchronous");
                ExprKind::Tuple(Vec::new())
            }
            // A `_` is no value, which rustc says.
            syn::Expr::Infer(_) => ExprKind::Invalid,
            _ => {
                self.refuse(expr, "this expression", "write it in stable Rust");
                ExprKind::Tuple(Vec::new())
            }
        }
    }

    pub(super) fn literal(&mut self, node: Node, lit: &syn::Lit) -> ExprKind {
        let suffix = Scalar::named(lit.suffix());
        let digits = match lit {
            syn::Lit::Int(int) => int.base10_digits(),
            syn::Lit::Float(float) => float.base10_digits(),
            _ => "",
        };
        // In a pattern the sign is part of the literal.
        let (negative, digits) = digits.strip_prefix('-').map_or((false, digits), |rest| (true, rest));
        let kind = ExprKind::Literal(match lit {
            syn::Lit::Int(_) if !suffix.is_some_and(Scalar::is_float) => {
                Literal::Int(digits.parse().unwrap_or(0), suffix)
            }
            syn::Lit::Int(_) | syn::Lit::Float(_) => Literal::Float(digits.to_owned(), suffix),
            syn::Lit::Bool(value) => Literal::Int(value.value.into(), Some(Scalar::Bool)),
            syn::Lit::Char(value) => Literal::Int(value.value().into(), Some(Scalar::Char)),
            syn::Lit::Byte(value) => Literal::Int(value.value().into(), Some(Scalar::U8)),
            syn::Lit::Str(text) => Literal::Str(text.value()),
            syn::Lit::ByteStr(bytes) => Literal::Bytes(bytes.value()),
            _ => {
                self.refuse(lit, "this literal", "use a byte string, as in `b\"text\\0\"`");
                Literal::Bytes(Vec::new())
            }
        });
        if negative { ExprKind::Neg(Box::new(Expr { node, kind })) } else { kind }
    }

    fn binary(&mut self, binary: &'s syn::ExprBinary) -> ExprKind {
        let (left, right) = (self.boxed(&binary.left), self.boxed(&binary.right));
        match (binary.op, operator(binary.op)) {
            (_, Some((op, true))) => ExprKind::Assign(Some(op), left, right),
            (_, Some((op, false))) => ExprKind::Binary(op, left, right),
            (syn::BinOp::And(_), _) => ExprKind::And(left, right),
            _ => ExprKind::Or(left, right),
        }
    }

    fn method_call(&mut self, call: &'s syn::ExprMethodCall) -> ExprKind {
        let args = self.list(std::iter::once(&*call.receiver).chain(&call.args));
        let mut method = Box::new(self.plain_segment(&call.method));
        call.turbofish.iter().for_each(|generics| self.generic_args(generics, &mut method));
        ExprKind::Method(self.scope, method, args)
    }

    fn branch(&mut self, branch: &'s syn::ExprIf) -> ExprKind {
        let (condition, then) = (self.boxed(&branch.cond), Box::new(self.block_expr(&branch.then_branch)));
        ExprKind::If(condition, then, branch.else_branch.as_ref().map(|(_, other)| self.boxed(other)))
    }

    /// A call, or what expansion left of a built-in macro.
    fn call(&mut self, node: Node, call: &'s syn::ExprCall) -> ExprKind {
        let text = |index: usize| match call.args.iter().nth(index) {
            Some(syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(text), .. })) => text.value(),
            _ => String::new(),
        };
        match builtin_macro(call).as_deref() {
            Some("unroll") => self.unroll(node, call.args.first()),
            Some("fault") => ExprKind::Fault(text(0), self.list(call.args.iter().skip(1))),
            Some(name @ ("ptx" | "uninit")) => self.intrinsic_call(node, name, call),
            Some("offset_of") => self.expr(&call.args[1]).kind,
            Some("print") => ExprKind::Print(text(0), self.list(call.args.iter().skip(1))),
            Some(_) => match text(1).as_str() {
                "heap" => ExprKind::Host(Needs::Heap, text(0), None),
                "text" => ExprKind::Host(Needs::Heap, text(0), Some(self.list(call.args.iter().skip(2)))),
                "line" => ExprKind::Host(Needs::Output, text(0), Some(self.list(call.args.iter().skip(2)))),
                _ => ExprKind::Host(Needs::Output, text(0), None),
            },
            None => ExprKind::Call(self.boxed(&call.func), self.list(&call.args)),
        }
    }

    fn closure(&mut self, closure: &'s syn::ExprClosure) -> ExprKind {
        let params = closure.inputs.iter().map(|input| self.typed_pattern(input));
        let params = params.map(|(pat, ty)| (pat, ty.unwrap_or(Type::Infer))).collect();
        let result = Box::new(self.return_type(&closure.output, Type::Infer));
        let outer = std::mem::take(&mut self.body.breakable);
        let body = self.boxed(&closure.body);
        self.body.breakable = outer;
        ExprKind::Closure { by_move: closure.capture.is_some(), params, result, body }
    }

    fn typed_pattern(&mut self, pat: &'s syn::Pat) -> (Pat, Option<Type>) {
        match pat {
            syn::Pat::Type(typed) => (self.pattern(&typed.pat), Some(self.ty(&typed.ty))),
            _ => (self.pattern(pat), None),
        }
    }

    fn arm(&mut self, arm: &'s syn::Arm) -> Arm {
        let (pat, guard) = match &arm.pat {
            syn::Pat::Guard(guarded) => (self.pattern(&guarded.pat), Some(self.expr(&guarded.guard))),
            pat => (self.pattern(pat), None),
        };
        Arm { pat, guard, body: self.expr(&arm.body) }
    }

    pub(super) fn block_expr(&mut self, block: &'s syn::Block) -> Expr {
        Expr { node: self.node(block, block.brace_token.span.open()), kind: self.block(block, None) }
    }

    fn block(&mut self, block: &'s syn::Block, label: Option<LabelId>) -> ExprKind {
        let outer = self.scope;
        if let Some(Marker::Scope(scope)) = block.stmts.first().and_then(Marker::of) {
            self.scope = scope;
        }
        let (mut stmts, mut tail) = (Vec::new(), None);
        for (index, stmt) in block.stmts.iter().enumerate() {
            match stmt {
                syn::Stmt::Local(local) => stmts.push(self.let_statement(local)),
                syn::Stmt::Item(_) => {}
                syn::Stmt::Expr(syn::Expr::Verbatim(empty), _) if empty.is_empty() => {}
                syn::Stmt::Expr(expr, None) if index + 1 == block.stmts.len() => {
                    tail = Some(self.boxed(expr))
                }
                syn::Stmt::Expr(expr, _) => stmts.push(Stmt::Expr(self.expr(expr))),
                syn::Stmt::Macro(_) => unreachable!("expansion leaves no macro"),
            }
        }
        self.scope = outer;
        ExprKind::Block(label, stmts, tail)
    }

    fn let_statement(&mut self, local: &'s syn::Local) -> Stmt {
        let (pat, ty) = self.typed_pattern(&local.pat);
        let init = local.init.as_ref().map(|init| self.expr(&init.expr));
        let otherwise = local.init.as_ref().and_then(|init| init.diverge.as_ref());
        Stmt::Let {
            pat,
            ty,
            init,
            otherwise: otherwise.map(|(_, block)| self.boxed(block)),
            keeps_temporaries: false,
        }
    }

    pub(super) fn breakable(
        &mut self,
        label: Option<&syn::Label>,
        is_loop: bool,
        inside: impl FnOnce(&mut Self, LabelId) -> ExprKind,
    ) -> ExprKind {
        let id = self.body.labels;
        self.body.labels += 1;
        self.body.breakable.push((label.map(|label| name(&label.name.ident)), id, is_loop));
        let kind = inside(self, id);
        self.body.breakable.pop();
        kind
    }

    /// Where there is no such label, rustc says so, and inference stops at the id given here.
    fn target(&mut self, label: Option<&syn::Lifetime>) -> LabelId {
        let wanted = label.map(|label| name(&label.ident));
        let mut enclosing = self.body.breakable.iter().rev();
        let found =
            enclosing.find(|(name, _, is_loop)| if wanted.is_some() { *name == wanted } else { *is_loop });
        found.map_or(LabelId::MAX, |entry| entry.1)
    }
}

/// `fault`, `print`, `runtime` or an intrinsic, if `call` is what expansion left of a built-in macro.
fn builtin_macro(call: &syn::ExprCall) -> Option<String> {
    let syn::Expr::Path(path) = &*call.func else { return None };
    let segments = &path.path.segments;
    (segments.len() == 2 && segments[0].ident == "__kernel").then(|| segments[1].ident.to_string())
}

/// The operator, and whether it assigns. `None` for `&&` and `||`.
fn operator(op: syn::BinOp) -> Option<(BinOp, bool)> {
    macro_rules! table {
        ($($plain:ident $assign:ident),*; $($comparison:ident)*) => {
            match op {
                $(syn::BinOp::$plain(_) => Some((BinOp::$plain, false)),)*
                $(syn::BinOp::$assign(_) => Some((BinOp::$plain, true)),)*
                $(syn::BinOp::$comparison(_) => Some((BinOp::$comparison, false)),)*
                _ => None,
            }
        };
    }
    table!(Add AddAssign, Sub SubAssign, Mul MulAssign, Div DivAssign, Rem RemAssign, BitAnd BitAndAssign,
        BitOr BitOrAssign, BitXor BitXorAssign, Shl ShlAssign, Shr ShrAssign; Eq Ne Lt Le Gt Ge)
}

/// The first token's span. `Spanned` would print the whole expression to find it.
fn anchor(mut expr: &syn::Expr) -> Span {
    loop {
        expr = match expr {
            syn::Expr::Assign(syn::ExprAssign { left: first, .. })
            | syn::Expr::Binary(syn::ExprBinary { left: first, .. })
            | syn::Expr::Call(syn::ExprCall { func: first, .. })
            | syn::Expr::Cast(syn::ExprCast { expr: first, .. })
            | syn::Expr::Field(syn::ExprField { base: first, .. })
            | syn::Expr::Index(syn::ExprIndex { expr: first, .. })
            | syn::Expr::MethodCall(syn::ExprMethodCall { receiver: first, .. })
            | syn::Expr::Range(syn::ExprRange { start: Some(first), .. })
            | syn::Expr::Try(syn::ExprTry { expr: first, .. }) => first,
            syn::Expr::Path(path) => return path_anchor(path.qself.as_ref(), &path.path),
            syn::Expr::Struct(record) => return path_anchor(record.qself.as_ref(), &record.path),
            syn::Expr::Lit(lit) => return lit.lit.span(),
            syn::Expr::Paren(syn::ExprParen { paren_token, .. })
            | syn::Expr::Tuple(syn::ExprTuple { paren_token, .. }) => {
                return paren_token.span.open();
            }
            syn::Expr::Array(syn::ExprArray { bracket_token, .. })
            | syn::Expr::Repeat(syn::ExprRepeat { bracket_token, .. }) => return bracket_token.span.open(),
            syn::Expr::Unary(unary) => return syn::spanned::Spanned::span(&unary.op),
            syn::Expr::Reference(reference) => return reference.and_token.span,
            syn::Expr::RawAddr(address) => return address.and_token.span,
            syn::Expr::Block(block) => return block.block.brace_token.span.open(),
            syn::Expr::Unsafe(block) => return block.unsafe_token.span,
            syn::Expr::Const(block) => return block.const_token.span,
            syn::Expr::Closure(closure) => return closure.inputs_begin.span,
            syn::Expr::If(branch) => return branch.if_token.span,
            syn::Expr::Let(test) => return test.let_token.span,
            syn::Expr::Match(choice) => return choice.match_token.span,
            syn::Expr::Loop(body) => return body.loop_token.span,
            syn::Expr::While(body) => return body.while_token.span,
            syn::Expr::ForLoop(body) => return body.for_token.span,
            syn::Expr::Break(jump) => return jump.break_token.span,
            syn::Expr::Continue(jump) => return jump.continue_token.span,
            syn::Expr::Return(jump) => return jump.return_token.span,
            _ => return syn::spanned::Spanned::span(expr),
        };
    }
}
