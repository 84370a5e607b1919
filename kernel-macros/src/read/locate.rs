//! Finds a kernel in its crate's source, and declares the tokens that rustc gave for it there.
//!
//! A macro is not told which module it is in. But each token has a place in a file, so the kernel is the function
//! whose tokens have the same places. Macros can write the same tokens twice:
//!
//! ```text
//! macro_rules! m { () => { #[kernel] fn k() { f() } } }
//! mod a { fn f() {} m!(); }
//! mod b { fn f() {} m!(); }
//! ```
//!
//! rustc expands those in order as a rule, so each call takes the first that is left, and has rustc confirm it.

use super::code::Code;
use super::places::Spot;
use super::sent::Sent;
use super::{Entry, Keyword, Reading, Setting};
use crate::syntax::ast::{DOLLAR_CRATE, ItemId, ScopeId};
use crate::syntax::expand::{At, Position, marks};
use proc_macro2::{TokenStream, TokenTree};
use rustc_hash::FxHashSet;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

/// The crate that is being compiled.
const OWN: u32 = 0;

/// The lines that some code takes.
pub struct Extent {
    file: Arc<Path>,
    lines: std::ops::RangeInclusive<u32>,
}

pub struct Location {
    /// A block of its own, with the kernel and the items that came with it.
    pub scope: ScopeId,
    /// What `module_path!()` must be there.
    pub module: String,
    /// Where the outermost macro's call must be, if others write the same tokens.
    pub call: Option<Position>,
}

impl Reading<'_, '_> {
    /// Declares `sent`, which has the kernel `name` first. Without `has_places`, only its name can tell where it is.
    pub fn declare_kernel(self, sent: &Rc<Sent>, name: &str, has_places: bool) -> Option<Location> {
        let tokens = self.receive(sent);
        let mut rivals = if has_places { self.by_places(&tokens, name) } else { self.by_name(name) };
        let has_rivals = rivals.len() > 1;
        rivals.retain(|entry| !entry.is_claimed.get());
        let entry = match rivals.into_iter().min_by_key(|entry| self.place_in_text(entry.id)) {
            Some(_) if has_rivals && !has_places => return None,
            Some(entry) => entry,
            None => self.unexpanded_around(&tokens)?,
        };
        entry.is_claimed.set(true);
        let setting =
            Setting { owner: None, flaw: None, fuel: None, recursion: 0, ..entry.setting.inside(&entry) };
        // `$crate` is known by its file, which may have been read only now.
        let tokens = if tokens.to_string().contains(DOLLAR_CRATE) { self.receive(sent) } else { tokens };
        let scope = self.declare_sent(tokens, entry.at, setting);
        let call = has_rivals.then(|| self.outermost_call(&entry)).flatten();
        Some(Location { scope, module: self.module_path(scope), call })
    }

    /// Declares a kernel that was not found in the crate's root.
    pub fn declare_stray(self, sent: &Rc<Sent>) -> ScopeId {
        let at = At { scope: self.crates[OWN].root, macros: None };
        self.declare_sent(self.receive(sent), at, Setting::default())
    }

    /// The options and the tokens of the kernel `id`.
    pub fn kernel_source(self, id: ItemId) -> Option<(TokenStream, TokenStream)> {
        let entry = self.entry(id).filter(|entry| entry.keyword() == Keyword::Fn)?;
        let options = match self.tokens(entry.attributes.get("kernel")?).ok()?.into_iter().last()? {
            TokenTree::Group(group) => group.stream(),
            _ => TokenStream::new(),
        };
        let parts = [&entry.outline.head, entry.outline.body.as_ref()?].map(|code| self.tokens(code).ok());
        Some((options, parts.into_iter().collect::<Option<_>>()?))
    }

    /// Declares `tokens` in a block of their own where the kernel `id` is, and gives that.
    pub fn declare_beside(self, id: ItemId, tokens: TokenStream) -> ScopeId {
        let entry = self.entry(id).expect("a kernel has an entry");
        let (at, setting) = (self.add_block(entry.at), Setting { is_device: true, ..entry.setting.clone() });
        self.declare_all(&Code::Tokens(tokens), at, &setting, &mut Vec::new());
        at.scope
    }

