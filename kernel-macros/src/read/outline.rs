//! Splits code into items, and finds of each only its attributes, visibility, keyword and name.
//!
//! ```text
//! #[inline] pub(crate) const fn twice<T: Add>(x: T) -> T { x + x }
//!   attrs   visibility -------------- head ------------- - body -
//! ```

use super::code::{self, Atom, Code, text};

#[derive(Clone, Copy, PartialEq)]
pub enum Keyword {
    Const,
    Enum,
    ExternBlock,
    ExternCrate,
    Fn,
    Impl,
    MacroCall,
    MacroRules,
    Mod,
    Static,
    /// `has_value` if its name is a function or a const too.
    Struct {
        has_value: bool,
        is_unit: bool,
    },
    Trait,
    Type,
    Union,
    Use,
}

pub struct Outline {
    /// What is in the brackets of each.
    pub attrs: Vec<Code>,
    /// The path of `pub(in path)`. `None` for `pub`.
    pub visibility: Option<Vec<String>>,
    pub keyword: Keyword,
    pub name: String,
    /// All of a type, an import or a macro's call. It has no closing `;`.
    pub head: Code,
    /// A function's block, a const's value, or what is between the brackets of any other item.
    pub body: Option<Code>,
}

#[derive(Default)]
pub struct Outlines {
    pub inner_attrs: Vec<Code>,
    pub items: Vec<Outline>,
}

pub fn split(code: &Code) -> Outlines {
    let mut outlines = Outlines::default();
    let mut atoms = code.atoms();
    let mut attrs = Vec::new();
    let mut visibility = Some(vec!["self".to_owned()]);
    let mut at = 0;
    while at < atoms.len() {
        match (text(&atoms, at), text(&atoms, at + 1)) {
            ("", _) => drop(atoms.splice(at..=at, atoms[at].inside())),
            ("#", "[") => {
                attrs.push(atoms[at + 1].contents());
                at += 2;
            }
            ("#", "!") if at + 2 < atoms.len() => {
                outlines.inner_attrs.push(atoms[at + 2].contents());
                at += 3;
            }
            ("pub", "(") => {
                let inside = code::flatten(atoms[at + 1].inside());
                let path = code::path(&inside[usize::from(text(&inside, 0) == "in")..]).0;
                visibility = Some(path).filter(|path| !path.is_empty());
                at += 2;
            }
            ("pub", _) => {
                visibility = None;
                at += 1;
            }
            // syn takes these only in some places.
            ("safe" | "default", next) if next != "!" && next != ":" => at += 1,
            _ => {
                let (len, outline) = item(&atoms[at..]);
                let attrs = std::mem::take(&mut attrs);
                let visibility = visibility.replace(vec!["self".to_owned()]);
                outlines.items.extend(outline.map(|outline| Outline { attrs, visibility, ..outline }));
                at += len;
            }
        }
    }
    outlines
}

/// How many atoms the first item takes. It has no outline if it is not stable Rust.
fn item(atoms: &[Atom]) -> (usize, Option<Outline>) {
    let Some((keyword, at)) = keyword(atoms) else {
        return (outside_generics(atoms, 0, &["{", ";"]) + 1, None);
    };
    let semicolon = || atoms.iter().position(|atom| atom.text == ";").unwrap_or(atoms.len());
    let end = match keyword {
        Keyword::Const | Keyword::Static | Keyword::Type | Keyword::Use | Keyword::ExternCrate => semicolon(),
        Keyword::MacroCall => at + 1,
        Keyword::MacroRules => at + 3,
        _ => outside_generics(atoms, at, &["{", ";"]),
    };
    let Some(last) = atoms.get(end) else { return (atoms.len(), None) };
    let name = match (keyword, text(atoms, at + 1)) {
        (Keyword::MacroRules | Keyword::ExternCrate, _) | (Keyword::Static, "mut") => at + 2,
        _ => at + 1,
    };
    let mut outline = Outline {
        attrs: Vec::new(),
        visibility: None,
        keyword,
        name: atoms.get(name).filter(|atom| atom.is_word()).map(Atom::name).unwrap_or_default(),
        head: Code::of(&atoms[..end]),
        body: None,
    };
    match keyword {
        Keyword::Const | Keyword::Static => {
            let equals = outside_generics(&atoms[..end], at, &["="]);
            outline.head = Code::of(&atoms[..equals]);
            outline.body = (equals < end).then(|| Code::of(&atoms[equals + 1..end]));
        }
        Keyword::Struct { .. } if last.text == ";" => {
            let fields = outside_generics(atoms, at, &["(", "where", ";"]);
            outline.keyword = Keyword::Struct { has_value: true, is_unit: text(atoms, fields) != "(" };
        }
        Keyword::Struct { .. } | Keyword::Enum | Keyword::Union | Keyword::MacroCall => {
            outline.head = Code::of(&atoms[..=end]);
        }
        _ if last.text == ";" => {}
        Keyword::Fn => outline.body = Some(Code::of(&atoms[end..=end])),
        _ => outline.body = Some(last.contents()),
    }
    (end + 1, Some(outline))
}

