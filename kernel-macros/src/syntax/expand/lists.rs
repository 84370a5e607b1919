//! The statements of a block, among which one macro can stand for any number.
//!
//! Items leave the block, and are declared in its scope. They go first, because a macro can be called by its path
//! above the module that defines it.

use super::nesting;
use super::surroundings::At;
use super::walk::Expander;
use quote::{ToTokens, quote};
use syn::visit_mut::VisitMut;
use syn::{Block, Expr, Item, Macro, Stmt, Token, parse_quote};

/// What stands among the statements of an expanded block, in place of its items.
#[derive(Clone, Copy)]
pub enum Marker {
    /// The block's scope. It comes first.
    Scope(u32),
    /// A macro's definition, whose body sees the locals that are in scope there.
    Definition(usize),
}

impl Marker {
    fn statement(self) -> Stmt {
        Stmt::Item(Item::Verbatim(match self {
            Marker::Scope(scope) => quote!(scope #scope),
            Marker::Definition(definition) => quote!(definition #definition),
        }))
    }

    pub fn of(statement: &Stmt) -> Option<Marker> {
        let Stmt::Item(Item::Verbatim(tokens)) = statement else { return None };
        let text = tokens.to_string();
        match text.split_once(' ')? {
            ("scope", number) => number.strip_suffix("u32")?.parse().ok().map(Marker::Scope),
            (_, number) => number.strip_suffix("usize")?.parse().ok().map(Marker::Definition),
        }
    }
}

/// A statement, and the places before and after it.
struct Placed {
    statement: Stmt,
    before: At,
    after: At,
}

fn is_call(statement: &Stmt) -> bool {
    matches!(statement, Stmt::Macro(_) | Stmt::Expr(Expr::Macro(_), _))
}

impl Expander<'_> {
    pub(super) fn block(&mut self, block: &mut Block) {
        let outer = self.at;
        let statements = std::mem::take(&mut block.stmts);
        if statements.iter().any(|statement| is_call(statement) || matches!(statement, Stmt::Item(_))) {
            self.at = self.around.open_block(outer);
            block.stmts.push(Marker::Scope(self.at.scope).statement());
        }
        self.depth += nesting::GROUP / 2;
        self.statements(statements, &mut block.stmts);
        self.depth -= nesting::GROUP / 2;
        self.at = outer;
    }

    fn statements(&mut self, statements: Vec<Stmt>, done: &mut Vec<Stmt>) {
        let placed: Vec<Placed> = statements.into_iter().filter_map(|it| self.place(it)).collect();
        let end = self.at;
        for Placed { mut statement, before, after } in placed {
            self.at = before;
            match statement {
                Stmt::Macro(call) => self.statement_macro(&call.mac, call.semi_token, after, done),
                Stmt::Expr(Expr::Macro(call), end) => self.statement_macro(&call.mac, end, after, done),
                Stmt::Expr(Expr::Verbatim(tokens), _) if tokens.is_empty() => {}
                Stmt::Item(_) => done.push(statement),
                _ => {
                    self.visit_stmt_mut(&mut statement);
                    done.push(statement);
                }
            }
        }
        self.at = end;
    }

    /// `None` for a statement that leaves nothing in the block.
    fn place(&mut self, mut statement: Stmt) -> Option<Placed> {
        let before = self.at;
        if let Stmt::Item(item) = &statement {
            let (after, definition) = self.around.declare(before, item.to_token_stream());
            self.at = after;
            statement = Marker::Definition(definition?).statement();
        } else if !self.keeps(&mut statement) {
            return None;
        } else if is_call(&statement) {
            self.at = self.around.defer(before);
        }
        Some(Placed { statement, before, after: self.at })
    }

    fn statement_macro(&mut self, call: &Macro, end: Option<Token![;]>, after: At, done: &mut Vec<Stmt>) {
        let Some(mut statements) = self.invoke(call, Block::parse_within) else {
            if let Some(error) = self.errors.last()
                && !matches!(
                    self.around.find_macro(self.at, &super::macro_path(&call.path)),
                    super::Macro::BuiltIn(_)
                )
            {
                self.around.give_up(self.at, call.to_token_stream(), error);
            }
            return done.push(Stmt::Expr(parse_quote!(loop {}), None));
        };
        if let Some(Stmt::Expr(_, last) | Stmt::Macro(syn::StmtMacro { semi_token: last, .. })) =
            statements.last_mut()
        {
            *last = last.or(end);
        }
        self.recursion += 1;
        self.statements(statements, done);
        self.recursion -= 1;
        self.around.settle(after, self.at);
    }
}
