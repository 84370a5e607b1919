//! Facts about an inlined kernel. Nothing here changes it.

pub mod counted;
pub mod roots;
pub mod uniformity;

#[cfg(test)]
mod tests;
