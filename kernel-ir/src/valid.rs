//! A kernel that a back end will take, and its bytes.

use crate::interface::Interface;
use crate::ir::{Module, Op, walk};
use crate::verify::{Malformed, has_kernel_signature, verify};

/// A kernel that can run: one well-formed function, with no call of any kind.
#[derive(Clone, Debug, PartialEq)]
pub struct Valid {
    pub(crate) module: Module,
    pub(crate) interface: Interface,
    #[cfg(feature = "compile")]
    pub(crate) gpu: crate::compile::ForGpu,
}

/// Bytes that are not what this version of the crate writes.
#[derive(Debug, thiserror::Error)]
pub enum DecodeError {
    #[error("cannot decode a kernel's IR: {0}")]
    Bytes(#[from] postcard::Error),
    #[error(transparent)]
    Malformed(#[from] Malformed),
}

impl Valid {
    pub(crate) fn new(interface: Interface, module: Module) -> Valid {
        Valid {
            module,
            interface,
            #[cfg(feature = "compile")]
            gpu: Default::default(),
        }
    }

    pub fn module(&self) -> &Module {
        &self.module
    }

    pub fn interface(&self) -> &Interface {
        &self.interface
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_allocvec(&(&self.module, &self.interface)).expect("a module is plain data")
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Valid, DecodeError> {
        let (module, interface) = postcard::from_bytes(bytes)?;
        verify_kernel(&module)?;
        Ok(Valid::new(interface, module))
    }
}

pub(crate) fn malformed(module: &Module, problem: &str) -> Malformed {
    Malformed { function: module.name.clone(), problem: problem.into(), loc: module.loc }
}

/// Checks what [`Valid`] promises.
pub(crate) fn verify_kernel(module: &Module) -> Result<(), Malformed> {
    verify(module)?;
    if module.functions.len() != 1 || !has_kernel_signature(module) {
        return Err(malformed(module, "the entry does not fit the kernel's parameters"));
    }
    let mut calls = false;
    walk(&module.functions[0].body, &mut |inst| calls |= matches!(inst.op, Op::Call(_) | Op::RuntimeCall(_)));
    if calls { Err(malformed(module, "a call is left")) } else { Ok(()) }
}
