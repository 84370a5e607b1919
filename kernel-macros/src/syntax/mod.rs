//! From tokens to our own syntax tree. The build script includes this module too, for the built-in library.

pub mod ast;
pub mod convert;
pub mod expand;
pub mod table;
