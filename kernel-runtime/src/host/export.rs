//! Writes a kernel's PTX and a manifest, from which a program in any language can launch it.

use super::jit::lift_grid_limit;
use super::json::{array, object, or_null, quote};
use super::kernel::Kernel;
use super::ready::dynamic_shared_bytes;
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
    /// # Ok::<(), kernel_runtime::Error>(())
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
            let fields = [("target", quote(target)), ("ptx_version", quote(version)), ("file", quote(file))];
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
    let triple = |sizes: Option<[u32; 3]>| or_null(sizes.map(|sizes| format!("{sizes:?}")));
    let params = interface.params.iter().zip(&module.param_names).zip(&module.param_types);
    let record = [
        ("bytes", size_of::<FaultRecord>()),
        ("message", offset_of!(FaultRecord, message)),
        ("location", offset_of!(FaultRecord, loc)),
        ("block", offset_of!(FaultRecord, block)),
        ("thread", offset_of!(FaultRecord, thread)),
        ("words", offset_of!(FaultRecord, words)),
    ];
    let messages = module.messages.iter().map(|message| array(message.0.iter().map(piece)));
    let fields = [
        ("format", quote("kernel-runtime")),
        ("version", VERSION.to_string()),
        ("name", quote(kernel.name())),
        ("entry", quote(kernel.entry)),
        ("variants", lines(variants)),
        ("parameters", lines(params.map(|((&param, name), ty)| parameter(param, name, ty)))),
        ("block", triple(interface.block)),
        ("cluster", triple(interface.cluster)),
        ("max_threads", or_null(interface.max_threads.map(|most| most.to_string()))),
        ("stride_only", interface.stride_only.to_string()),
        ("cooperative", interface.cooperative.to_string()),
        ("reserved_shared_bytes", dynamic_shared_bytes(interface.static_shared_bytes as u32, 0).to_string()),
        ("fault_record", object(record.map(|(name, offset)| (name, offset.to_string())))),
        ("messages", lines(messages)),
        ("strings", lines(module.strings.iter().map(quote))),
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
    let mut fields = vec![("name", quote(name)), ("kind", quote(kind)), ("type", quote(ty))];
    fields.extend([("size", size.to_string()), ("align", align.to_string())]);
    if let Param::Slice { mutable, optional, .. } = param {
        fields.extend([("mutable", mutable.to_string()), ("optional", optional.to_string())]);
    }
    object(fields)
}

fn piece(piece: &Piece) -> String {
    let (ty, spec) = match piece {
        Piece::Text(literal) => return quote(literal),
        Piece::Arg(ArgKind::Scalar(ty), spec) => (ty.name(), spec),
        Piece::Arg(ArgKind::Char, spec) => ("char", spec),
        Piece::Arg(ArgKind::Str, spec) => ("str", spec),
        Piece::Arg(ArgKind::Width, spec) => ("width", spec),
        Piece::Arg(ArgKind::Precision, spec) => ("precision", spec),
    };
    object([("type", quote(ty)), ("format", quote(spec))])
}

/// Location 0 is the kernel's own.
fn location(module: &Module, loc: Loc) -> Option<String> {
    let locations = &module.locations;
    let place = locations.get(if loc == Loc::CALLER { module.loc } else { loc })?;
    Some(object([
        ("file", quote(locations.name(place.file))),
        ("line", place.line.to_string()),
        ("column", place.column.to_string()),
        ("function", quote(locations.name(place.function))),
        ("caller", or_null(place.caller.map(|caller| caller.0.to_string()))),
    ]))
}

/// An array with a line for each item.
fn lines(items: impl Iterator<Item = String>) -> String {
    match items.collect::<Vec<_>>().join(",\n    ").as_str() {
        "" => "[]".to_owned(),
        items => format!("[\n    {items}\n  ]"),
    }
}
