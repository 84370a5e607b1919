//! Text IR in, properties of the PTX out. Each ptxas in `KERNEL_TEST_PTXAS` assembles all that is emitted.

mod assemble;
mod exact;
mod intrinsics;
mod kernels;
mod lines;
#[cfg(target_os = "linux")]
mod linking;
mod targets;

use super::Variant;
use crate::invalid::InvalidIr;

fn try_emit(source: &str) -> Result<Vec<Variant>, InvalidIr> {
    let module = crate::text::parse(source).unwrap_or_else(|error| panic!("{error}\n{source}"));
    let variants = super::emit(&crate::compile(module)?)?;
    variants.iter().for_each(assemble::check);
    Ok(variants)
}

fn emit(source: &str) -> Vec<Variant> {
    try_emit(source).unwrap_or_else(|error| panic!("{error}\n{source}"))
}

/// The highest variant's text.
fn ptx(source: &str) -> Ptx {
    Ptx(emit(source).pop().unwrap().ptx)
}

/// As in `sm_20 3.2`.
fn headers(variants: &[Variant]) -> Vec<String> {
    variants.iter().map(|variant| format!("{} {}", variant.target, variant.version)).collect()
}

struct Ptx(String);

impl Ptx {
    #[track_caller]
    fn times(&self, text: &str, expected: usize) -> &Self {
        assert_eq!(self.0.matches(text).count(), expected, "`{text}` in\n{}", self.0);
        self
    }

    #[track_caller]
    fn has(&self, text: &str) -> &Self {
        assert!(self.0.contains(text), "no `{text}` in\n{}", self.0);
        self
    }

    #[track_caller]
    fn lacks(&self, text: &str) -> &Self {
        self.times(text, 0)
    }
}

impl From<&Variant> for Ptx {
    fn from(variant: &Variant) -> Ptx {
        Ptx(variant.ptx.clone())
    }
}
