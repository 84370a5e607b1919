//! Reads all of the built-in library, so that no kernel's build has to.

#[allow(dead_code, unused_imports, reason = "the macro crate uses the rest")]
#[path = "src/read/mod.rs"]
mod read;
#[allow(dead_code, unused_imports, reason = "the macro crate uses the rest")]
#[path = "src/syntax/mod.rs"]
mod syntax;

use read::{Reader, Reading, Reason, Source, Storage, World};
use std::error::Error;
use std::path::PathBuf;
use syntax::ast::{Function, ImplKey, ItemKind, Library, Path, Start, Type, Unit};
use syntax::table::Bytes;

struct Nothing;

impl World for Nothing {}

fn main() -> Result<(), Box<dyn Error>> {
    // `kernel-ir`'s build script finds the library, and says why it is named here.
    if cfg!(target_os = "linux") {
        println!("cargo::rustc-link-arg=-lkernel_llvm");
    }
    println!("cargo::rerun-if-changed=library");
    let storage = Storage::default();
    let lines = read_everything(Reading { reader: &Reader::new(&storage), world: &Nothing })?;
    let bytes = postcard::to_allocvec(&index(storage.unit, lines)).map_err(|error| error.to_string())?;
    Ok(std::fs::write(PathBuf::from(std::env::var("OUT_DIR")?).join("library.bin"), bytes)?)
}

/// Gives the line of each node.
fn read_everything(reading: Reading) -> Result<Bytes, String> {
    let krate = reading.add_crate("library", 2024, Source::File("library/lib.rs".into()));
    for id in 0.. {
        reading.load_crate(krate);
        if id == reading.unit.items.len() {
            break;
        }
        let mut flaws = match reading.item(id).kind {
            ItemKind::Fn(Function { body: Some(body), .. }) | ItemKind::Const { body: Some(body), .. } => {
                reading.body(id, body).err().unwrap_or_default()
            }
            _ => Vec::new(),
        };
        flaws.extend(reading.flaws(id));
        if let Some(flaw) = flaws.pop() {
            let (Reason::Malformed(text)
            | Reason::Refused(text)
            | Reason::Unreadable(text)
            | Reason::Host(_, text)) = flaw.reason;
            let at = reading.position(flaw.node);
            return Err(format!("{}:{}: {text}", at.file, at.line));
        }
    }
    Ok(Bytes((0..reading.node_count()).flat_map(|node| reading.position(node).line.to_le_bytes()).collect()))
}

/// Files the impls by their traits, and the traits by their members.
fn index(unit: Unit, lines: Bytes) -> Library {
    let mut groups: Vec<(String, Vec<ImplKey>)> = Vec::new();
    let mut trait_members = Vec::new();
    for item in 0..unit.items.len() {
        match &unit.items[item].kind {
            ItemKind::Trait { members } => {
                trait_members.extend(members.iter().map(|it| (it.0.clone(), item)))
            }
            ItemKind::Impl { of, ty, .. } => {
                let group = of.as_ref().and_then(|path| path.segments.last()).map_or("", |last| &last.name);
                let key = ImplKey { item, head: head(ty).to_owned() };
                match groups.iter_mut().find(|known| known.0 == group) {
                    Some((_, keys)) => keys.push(key),
                    None => groups.push((group.to_owned(), vec![key])),
                }
            }
            _ => {}
        }
    }
    let mut library =
        Library { unit, lines, impl_groups: Vec::new(), impls: Default::default(), trait_members };
    for (group, keys) in groups {
        library.impl_groups.push(group);
        library.impls.push(keys);
    }
    library
}

/// See [`ImplKey::head`].
fn head(ty: &Type) -> &str {
    match ty {
        Type::Path(Path { start: Start::Scope | Start::Extern | Start::Library, segments, .. }) => {
            segments.last().map_or("", |last| &last.name)
        }
        Type::Ref(..) => "&",
        Type::Ptr(..) => "pointer",
        Type::Slice(_) => "slice",
        Type::Array(..) => "array",
        Type::Tuple(_) => "tuple",
        _ => "",
    }
}
