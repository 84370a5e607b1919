//! One Python process for all peers in PyTorch and Triton. `peers/peers.py` is the other end.
//!
//! It maps the benchmark's own buffers through CUDA's interprocess handles, so no data is copied.

use super::Array;
use anyhow::{Context, Result, ensure};
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tempfile::TempDir;

pub struct Python {
    pub versions: String,
    process: Mutex<(Child, BufReader<ChildStdout>)>,
    /// Triton reads a kernel's source from its file.
    _folder: TempDir,
}

impl Python {
    pub fn start() -> Result<Arc<Python>> {
        let folder = tempfile::tempdir()?;
        let script = folder.path().join("peers.py");
        fs::write(&script, include_str!("../peers/peers.py"))?;
        fs::write(folder.path().join("tiles.py"), include_str!("../peers/tiles.py"))?;
        let mut command = Command::new("python3");
        command.arg(script).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn().context("cannot run `python3`")?;
        let answers = BufReader::new(child.stdout.take().context("no pipe from Python")?);
        let mut python =
            Python { versions: String::new(), process: Mutex::new((child, answers)), _folder: folder };
        python.versions =
            python.ask("versions").context("`python3` needs `torch` and `triton`, with CUDA")?;
        Ok(Arc::new(python))
    }

    /// Leaves the function's result in the last array.
    pub fn run_once(&self, function: &str, size: usize, arrays: &[Array]) -> Result<()> {
        self.call(function, size, arrays, 0).map(drop)
    }

    /// The time of one of `launches` launches.
    pub fn time(&self, function: &str, size: usize, arrays: &[Array], launches: u32) -> Result<Duration> {
        let milliseconds: f64 = self.call(function, size, arrays, launches)?.parse()?;
        Ok(Duration::try_from_secs_f64(milliseconds / 1e3)? / launches)
    }

    fn call(&self, function: &str, size: usize, arrays: &[Array], launches: u32) -> Result<String> {
        let arrays = arrays.iter().map(|array| Ok(format!("{}:{}", handle(array)?, array.bytes)));
        self.ask(&format!("{function} {size} {launches} {}", arrays.collect::<Result<Vec<_>>>()?.join(" ")))
    }

    fn ask(&self, question: &str) -> Result<String> {
        let (child, answers) = &mut *self.process.lock().expect("no question panics");
        // If Python has ended, the missing answer says so better than a broken pipe.
        let _ = writeln!(child.stdin.as_ref().context("no pipe to Python")?, "{question}");
        let mut answer = String::new();
        ensure!(answers.read_line(&mut answer)? > 0, "Python ended without an answer");
        Ok(answer.trim().into())
    }
}

impl Drop for Python {
    fn drop(&mut self) {
        if let Ok((child, _)) = self.process.get_mut() {
            // Waiting closes its input first, at which it ends.
            let _ = child.wait();
        }
    }
}

/// The array's interprocess handle, in hexadecimal.
fn handle(array: &Array) -> Result<String> {
    type GetHandle = unsafe extern "C" fn(*mut [u8; 64], u64) -> u32;
    let mut handle = [0; 64];
    // SAFETY: the runtime has loaded the driver already, and this is the function's signature.
    let status = unsafe {
        let driver = libloading::Library::new("libcuda.so.1")?;
        driver.get::<GetHandle>("cuIpcGetMemHandle")?(&mut handle, array.address)
    };
    ensure!(status == 0, "cannot share a buffer with Python: `cuIpcGetMemHandle` gave error {status}");
    Ok(handle.iter().map(|byte| format!("{byte:02x}")).collect())
}