    fn declare_sent(self, mut tokens: TokenStream, at: At, setting: Setting) -> ScopeId {
        if self.crates[setting.krate].edition == 2015 {
            tokens = super::places::escape_new_keywords(tokens);
        }
        let at = self.add_block(at);
        let setting = Setting { is_device: true, is_sent: true, ..setting };
        self.declare_all(&Code::Tokens(tokens), at, &setting, &mut Vec::new());
        at.scope
    }

    fn named(self, name: &str) -> Vec<Rc<Entry>> {
        let kernels = self.crates[OWN].kernels.borrow();
        kernels.iter().filter(|entry| entry.outline.name == name && !entry.setting.is_sent).cloned().collect()
    }

    fn by_name(self, name: &str) -> Vec<Rc<Entry>> {
        self.open_all(true, &|entry| entry.outline.body.as_ref().is_some_and(|body| body.mentions(name)));
        self.named(name)
    }

    /// Looks first where it is cheap: in the modules on the way to its file, then in all, then behind every macro.
    fn by_places(self, tokens: &TokenStream, name: &str) -> Vec<Rc<Entry>> {
        let words = leaves(tokens.clone());
        let sent = |word: &TokenTree| self.places.sent(word.span()).map(|found| found.1);
        let spots: FxHashSet<Spot> = words.iter().filter_map(|word| self.places.spot(word.span())).collect();
        // One place for each text that the kernel is put together from.
        let mut sources = FxHashSet::default();
        let samples =
            words.iter().filter(|word| sent(word).is_some_and(|it| sources.insert((it.file, it.context))));
        let samples: Vec<Spot> = samples.filter_map(|word| self.places.spot(word.span())).collect();
        let keyword = words
            .iter()
            .find(|word| matches!(word, TokenTree::Ident(word) if word == "fn" || word == "type"));
        let is_written_out = keyword.and_then(sent).is_some_and(|token| token.context == Some(0));

        let covers = |entry: &Entry| samples.iter().any(|spot| self.covers(entry, spot));
        let is_it = |entry: &Rc<Entry>| {
            let is_sent = |word: &TokenTree| match word {
                TokenTree::Ident(name) if !name.to_string().starts_with(DOLLAR_CRATE) => {
                    self.places.spot(word.span()).is_none_or(|spot| spots.contains(&spot))
                }
                // rustc and syn split `-1` and `x.0.1` differently.
                _ => true,
            };
            // The head is enough for a function in a file.
            let parts = [Some(&entry.outline.head), entry.outline.body.as_ref()].into_iter().flatten();
            let mut parts = parts.take(if matches!(entry.outline.head, Code::Text(..)) { 1 } else { 2 });
            parts.all(|code| self.tokens(code).is_ok_and(|tokens| leaves(tokens).iter().all(is_sent)))
        };
        let mut found = Vec::new();
        for stage in usize::from(!is_written_out)..3 {
            match stage {
                0 => self.load_towards(&samples[0].file),
                _ => self.load_crate(OWN),
            }
            let has_calls =
                |entry: &Entry| entry.outline.body.as_ref().is_some_and(|body| body.mentions("!"));
            self.open_all(stage > 0, &|entry| covers(entry) || stage == 2 && has_calls(entry));
            found = self.named(name);
            found.retain(is_it);
            if found.iter().any(|entry| !entry.is_claimed.get()) {
                break;
            }
        }
        found
    }

