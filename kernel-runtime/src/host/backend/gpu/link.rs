//! Foreign device code: naming it, linking it into a kernel, and explaining why that failed.

use super::Gpu;
use super::jit::is_refusal;
use crate::driver::{Format, Function, Input, LinkFailure};
use crate::error::code::NO_BINARY_FOR_GPU;
use crate::error::{Error, JitError, Result};
use crate::host::backend::Kernel;
use std::fmt::{self, Write};
use std::path::Path;
use std::sync::Arc;

/// What an ELF header's `e_machine` is in a cubin.
const CUDA_MACHINE: [u8; 2] = [190, 0];

/// Compiled CUDA code that defines functions which a kernel declares with `extern "C"`.
///
/// It is PTX, a cubin, a fatbin, an object or a static library, which are told apart by their contents. Build it
/// with `nvcc -rdc=true`, and give it to [`Kernel::link`]. A clone shares the bytes.
#[derive(Clone)]
pub struct DeviceCode {
    name: Arc<str>,
    format: Format,
    bytes: Arc<[u8]>,
}

impl DeviceCode {
    /// Copies code from memory, such as PTX in a `&str` or what `include_bytes!` gives.
    ///
    /// Fails with [`Error::Invalid`] if it is in none of the formats.
    pub fn from_bytes(bytes: impl AsRef<[u8]>) -> Result<DeviceCode> {
        let bytes = bytes.as_ref();
        DeviceCode::new(&format!("<{} bytes in memory>", bytes.len()), bytes)
    }

    /// Reads a file.
    ///
    /// Fails with [`Error::Invalid`] if it cannot, or if the file is in none of the formats.
    pub fn from_path(path: impl AsRef<Path>) -> Result<DeviceCode> {
        let name = path.as_ref().display().to_string();
        let unread = |error| Error::invalid(format!("cannot read the device code in `{name}`: {error}"));
        DeviceCode::new(&name, &std::fs::read(path).map_err(unread)?)
    }

    fn new(name: &str, bytes: &[u8]) -> Result<DeviceCode> {
        let format = match bytes {
            [0x7f, b'E', b'L', b'F', ..] if bytes.get(18..20) == Some(&CUDA_MACHINE) => Format::Cubin,
            // The second is x86-64 Windows's.
            [0x7f, b'E', b'L', b'F', ..] | [0x64, 0x86, ..] => Format::Object,
            [0x50, 0xed, 0x55, 0xba, ..] => Format::Fatbin,
            _ if bytes.starts_with(b"!<arch>\n") => Format::Library,
            _ if is_ptx(bytes) => Format::Ptx,
            _ => {
                return Err(Error::invalid(format!(
                    "`{name}` is not PTX, a cubin, a fatbin, an object or a static library\nhelp: compile CUDA \
                     C++ first, as with `nvcc -rdc=true -ptx`"
                )));
            }
        };
        Ok(DeviceCode { name: name.into(), format, bytes: bytes.into() })
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    fn input(&self) -> Input<'_> {
        Input { format: self.format, name: &self.name, bytes: &self.bytes }
    }
}

/// PTX starts with its version, after any comments.
fn is_ptx(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let mut rest = text.trim_start();
    while let Some((_, end)) = [("//", "\n"), ("/*", "*/")].iter().find(|ends| rest.starts_with(ends.0)) {
        rest = rest[2..].split_once(end).map_or("", |(_, after)| after.trim_start());
    }
    rest.starts_with(".version")
}

impl fmt::Debug for DeviceCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DeviceCode")
            .field("name", &self.name)
            .field("format", &self.format)
            .finish_non_exhaustive()
    }
}

/// As `Current::compile`, for a kernel with foreign calls. What is not the fault of `ptx` is an [`Error::Link`].
pub(super) fn compile(
    kernel: &Kernel,
    gpu: &Gpu,
    ptx: &str,
    code: &[DeviceCode],
) -> Result<Result<Function, (Error, String)>> {
    let own = Input { format: Format::Ptx, name: kernel.name(), bytes: ptx.as_bytes() };
    // The linker takes from a library only what the inputs before it need.
    let (libraries, others): (Vec<_>, Vec<_>) =
        code.iter().map(DeviceCode::input).partition(|input| input.format == Format::Library);
    let inputs: Vec<_> = std::iter::once(own).chain(others).chain(libraries).collect();
    // SAFETY: only `Kernel::link` brings code here, and its caller vouches for it.
    let LinkFailure { input, error, log } = match unsafe { gpu.context.enter()?.link(&inputs, kernel.entry) }
    {
        Ok(function) => return Ok(Ok(function)),
        Err(failure) if failure.input == Some(0) || failure.error.driver_code().is_none() => {
            return Ok(Err((failure.error, failure.log)));
        }
        Err(failure) => failure,
    };

    // The driver's words for its code would mislead: a wrong signature is an "unknown error".
    let (missing, number) = (unresolved(&log), error.driver_code().unwrap_or_default());
    let problem = match input {
        _ if !missing.is_empty() => format!("nothing defines `{}`", missing.join("`, `")),
        Some(index) if number == NO_BINARY_FOR_GPU => {
            format!("`{}` has no relocatable code for this GPU", inputs[index].name)
        }
        Some(index) => format!("the linker refused `{}` with error {number}", inputs[index].name),
        None => format!("the linker failed with error {number}"),
    };
    let build = format!("build it with `nvcc -rdc=true -arch=sm_{}`", gpu.properties.sm);
    let help = if code.is_empty() {
        "before the first launch, give the code to `Kernel::link`".to_owned()
    } else if !missing.is_empty() {
        format!("define it as `extern \"C\" __device__`, {build}, and give that to `Kernel::link` too")
    } else if is_refusal(&error) {
        format!("{build}, from a toolkit that is no newer than the driver")
    } else {
        "check that each function is defined once, with the signature that the kernel declares".to_owned()
    };
    let mut text = format!("cannot link kernel `{}` for {}: {problem}", kernel.name(), gpu.machine());
    log.lines().for_each(|line| _ = write!(text, "\nnote: {line}"));
    Err(Error::Link(JitError::new(format!("{text}\nhelp: {help}"), log)))
}

/// The symbols that the linker's log says are missing.
fn unresolved(log: &str) -> Vec<&str> {
    let reports = log.split("Undefined reference to '").skip(1);
    reports.filter_map(|report| Some(report.split_once('\'')?.0)).collect()
}