/// The keyword and its position. For a macro's call, that of its `!`.
fn keyword(atoms: &[Atom]) -> Option<(Keyword, usize)> {
    for at in 0..atoms.len() {
        let keyword = match (text(atoms, at), text(atoms, at + 1)) {
            ("fn", _) => Keyword::Fn,
            ("impl", _) => Keyword::Impl,
            ("use", _) => Keyword::Use,
            ("extern", "crate") => Keyword::ExternCrate,
            ("const", "fn" | "unsafe" | "async" | "extern") | ("auto", "trait") => continue,
            ("unsafe" | "async" | "extern", _) => continue,
            ("const", _) => Keyword::Const,
            ("static", _) => Keyword::Static,
            ("type", _) => Keyword::Type,
            ("mod", _) => Keyword::Mod,
            ("struct", _) => Keyword::Struct { has_value: false, is_unit: false },
            ("enum", _) => Keyword::Enum,
            ("trait", _) => Keyword::Trait,
            ("union", next) if next != "!" && next != ":" => Keyword::Union,
            ("macro_rules", "!") if atoms.get(at + 2).is_some_and(Atom::is_word) => Keyword::MacroRules,
            ("{", _) if at > 0 => Keyword::ExternBlock,
            // The name of an ABI.
            _ if at > 0 && text(atoms, at - 1) == "extern" => continue,
            _ => {
                let bang =
                    atoms.iter().position(|atom| !atom.is_word() && !matches!(&*atom.text, ":" | ""))?;
                return (bang > 0 && atoms[bang].text == "!").then_some((Keyword::MacroCall, bang));
            }
        };
        return Some((keyword, at));
    }
    None
}

/// The first of `wanted` from `start` that is not between angle brackets, or the end.
pub fn outside_generics(atoms: &[Atom], start: usize, wanted: &[&str]) -> usize {
    let mut depth = 0_u32;
    for at in start..atoms.len() {
        match &*atoms[at].text {
            word if depth == 0 && wanted.contains(&word) => return at,
            "<" => depth += 1,
            ">" if at == 0 || atoms[at - 1].text != "-" => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    atoms.len()
}

/// What an impl is for, as far as its words tell.
pub struct ImplHead {
    /// The path of its trait.
    pub of: Option<Vec<String>>,
    pub ty: SelfType,
}

pub enum SelfType {
    Path(Vec<String>),
    /// As in [`crate::syntax::ast::ImplKey::head`].
    Mark(&'static str),
}

pub fn impl_head(head: &Code) -> ImplHead {
    let atoms = head.flat_atoms();
    let mut start = outside_generics(&atoms, 0, &["impl"]) + 1;
    let mut params = &atoms[..0];
    if text(&atoms, start) == "<" {
        let end = outside_generics(&atoms, start + 1, &[">"]);
        // The `>` of a `->` in a bound is no end.
        let ends = std::iter::successors(Some(end), |&end| Some(outside_generics(&atoms, end + 1, &[">"])));
        let end =
            ends.into_iter().find(|&end| end == atoms.len() || atoms[end - 1].text != "-").unwrap_or(end);
        params = &atoms[start..end];
        start = (end + 1).min(atoms.len());
    }
    let middle = outside_generics(&atoms, start, &["for", "where"]);
    let is_for_trait = text(&atoms, middle) == "for";
    let of = is_for_trait.then(|| code::path(&atoms[start..middle]).0);
    let ty = &atoms[if is_for_trait { middle + 1 } else { start }..];
    let has = |separator: &str| ty[0].inside().iter().any(|atom| atom.text == separator);
    let ty = match text(ty, 0) {
        "&" => SelfType::Mark("&"),
        "*" => SelfType::Mark("pointer"),
        "[" if has(";") => SelfType::Mark("array"),
        "[" => SelfType::Mark("slice"),
        "fn" | "unsafe" | "extern" | "for" | "dyn" => SelfType::Mark(""),
        _ => match code::path(ty) {
            (path, 1..) if !params.iter().any(|param| param.text == path[0]) => SelfType::Path(path),
            _ => SelfType::Mark(""),
        },
    };
    ImplHead { of, ty }
}
