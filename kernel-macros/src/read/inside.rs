//! Answers the expander's questions about the crate, for the code of one item.

use super::code::Code;
use super::macros::Link;
use super::{Entry, Named, Reading, Reason, Setting, outline};
use crate::syntax::ast::ScopeId;
use crate::syntax::expand::marks::Marks;
use crate::syntax::expand::{At, Expander, Macro, Position, Surroundings, Value};
use proc_macro2::{Span, TokenStream};
use std::io;
use std::path::PathBuf;
use std::rc::Rc;

/// The expander's errors are only text. This starts one that is [`Reason::Unreadable`].
const UNREADABLE: &str = "\0";

pub struct Inside<'r, 'a> {
    pub reading: Reading<'r, 'a>,
    pub entry: Rc<Entry>,
}

impl Reason {
    pub(super) fn of(error: &syn::Error) -> Reason {
        let text = error.to_string();
        match text.strip_prefix(UNREADABLE) {
            Some(rest) => Reason::Unreadable(rest.to_owned()),
            None if text.contains("\nhelp: ") => Reason::Refused(text),
            None => Reason::Malformed(text),
        }
    }

    fn into_error(self) -> syn::Error {
        let text = match self {
            Reason::Unreadable(text) => format!("{UNREADABLE}{text}"),
            Reason::Malformed(text) | Reason::Refused(text) | Reason::Host(_, text) => text,
        };
        syn::Error::new(Span::call_site(), text)
    }
}

impl Inside<'_, '_> {
    pub fn expander(&self) -> Expander<'_> {
        let mut expander = Expander::new(self, self.entry.at);
        expander.recursion = self.entry.setting.recursion;
        expander.recursion_limit = self.reading.crates[self.entry.setting.krate].recursion_limit.get();
        expander
    }

    /// The file that `path` names from the file of `span`.
    pub fn beside(&self, span: Span, path: &str) -> PathBuf {
        let file = self.reading.places.path(span);
        file.as_deref().and_then(|file| file.parent()).unwrap_or(&self.entry.setting.folder.path).join(path)
    }

    /// That of the items in its blocks.
    fn setting(&self) -> Setting {
        Setting { owner: None, flaw: None, fuel: None, ..self.entry.setting.inside(&self.entry) }
    }
}

impl Surroundings for Inside<'_, '_> {
    fn marks(&self) -> &Marks {
        &self.reading.reader.marks
    }

    fn holds(&self, predicate: TokenStream) -> Result<bool, String> {
        let holds = self.reading.holds(self.entry.setting.krate, &Code::Tokens(predicate).flat_atoms());
        holds.map_err(|reason| format!("{UNREADABLE}{reason}"))
    }

    fn find_macro(&self, at: At, path: &[String]) -> Macro {
        let reading = self.reading;
        let name = path.last().map_or("", String::as_str);
        let reason = match reading.find_macro(at, path, true).ok().flatten() {
            Some(Named::BuiltIn(name)) => return Macro::BuiltIn(name),
            Some(Named::Rules(id) | Named::Flawed(id)) => match reading.flaws(id).pop() {
                Some(flaw) => flaw.reason,
                None => match reading.rules(&reading.entry(id).expect("a macro has an entry")) {
                    Ok(rules) => return Macro::Rules(id as usize, rules),
                    Err(error) => Reason::of(&error),
                },
            },
            Some(Named::Procedural) => Reason::Unreadable(format!(
                "a kernel cannot use `{name}!`, a procedural macro, which only rustc can expand\n\
                 help: write the code that it stands for, or a `macro_rules!` macro"
            )),
            None => Reason::Malformed(format!("no macro `{name}!`")),
        };
        Macro::Unusable(reason.into_error())
    }

    fn value(&self, scope: ScopeId, name: &str) -> Value {
        self.reading.world.value(scope, name)
    }

    fn block_has_value(&self, block: ScopeId, name: &str) -> bool {
        self.reading.world.block_has_value(block, name)
    }

    fn open_block(&self, at: At) -> At {
        self.reading.add_block(at)
    }

    fn declare(&self, at: At, item: TokenStream) -> (At, Option<usize>) {
        let reading = self.reading;
        let mut after = at;
        reading.while_loading(|| {
            let mut calls = Vec::new();
            after = reading.declare_all(&Code::Tokens(item), at, &self.setting(), &mut calls);
            reading.expand_all(calls);
        });
        match after.macros.filter(|_| after.macros != at.macros).map(|link| &reading.reader.links[link]) {
            Some(Link::Rules(entry)) => (after, Some(entry.id as usize)),
            _ => (after, None),
        }
    }

    fn defer(&self, at: At) -> At {
        self.reading.link(at, Link::later(at))
    }

    fn settle(&self, after: At, end: At) {
        self.reading.settle(after, end);
    }

    fn give_up(&self, at: At, call: TokenStream, error: &syn::Error) {
        let Some(outline) = outline::split(&Code::Tokens(call)).items.pop() else { return };
        let entry = self.reading.add_entry(outline, Default::default(), at, self.setting());
        self.reading.give_up(&entry, error);
    }

    fn position(&self, span: Span) -> Position {
        self.reading.places.position(span)
    }

    fn edition(&self, span: Span) -> u32 {
        self.reading.crates[self.reading.places.krate(span).unwrap_or(self.entry.setting.krate)].edition
    }

    fn context(&self, span: Span) -> Option<u32> {
        self.entry.setting.is_sent.then(|| self.reading.places.sent(span)?.1.context).flatten()
    }

    fn blames_call(&self, definition: Span) -> bool {
        // An error must be among the kernel's tokens. But a token's file also gives it its edition.
        let own_edition = self.reading.crates[self.entry.setting.krate].edition;
        self.entry.setting.is_sent
            && self.reading.places.sent(definition).is_none()
            && (self.edition(definition) < 2021) == (own_edition < 2021)
    }

    fn module_path(&self, at: At) -> String {
        self.reading.module_path(at.scope)
    }

    fn variable(&self, name: &str) -> Option<String> {
        self.reading.world.variable(self.entry.setting.krate, name)
    }

    fn bytes(&self, span: Span, path: &str) -> io::Result<Vec<u8>> {
        std::fs::read(self.beside(span, path))
    }

    fn include(&self, span: Span, path: &str) -> io::Result<TokenStream> {
        let code = self.reading.read_file(self.entry.setting.krate, &self.beside(span, path))?;
        self.reading.tokens(&code).map_err(|error| io::Error::other(error.to_string()))
    }
}
