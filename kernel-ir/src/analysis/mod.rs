//! Facts about an inlined kernel. Nothing here changes it.

pub mod counted;
#[cfg(feature = "llvm")]
pub mod coverage;
pub mod divergence;
pub mod exhaustion;
pub mod roots;
pub mod uniformity;

#[cfg(test)]
mod tests;
