//! Builds CUDA C++ into a shared library with nvcc, and calls it. `twin.cuh` is the other end.

use super::{Array, Source, stdout};
use anyhow::{Context, Result, bail};
use kernel_runtime::Device;
use std::ffi::{CStr, c_char};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

pub struct Nvcc {
    pub version: String,
    program: PathBuf,
    flags: Vec<String>,
}

impl Nvcc {
    pub fn find(dev: &Device) -> Result<Self> {
        let program = env::split_paths(&env::var_os("PATH").unwrap_or_default())
            .map(|folder| folder.join("nvcc"))
            .find(|path| path.is_file())
            .context("there is no `nvcc` on PATH")?;
        let text = stdout(Command::new(&program).arg("--version"))?;
        let version = text.split_whitespace().find_map(|word| word.strip_prefix('V'));

        let (major, minor) = dev.compute_capability().context("CUDA C++ needs a GPU")?;
        let arch = format!("{major}{minor}{}", if major == 9 { "a" } else { "" });
        let mut flags = vec![format!("-gencode=arch=compute_{arch},code=sm_{arch}")];
        // The toolkit's libraries are often not on the loader's path.
        if let Some(toolkit) = fs::canonicalize(&program)?.parent().and_then(Path::parent) {
            let folders = ["lib64", "lib"].map(|name| toolkit.join(name));
            flags.extend(folders.map(|folder| format!("-Xlinker=-rpath={}", folder.display())));
        }
        Ok(Self { version: format!("nvcc {}", version.unwrap_or("of unknown version")), program, flags })
    }

    pub fn build(&self, source: Source) -> Result<Library> {
        let folder = tempfile::tempdir()?;
        fs::write(folder.path().join("twin.cuh"), include_str!("twin.cuh"))?;
        fs::write(folder.path().join("twin.cu"), source.text)?;
        let mut nvcc = Command::new(&self.program);
        nvcc.args(["-O3", "-std=c++17", "-shared", "-Xcompiler=-fPIC,-fvisibility=hidden", "twin.cu"]);
        stdout(nvcc.args(["-o", "twin.so"]).args(&self.flags).args(source.flags).current_dir(&folder))?;

        // SAFETY: the library is the benchmark's own code, and `twin.cuh` gives `enqueue` this signature.
        unsafe {
            let library = libloading::Library::new(folder.path().join("twin.so"))?;
            // CUDA's runtime has work to do when the process ends, so the library stays loaded.
            Ok(Library(*Box::leak(Box::new(library)).get::<Enqueue>("enqueue")?))
        }
    }
}

type Enqueue = unsafe extern "C" fn(usize, *const Array, usize, u32) -> *const c_char;

pub struct Library(Enqueue);

impl Library {
    /// Queues `count` launches on the default stream of the primary context, which our kernels use too.
    pub fn launch(&self, size: usize, arrays: &[Array], count: u32) -> Result<()> {
        // SAFETY: `enqueue` reads that many arrays, and gives null or a string that lasts until its next call.
        unsafe {
            let error = (self.0)(size, arrays.as_ptr(), arrays.len(), count);
            if !error.is_null() {
                bail!("{}", CStr::from_ptr(error).to_string_lossy());
            }
        }
        Ok(())
    }
}
