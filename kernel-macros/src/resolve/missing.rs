//! The parts of `std` and `kernel_runtime` that the built-in library lacks, and why it does.

use super::{Res, primitive};
use crate::failure::{Failure, Kind, Site};
use crate::syntax::ast::Namespace;
use crate::syntax::expand::STANDARD_MACROS;
use kernel_ir::invalid::{RuntimeCall, RuntimeKind};

/// The first that a path starts with says what it needs.
const NEEDS: [(&str, Option<RuntimeKind>); 18] = [
    ("std::boxed", Some(RuntimeKind::Heap)),
    ("std::vec", Some(RuntimeKind::Heap)),
    ("std::string", Some(RuntimeKind::Heap)),
    ("std::rc", Some(RuntimeKind::Heap)),
    ("std::collections", Some(RuntimeKind::Heap)),
    ("std::alloc", Some(RuntimeKind::Heap)),
    ("std::borrow::Cow", Some(RuntimeKind::Heap)),
    ("std::sync::Arc", Some(RuntimeKind::Heap)),
    ("std::fs", Some(RuntimeKind::Io)),
    ("std::io", Some(RuntimeKind::Io)),
    ("std::net", Some(RuntimeKind::Io)),
    ("std::env", Some(RuntimeKind::Io)),
    ("std::process", Some(RuntimeKind::Io)),
    ("std::time::Instant", Some(RuntimeKind::Io)),
    ("std::time::SystemTime", Some(RuntimeKind::Io)),
    ("std::sync::atomic", None),
    ("std::sync", Some(RuntimeKind::Thread)),
    ("std::thread", Some(RuntimeKind::Thread)),
];

/// The macros of the standard library that need a path or an import.
const MACROS_IN_MODULES: [&str; 7] =
    ["addr_of", "addr_of_mut", "offset_of", "asm", "global_asm", "pin", "ready"];

/// `module::name`, which the library does not have as an item.
pub fn member(module: &str, name: &str, ns: Namespace) -> Option<Res> {
    match ns {
        Namespace::Macro if module.starts_with("std") => {
            let mut known = STANDARD_MACROS.split(' ').chain(MACROS_IN_MODULES);
            known.any(|known| known == name).then(|| Res::BuiltInMacro(name.into()))
        }
        Namespace::Macro => in_glob(module, name, ns),
        Namespace::Type if module == "std::primitive" => primitive(name),
        _ => Some(Res::Missing(format!("{module}::{name}").into())),
    }
}

/// What a glob of a module brings besides the library's items.
const IN_GLOBS: [(&str, Namespace, &[&str]); 5] = [
    ("kernel_runtime::prelude", Namespace::Type, &["Args", "Buffer", "Device", "Grid", "Instance"]),
    ("kernel_runtime::prelude", Namespace::Macro, &["kprintln", "ptx"]),
    ("kernel_runtime", Namespace::Macro, &["kprintln", "ptx"]),
    ("std::ptr", Namespace::Macro, &["addr_of", "addr_of_mut"]),
    ("std::mem", Namespace::Macro, &["offset_of"]),
];

pub fn may_be_in_glob(name: &str) -> bool {
    IN_GLOBS.iter().any(|entry| entry.2.contains(&name))
}

pub fn in_glob(module: &str, name: &str, ns: Namespace) -> Option<Res> {
    IN_GLOBS.iter().find(|entry| (entry.0, entry.1) == (module, ns) && entry.2.contains(&name))?;
    if ns == Namespace::Macro { Some(Res::BuiltInMacro(name.into())) } else { member(module, name, ns) }
}

pub fn in_prelude(name: &str, ns: Namespace) -> Option<Res> {
    let module = match (name, ns) {
        ("Box", Namespace::Type) => "boxed",
        ("Vec", Namespace::Type) => "vec",
        ("String" | "ToString", Namespace::Type) => "string",
        ("ToOwned", Namespace::Type) => "borrow",
        ("Unpin", Namespace::Type) => "marker",
        ("Future" | "IntoFuture", Namespace::Type) => "future",
        ("align_of_val", Namespace::Value) => "mem",
        _ => return None,
    };
    member(&format!("std::{module}"), name, ns)
}

/// `path` is where the path that was `written` leads.
pub fn failure(site: Site, path: &str, written: &str) -> Failure {
    let is_in =
        |module: &str| path.strip_prefix(module).is_some_and(|rest| rest.is_empty() || rest.starts_with(':'));
    match NEEDS.iter().find(|entry| is_in(entry.0)).and_then(|entry| entry.1) {
        _ if path.starts_with("kernel_runtime") => site.doubt(
            format!("`{path}` is for the host, and device code does not have it"),
            "use it on the host, and pass the result to the kernel",
        ),
        Some(kind) => site.fail(Kind::Runtime(RuntimeCall { kind, name: written.into() })),
        None => absent(site, path),
    }
}

/// For a path into `std` that the library lacks, if it is not misspelt.
pub fn absent(site: Site, path: &str) -> Failure {
    site.fail(Kind::Runtime(RuntimeCall { kind: RuntimeKind::Absent, name: path.into() }))
}
