//! Joins a kernel's PTX with foreign code, through the driver's linker.

use super::api::text;
use super::context::Current;
use super::function::{Function, LOG_BYTES, has_lines, jit_options};
use crate::error::Error;
use cudarc::driver::sys::{CUjitInputType, CUlinkState};
use std::ffi::CString;
use std::ptr::null_mut;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Ptx,
    Cubin,
    Fatbin,
    Object,
    Library,
}

pub(crate) struct Input<'a> {
    pub format: Format,
    /// What the log calls it.
    pub name: &'a str,
    pub bytes: &'a [u8],
}

pub(crate) struct LinkFailure {
    /// The input that was refused, if the linker blames one.
    pub input: Option<usize>,
    pub error: Error,
    pub log: String,
}

impl Current<'_> {
    /// Links `inputs`, and loads the result's `entry`.
    ///
    /// # Safety
    ///
    /// Each binary input is well formed: the driver trusts the offsets in it.
    pub unsafe fn link(&self, inputs: &[Input<'_>], entry: &str) -> Result<Function, LinkFailure> {
        let mut log = vec![0u8; LOG_BYTES];
        let lines = inputs.iter().any(|input| input.format == Format::Ptx && has_lines(input.bytes));
        let (count, mut options, mut values) = jit_options(&mut log, lines);
        let mut state = null_mut();
        // SAFETY: both arrays have `count` entries or more, and they and `log` outlive the state.
        self.call(|api| unsafe {
            api.cuLinkCreate_v2(count, options.as_mut_ptr(), values.as_mut_ptr(), &mut state)
        })
        .map_err(|error| LinkFailure { input: None, error, log: String::new() })?;
        // SAFETY: the state is new, and the caller vouches for the inputs.
        let linked = unsafe { self.complete(state, inputs, entry) };
        // SAFETY: nothing uses the state or its image again.
        let _ = self.call(|api| unsafe { api.cuLinkDestroy(state) });
        linked.map_err(|failure| LinkFailure { log: text(&log) + &failure.log, ..failure })
    }

    /// # Safety
    ///
    /// As for `link`, and `state` is new.
    unsafe fn complete(
        &self,
        state: CUlinkState,
        inputs: &[Input<'_>],
        entry: &str,
    ) -> Result<Function, LinkFailure> {
        let failure = |input, error| LinkFailure { input, error, log: String::new() };
        // Copies, because the driver takes them as mutable, and PTX must end in a NUL.
        let copy = |input: &Input<'_>| {
            let end: &[u8] = if input.format == Format::Ptx { &[0] } else { &[] };
            ([input.bytes, end].concat(), CString::new(input.name).unwrap_or_default())
        };
        let mut copies: Vec<_> = inputs.iter().map(copy).collect();
        for (index, (bytes, name)) in copies.iter_mut().enumerate() {
            let kind = match inputs[index].format {
                Format::Ptx => CUjitInputType::CU_JIT_INPUT_PTX,
                Format::Cubin => CUjitInputType::CU_JIT_INPUT_CUBIN,
                Format::Fatbin => CUjitInputType::CU_JIT_INPUT_FATBINARY,
                Format::Object => CUjitInputType::CU_JIT_INPUT_OBJECT,
                Format::Library => CUjitInputType::CU_JIT_INPUT_LIBRARY,
            };
            let (data, size) = (bytes.as_mut_ptr().cast(), bytes.len());
            // SAFETY: the data has that size, the name ends in a NUL, and there are no options.
            self.call(|api| unsafe {
                api.cuLinkAddData_v2(state, kind, data, size, name.as_ptr(), 0, null_mut(), null_mut())
            })
            .map_err(|error| failure(Some(index), error))?;
        }
        let (mut image, mut size) = (null_mut(), 0);
        // SAFETY: the call writes only to `image` and `size`.
        self.call(|api| unsafe { api.cuLinkComplete(state, &mut image, &mut size) })
            .map_err(|error| failure(None, error))?;
        // SAFETY: the image is a cubin, which lives as long as the state.
        unsafe { self.load(image, entry, false) }.map_err(|(error, log)| LinkFailure {
            input: None,
            error,
            log,
        })
    }
}
