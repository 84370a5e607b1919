//! What the environment asks to see of a build: the stages of each kernel, and line tables.

use super::Compiled;
use proc_macro2::{Span, TokenStream};
use quote::quote;
use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

const DUMP: &str = "KERNEL_DUMP";
const DUMP_ONLY_PTX: &str = "KERNEL_DUMP_ONLY_PTX";
const LINES: &str = "KERNEL_LINES";

fn setting(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

fn is_on(name: &str) -> bool {
    setting(name).is_some_and(|value| value != "0")
}

/// Statements that make cargo rebuild the crate when a setting changes. It cannot see what a macro reads.
pub fn dependencies() -> TokenStream {
    quote!(let _ = [::core::option_env!(#DUMP), ::core::option_env!(#DUMP_ONLY_PTX), ::core::option_env!(#LINES)];)
}

/// If line tables are wanted, the folder that rustc's paths are relative to.
pub fn source_root() -> Option<String> {
    is_on(LINES).then(|| std::env::current_dir().unwrap_or_default().to_string_lossy().into_owned())
}

/// Whether to keep the text of the stages before PTX.
pub fn wants_stages() -> bool {
    setting(DUMP).is_some() && !is_on(DUMP_ONLY_PTX)
}

/// Writes a kernel's stages to the folder that `KERNEL_DUMP` names.
pub fn dump(Compiled { valid, variants, source }: &Compiled) -> syn::Result<()> {
    let Some(folder) = setting(DUMP).map(PathBuf::from) else { return Ok(()) };
    // The hash keeps kernels of one name apart.
    let mut hasher = DefaultHasher::new();
    valid.to_bytes().hash(&mut hasher);
    let stem = format!("{:.80}-{:08x}", kernel_ir::llvm::entry_name(valid.module()), hasher.finish() as u32);
    let write = |ending: &str, text: &str| std::fs::write(folder.join(format!("{stem}.{ending}")), text);
    let write_all = || {
        std::fs::create_dir_all(&folder)?;
        if let Some((source, passes)) = source {
            write("ir", source)?;
            write("passes.ir", passes)?;
            write("opt.ir", &valid.module().to_string())?;
        }
        for variant in variants {
            let write = |ending: &str, text: &str| write(&format!("{}.{ending}", variant.target), text);
            if source.is_some() {
                let stages = kernel_ir::llvm::stages(valid, variant.target).map_err(std::io::Error::other)?;
                stages.iter().try_for_each(|(ending, text)| write(ending, text))?;
            }
            variant.fast.iter().try_for_each(|(ptx, _)| write("fast.ptx", ptx))?;
            write("ptx", &variant.ptx)?;
        }
        Ok(())
    };
    write_all().map_err(|error: std::io::Error| {
        let help = format!("set `{DUMP}` to a folder that you can write to, or unset it");
        syn::Error::new(
            Span::call_site(),
            format!("cannot write to `{}`: {error}\nhelp: {help}", folder.display()),
        )
    })
}
