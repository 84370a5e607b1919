//! Writes a kernel's PTX and a manifest, from which a program in any language can launch it.

use super::gpu::dynamic_shared_bytes;
use super::jit::lift_grid_limit;
use super::kernel::Kernel;
use crate::error::{Error, Result};
use kernel_ir::interface::{DESCRIPTOR, Interface, Param};
use kernel_ir::ir::{Loc, Module};
use kernel_ir::message::{ArgKind, FaultRecord, Piece};
use kernel_ir::target::Target;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::mem::offset_of;
use std::path::{Path, PathBuf};

/// It rises when a reader of the last version would launch wrongly. New fields alone do not raise it.
const VERSION: u32 = 1;
/// A driver may hold older code to 65,535 blocks.
const OLDEST: Target = Target::plain(30);

impl Kernel {
    /// Writes the kernel's PTX variants and a JSON manifest into `folder`, and gives the manifest's path. It needs no GPU.
    ///
    /// The manifest has all that a launch through the CUDA driver needs, and what it takes to word a panic.
    /// Files are named after the kernel, so give kernels of the same name a folder each. A kernel that prints,
    /// calls foreign functions or takes a tensor map needs this crate at run time, and is an [`Error::Invalid`].
    ///
    /// ```no_run
    /// # use kernel_runtime::prelude::*;
    /// # #[kernel] fn clear(y: &mut [f32]) { y[global_idx().x] = 0.0 }
    /// let manifest = clear::kernel().export("kernels")?;
    /// assert!(manifest.ends_with("clear.json"));
    /// # kernel_runtime::Result::Ok(())
    /// ```
    pub fn export(&self, folder: impl AsRef<Path>) -> Result<PathBuf> {
        self.export_to(folder.as_ref())
    }

    fn export_to(&self, folder: &Path) -> Result<PathBuf> {
        let (interface, module) = (self.interface()?, self.valid()?.module());
        let fail =
            |why: &dyn Display| Error::invalid(format!("cannot export kernel `{}`: {why}", self.name()));
        if interface.prints {
            return Err(fail(
                &"only `kernel-runtime` can show what it prints\nhelp: remove its `kprintln!`s",
            ));
        }
        if let Some(symbol) = interface.foreign.first() {
            return Err(fail(&format!(
                "it must be linked with `{symbol}`\nhelp: link the PTX of `variants()` yourself"
            )));
        }
        // A tensor map is several parameters of one name.
        let mut params = interface.params.iter().zip(module.param_names.windows(2));
        if let Some((_, [name, _])) =
            params.find(|(param, names)| **param == DESCRIPTOR && names[0] == names[1])
        {
            return Err(fail(&format!(
                "only `kernel-runtime` can make the tensor map `{name}`\nhelp: take a slice instead"
            )));
        }
        let write = |name: &str, text: &str| {
            let path = folder.join(name);
            let written = std::fs::create_dir_all(folder).and_then(|()| std::fs::write(&path, text));
            written
                .map_err(|error| fail(&format!("cannot write `{}`: {error}", path.display())))
                .map(|()| path)
        };
        let (stem, mut variants) =
            (self.entry.strip_suffix("_kernel").unwrap_or(self.entry), BTreeMap::new());
        for variant in self.variants() {
            let (own, version) = variant.header()?;
            let target = own.max(OLDEST);
            let file = format!("{stem}.{target}.ptx");
            write(&file, &lift_grid_limit(variant.ptx(), own, OLDEST.sm))?;
            let fields = [("target", text(target)), ("ptx_version", text(version)), ("file", text(file))];
            variants.insert(target, object(fields));
        }
        write(&format!("{stem}.json"), &manifest(self, interface, module, variants.into_values()))
    }
}