    /// Loads the modules that are inline, or have the name of a part of `file`'s path.
    fn load_towards(self, file: &Path) {
        let path = file.with_extension("");
        let is_on_the_way = |scope: &ScopeId| {
            let entry = self.homes[*scope].item.and_then(|id| self.entry(id)).expect("a module has an entry");
            let is_in_file = |extent: &Extent| *extent.file == *file;
            entry.setting.within.is_none()
                || self.extent(&entry).is_some_and(is_in_file)
                || path.iter().any(|part| *part == *entry.outline.name)
        };
        loop {
            let next: Vec<ScopeId> =
                self.crates[OWN].unloaded.borrow_mut().extract_if(.., |it| is_on_the_way(it)).collect();
            if next.is_empty() {
                return;
            }
            next.into_iter().for_each(|scope| self.load(scope));
        }
    }

    /// Opens the items that are `wanted`, and those among what that finds.
    fn open_all(self, loads: bool, wanted: &dyn Fn(&Entry) -> bool) {
        for index in 0.. {
            if loads {
                self.load_crate(OWN);
            }
            let next = self.crates[OWN].containers.borrow().get(index).cloned();
            match next {
                Some(entry) if wanted(&entry) => self.open(&entry),
                Some(_) => {}
                None => return,
            }
        }
    }

    /// That of an item's body, or of all of a macro's call.
    fn extent(self, entry: &Entry) -> Option<&Extent> {
        let find = || match entry.outline.body.as_ref().unwrap_or(&entry.outline.head) {
            Code::Text(file, range) => Some(Extent {
                file: file.identity.clone(),
                lines: file.line(range.start) as u32..=file.line(range.end) as u32,
            }),
            Code::Tokens(tokens) => {
                let first = self.places.spot(tokens.clone().into_iter().next()?.span())?;
                let last = match tokens.clone().into_iter().last()? {
                    TokenTree::Group(group) => group.span_close(),
                    token => token.span(),
                };
                Some(Extent { lines: first.line..=self.places.spot(last)?.line, file: first.file })
            }
        };
        entry.extent.get_or_init(find).as_ref()
    }

    fn covers(self, entry: &Entry, spot: &Spot) -> bool {
        self.extent(entry).is_some_and(|extent| extent.lines.contains(&spot.line) && extent.file == spot.file)
    }

    /// The call of the procedural macro that wrote a kernel.
    fn unexpanded_around(self, tokens: &TokenStream) -> Option<Rc<Entry>> {
        let spots: Vec<Spot> =
            leaves(tokens.clone()).iter().filter_map(|it| self.places.spot(it.span())).collect();
        let homes =
            (0..self.homes.len()).map(|scope| &self.reader.homes[scope]).filter(|home| home.krate == OWN);
        let calls =
            homes.flat_map(|home| home.unexpanded.borrow().clone()).filter_map(|it| self.entry(it.item));
        let has = |entry: &Rc<Entry>| {
            let mut parts = entry.attributes.list.iter().map(|it| &it.code).chain([&entry.outline.head]);
            spots.iter().any(|spot| self.covers(entry, spot))
                || parts.any(|code| {
                    let words = self.tokens(code).map(leaves).unwrap_or_default();
                    words
                        .iter()
                        .any(|word| self.places.spot(word.span()).is_some_and(|spot| spots.contains(&spot)))
                })
        };
        calls.filter(has).last()
    }

    fn outermost_call(self, entry: &Entry) -> Option<Position> {
        let words = leaves(self.tokens(entry.attributes.get("kernel")?).ok()?);
        let TokenTree::Ident(name) = words.first()? else { return None };
        Some(self.places.position(self.marks.get(marks::split(name).0)?.site))
    }
}

/// The names and literals in `tokens`, apart from lifetimes and those in attributes.
fn leaves(tokens: TokenStream) -> Vec<TokenTree> {
    let mut found = Vec::new();
    let mut mark = ' ';
    for tree in tokens {
        match &tree {
            TokenTree::Group(group) if mark != '#' => found.extend(leaves(group.stream())),
            TokenTree::Ident(_) | TokenTree::Literal(_) if mark != '\'' => found.push(tree.clone()),
            _ => {}
        }
        mark = match tree {
            TokenTree::Punct(punct) if mark == '#' && punct.as_char() == '!' => '#',
            TokenTree::Punct(punct) => punct.as_char(),
            _ => ' ',
        };
    }
    found
}
