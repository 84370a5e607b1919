//! Finds NVIDIA's driver and asks it about the GPUs. Nothing outside this module calls the driver.

mod api;
mod context;
mod function;
#[cfg(feature = "cudarc-0_19")]
mod guest;
mod link;
mod stream;
pub(crate) mod tensor_map;

pub(crate) use context::{Context, Current};
pub(crate) use function::Function;
pub(crate) use link::{Format, Input, LinkFailure};
pub(crate) use stream::{Copying, RawEvent, RawGraph, RawStream};

use crate::error::{Error, Result, code};
use api::{Api, Outcome};
use cudarc::driver::sys::{CUdevice, CUdevice_attribute as Attribute};
use kernel_ir::target::DriverVersion;
use libloading::Library;
use std::sync::OnceLock;

/// Where the driver is looked for, in order: the loader's search path, then WSL's and NixOS's folders.
/// `libcuda.so` is left out because it may be the toolkit's stub.
const LIBRARIES: &[&str] = if cfg!(windows) {
    &["nvcuda.dll"]
} else {
    &["libcuda.so.1", "/usr/lib/wsl/lib/libcuda.so.1", "/run/opengl-driver/lib/libcuda.so.1"]
};

/// An initialised driver.
pub(crate) struct Driver {
    api: Api,
    pub library: &'static str,
    pub version: DriverVersion,
    pub gpu_count: usize,
}

/// What the driver says of a GPU, without a context.
#[derive(Clone, Debug)]
pub(crate) struct Properties {
    device: CUdevice,
    pub ordinal: usize,
    pub name: String,
    /// Ten times the compute capability's major number, plus the minor.
    pub sm: u32,
    pub memory: usize,
    pub multiprocessors: u32,
    pub threads_per_multiprocessor: u32,
    /// 0 if the driver does not say.
    pub clock_khz: u32,
    pub max_threads: u32,
    pub max_block: [u32; 3],
    pub max_grid: [u32; 3],
    /// For one block, after opting in.
    pub max_shared_bytes: u32,
}

impl Driver {
    /// The process's driver. A machine without one, or without a GPU, gives [`Error::NoDevice`].
    pub fn get() -> Result<&'static Driver> {
        static DRIVER: OnceLock<Result<Driver>> = OnceLock::new();
        DRIVER.get_or_init(Driver::find).as_ref().map_err(Error::clone)
    }

    fn find() -> Result<Driver> {
        let mut first_failure = None;
        for &library in LIBRARIES {
            match Driver::open(library) {
                Ok(Some(driver)) => {
                    log::info!("loaded `{library}`: CUDA {}, {} GPU(s)", driver.version, driver.gpu_count);
                    return Ok(driver);
                }
                Ok(None) => log::debug!("`{library}` is not there"),
                Err(error) => {
                    log::debug!("`{library}` does not work: {error}");
                    first_failure.get_or_insert(error);
                }
            }
        }
        Err(first_failure.unwrap_or_else(|| {
            Error::no_device(format!(
                "no NVIDIA driver was found (looked for `{}`)\nhelp: install the driver, or start the \
                 container with `--gpus all`; `Device::cpu()` needs none",
                LIBRARIES.join("`, `")
            ))
        }))
    }

    /// `None` if there is no such file.
    fn open(name: &'static str) -> Result<Option<Driver>> {
        // SAFETY: a library of this name is NVIDIA's driver, or stands in for it.
        let api = match unsafe { Library::new(name).map(|library| Api::new(library)) } {
            Ok(api) => api,
            Err(error) => {
                let cause = std::error::Error::source(&error).unwrap_or(&error).to_string();
                return if is_absent(name, &cause) { Ok(None) } else { Err(Error::unloadable(name, &cause)) };
            }
        };
        let (mut version, mut count) = (0, 0);
        // SAFETY: each call writes only to the number that it is given.
        let started = unsafe {
            api.cuInit(0)
                .and_then(|()| api.cuDriverGetVersion(&mut version))
                .and_then(|()| api.cuDeviceGetCount(&mut count))
        };
        if started.is_ok() && count > 0 {
            let version = DriverVersion::from_raw(version as u32);
            return Ok(Some(Driver { api, library: name, version, gpu_count: count as usize }));
        }
        // A driver may have started threads even though it failed, so it must stay loaded.
        std::mem::forget(api);
        match started {
            Err(error) if error.code() != Some(code::NO_DEVICE) => Err(error.into()),
            _ => Err(Error::no_device(
                "the NVIDIA driver sees no GPU\nhelp: check that `nvidia-smi` lists one, that \
                 `CUDA_VISIBLE_DEVICES` does not hide it, and that a container was started with `--gpus all`"
                    .to_owned(),
            )),
        }
    }

    pub fn properties(&self, ordinal: usize) -> Outcome<Properties> {
        let (mut device, mut name, mut memory) = (0, [0u8; 256], 0);
        // SAFETY: each call writes only to its first argument, and `name` has the length given.
        unsafe {
            self.api.cuDeviceGet(&mut device, ordinal as i32)?;
            self.api.cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as i32, device)?;
            self.api.cuDeviceTotalMem_v2(&mut memory, device)?;
        }
        let get = |attribute| {
            let mut value = 0;
            // SAFETY: the call writes only to `value`.
            unsafe { self.api.cuDeviceGetAttribute(&mut value, attribute, device) }.map(|()| value as u32)
        };
        // Drivers before CUDA 9 do not know this one, and give 0 for GPUs that cannot opt in.
        let opt_in = get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN).unwrap_or(0);
        Ok(Properties {
            device,
            ordinal,
            name: api::text(&name),
            sm: get(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)? * 10
                + get(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
            memory,
            multiprocessors: get(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
            threads_per_multiprocessor: get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)?,
            clock_khz: get(Attribute::CU_DEVICE_ATTRIBUTE_CLOCK_RATE).unwrap_or(0),
            max_threads: get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
            max_block: [
                get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X)?,
                get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y)?,
                get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)?,
            ],
            max_grid: [
                get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X)?,
                get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y)?,
                get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)?,
            ],
            max_shared_bytes: get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK)?.max(opt_in),
        })
    }
}

/// Whether the loader's message means that `name` itself is missing, rather than damaged or short of a
/// library that it needs.
fn is_absent(name: &str, message: &str) -> bool {
    !cfg!(target_os = "linux") || (message.contains(&format!("{name}: ")) && message.contains("No such file"))
}