fn manifest(
    kernel: &Kernel,
    interface: &Interface,
    module: &Module,
    variants: impl Iterator<Item = String>,
) -> String {
    let triple = |sizes: Option<[u32; 3]>| sizes.map_or("null".into(), |sizes| format!("{sizes:?}"));
    let params = interface.params.iter().zip(&module.param_names).zip(&module.param_types);
    let record = [
        ("bytes", size_of::<FaultRecord>()),
        ("message", offset_of!(FaultRecord, message)),
        ("location", offset_of!(FaultRecord, loc)),
        ("block", offset_of!(FaultRecord, block)),
        ("thread", offset_of!(FaultRecord, thread)),
        ("words", offset_of!(FaultRecord, words)),
    ];
    let messages = module
        .messages
        .iter()
        .map(|message| format!("[{}]", message.0.iter().map(piece).collect::<Vec<_>>().join(", ")));
    let fields = [
        ("format", text("kernel-runtime")),
        ("version", VERSION.to_string()),
        ("name", text(kernel.name())),
        ("entry", text(kernel.entry)),
        ("variants", lines(variants)),
        ("parameters", lines(params.map(|((&param, name), ty)| parameter(param, name, ty)))),
        ("block", triple(interface.block)),
        ("cluster", triple(interface.cluster)),
        ("max_threads", interface.max_threads.map_or("null".into(), |most| most.to_string())),
        ("stride_only", interface.stride_only.to_string()),
        ("cooperative", interface.cooperative.to_string()),
        ("reserved_shared_bytes", dynamic_shared_bytes(interface.static_shared_bytes as u32, 0).to_string()),
        ("fault_record", object(record.map(|(name, offset)| (name, offset.to_string())))),
        ("messages", lines(messages)),
        ("strings", lines(module.strings.iter().map(text))),
        ("locations", lines((0..).map_while(|index| location(module, Loc(index))))),
    ];
    format!("{{\n{}\n}}\n", fields.map(|(name, value)| format!("  \"{name}\": {value}")).join(",\n"))
}

fn parameter(param: Param, name: &str, ty: &str) -> String {
    let (kind, size, align) = match param {
        Param::Scalar(ty) => ("value", ty.size().into(), ty.size()),
        Param::Bytes { size, align } => ("value", size, align),
        Param::Slice { element_size, align, .. } => ("slice", element_size, align),
    };
    let mut fields = vec![("name", text(name)), ("kind", text(kind)), ("type", text(ty))];
    fields.extend([("size", size.to_string()), ("align", align.to_string())]);
    if let Param::Slice { mutable, optional, .. } = param {
        fields.extend([("mutable", mutable.to_string()), ("optional", optional.to_string())]);
    }
    object(fields)
}

fn piece(piece: &Piece) -> String {
    let (ty, spec) = match piece {
        Piece::Text(literal) => return text(literal),
        Piece::Arg(ArgKind::Scalar(ty), spec) => (ty.name(), spec),
        Piece::Arg(ArgKind::Char, spec) => ("char", spec),
        Piece::Arg(ArgKind::Str, spec) => ("str", spec),
        Piece::Arg(ArgKind::Width, spec) => ("width", spec),
        Piece::Arg(ArgKind::Precision, spec) => ("precision", spec),
    };
    object([("type", text(ty)), ("format", text(spec))])
}

/// Location 0 is the kernel's own.
fn location(module: &Module, loc: Loc) -> Option<String> {
    let locations = &module.locations;
    let place = locations.get(if loc == Loc::CALLER { module.loc } else { loc })?;
    Some(object([
        ("file", text(locations.name(place.file))),
        ("line", place.line.to_string()),
        ("column", place.column.to_string()),
        ("function", text(locations.name(place.function))),
        ("caller", place.caller.map_or("null".into(), |caller| caller.0.to_string())),
    ]))
}

/// A JSON string. This and the next two are written by hand because a JSON library would add to each user's build.
fn text(value: impl Display) -> String {
    let escape = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        ..' ' => format!("\\u{:04x}", u32::from(c)),
        _ => c.to_string(),
    };
    format!("\"{}\"", value.to_string().chars().map(escape).collect::<String>())
}

fn object<'a>(fields: impl IntoIterator<Item = (&'a str, String)>) -> String {
    let fields: Vec<_> = fields.into_iter().map(|(name, value)| format!("\"{name}\": {value}")).collect();
    format!("{{{}}}", fields.join(", "))
}

/// An array with a line for each item.
fn lines(items: impl Iterator<Item = String>) -> String {
    match items.collect::<Vec<_>>().join(",\n    ").as_str() {
        "" => "[]".to_owned(),
        items => format!("[\n    {items}\n  ]"),
    }
}
