//! Links the LLVM of the rustc in use, when the `llvm` feature is on.
//!
//! The back end runs inside rustc, which has loaded that library already, so no other is looked for.
//! It also sets `cfg(optimised)`, without which the interpreter has no use for vector instructions.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(optimised)");
    if std::env::var("OPT_LEVEL").is_ok_and(|level| level == "2" || level == "3") {
        println!("cargo::rustc-cfg=optimised");
    }
    #[cfg(feature = "llvm")]
    if let Err(problem) = llvm::link() {
        problem.lines().for_each(|line| println!("cargo::error={line}"));
    }
}

#[cfg(feature = "llvm")]
mod llvm {
    use std::path::{Path, PathBuf};
    use std::process::Command;
    use std::{env, fs};

    const OLDEST_MAJOR: u32 = 20;

    const REMEDY: &str = "use a toolchain from rustup on Linux or WSL, which has all that is needed";

    pub fn link() -> Result<(), String> {
        println!("cargo::rerun-if-env-changed=KERNEL_LLVM");
        let about = rustc(&["-vV"])?;
        let field = |name| about.lines().find_map(|line| line.strip_prefix(name)).unwrap_or("unknown");
        println!("cargo::rustc-env=KERNEL_RUSTC_VERSION={}", field("release: "));
        // For the tests of this script.
        println!("cargo::rustc-env=KERNEL_BUILD_SCRIPT={}", env::current_exe().unwrap_or_default().display());
        // Cargo can turn the feature on for users' code too, where nothing calls the back end.
        if env::var_os("HOST") != env::var_os("TARGET") {
            return Ok(());
        }

        let sysroot = PathBuf::from(rustc(&["--print", "sysroot"])?.trim_end());
        let explicit = env::var_os("KERNEL_LLVM").filter(|path| !path.is_empty());
        let library = match (loaded_by_rustc(&sysroot).or_else(|| shipped_in(&sysroot)), explicit) {
            (Some(own), explicit) => {
                if explicit.is_some() {
                    println!("cargo::warning=`KERNEL_LLVM` is ignored: rustc has its own, {}", own.display());
                }
                let (found, expected) = (inspect(&own)?, field("LLVM version: "));
                if found != expected {
                    let own = own.display();
                    return Err(format!(
                        "{own} is LLVM {found}, but rustc says it uses {expected}\n{REMEDY}"
                    ));
                }
                own
            }
            (None, Some(explicit)) => {
                let path = PathBuf::from(explicit);
                if !path.is_absolute() || !path.is_file() {
                    return Err(format!(
                        "`KERNEL_LLVM` is `{}`, which is not the full path of a file\n\
                         set it to LLVM's shared library, such as /usr/lib/llvm-22/lib/libLLVM.so",
                        path.display()
                    ));
                }
                inspect(&path)?;
                path
            }
            (None, None) => {
                return Err(format!(
                    "kernels are compiled by rustc's LLVM, but the rustc in {} has no shared LLVM library\n\
                     {REMEDY},\nor install LLVM {OLDEST_MAJOR} or newer and set `KERNEL_LLVM` to the full \
                     path of its shared library (libLLVM.so, libLLVM.dylib or LLVM-C.dll)",
                    sysroot.display()
                ));
            }
        };
        println!("cargo::rerun-if-changed={}", library.display());
        name_to_linker(&library).map_err(|error| format!("cannot link {}: {error}", library.display()))
    }

    fn rustc(args: &[&str]) -> Result<String, String> {
        let rustc = env::var_os("RUSTC").unwrap_or_else(|| "rustc".into());
        output(Command::new(&rustc).args(args))
            .ok_or_else(|| format!("cannot run `{} {}`", rustc.display(), args.join(" ")))
    }

    fn output(command: &mut Command) -> Option<String> {
        let output = command.output().ok().filter(|output| output.status.success())?;
        String::from_utf8(output.stdout).ok()
    }

    /// The libraries that the loader gives `program`. Empty on systems without `ldd`.
    fn dependencies(program: &Path) -> Vec<PathBuf> {
        let list = output(Command::new("ldd").arg(program)).unwrap_or_default();
        let path = |line: &str| Some(line.split_once(" => ")?.1.rsplit_once(" (")?.0.into());
        list.lines().filter_map(path).collect()
    }

    /// Asks the loader, because a distribution's sysroot can hold several LLVMs, or none.
    fn loaded_by_rustc(sysroot: &Path) -> Option<PathBuf> {
        let is_llvm = |name: &std::ffi::OsStr| name.as_encoded_bytes().starts_with(b"libLLVM");
        dependencies(&sysroot.join("bin/rustc"))
            .into_iter()
            .find(|path| path.file_name().is_some_and(is_llvm))
    }

    /// For systems without `ldd`: only the names that Rust's own releases use.
    fn shipped_in(sysroot: &Path) -> Option<PathBuf> {
        let mut files = fs::read_dir(sysroot.join("lib")).ok()?.flatten();
        let is_own = |name: &str| {
            name == "libLLVM.dylib" || (name.starts_with("libLLVM.so.") && name.contains("-rust-"))
        };
        files.find(|file| file.file_name().to_str().is_some_and(is_own)).map(|file| file.path())
    }

    /// The library's version, if it can serve. A lack found later would show only as "can't find crate".
    fn inspect(path: &Path) -> Result<String, String> {
        let refuse = |why: &str| {
            format!(
                "{} {why}\nkernels need LLVM {OLDEST_MAJOR} or newer, with NVPTX: {REMEDY}",
                path.display()
            )
        };
        // SAFETY: this is the library that rustc loads, or one that the user named for it to load.
        let library = unsafe { libloading::Library::new(path) }.map_err(|error| {
            let cause = std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string);
            refuse(&format!("cannot be loaded: {cause}"))
        })?;
        // LLVM is not made to be unloaded.
        let library = std::mem::ManuallyDrop::new(library);
        let (mut major, mut minor, mut patch) = (0, 0, 0);
        // SAFETY: this is the signature in LLVM's `Core.h`.
        unsafe {
            let version = library.get::<unsafe extern "C" fn(&mut u32, &mut u32, &mut u32)>("LLVMGetVersion");
            version.map_err(|_| refuse("is not LLVM, or a very old one"))?(
                &mut major, &mut minor, &mut patch,
            );
        }
        if major < OLDEST_MAJOR {
            return Err(refuse(&format!("is LLVM {major}")));
        }
        // SAFETY: the symbol is not used.
        unsafe { library.get::<*const ()>("LLVMInitializeNVPTXTarget") }
            .map_err(|_| refuse("was built without the NVPTX target"))?;
        Ok(format!("{major}.{minor}.{patch}"))
    }

    /// Links through a folder of our own: the library's would put its neighbours on users' search path.
    #[cfg(unix)]
    fn name_to_linker(library: &Path) -> std::io::Result<()> {
        let folder = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it")).join("llvm");
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        fs::create_dir(&folder)?;
        let real = library.canonicalize()?;
        let for_linker = format!("libkernel_llvm{}", env::consts::DLL_SUFFIX);
        std::os::unix::fs::symlink(&real, folder.join(for_linker))?;
        // Cargo puts the folder on the loader's path too. The loader asks for the library's own name, and
        // then looks beside the link for what the library would have found beside itself.
        let mut loaded = dependencies(&real);
        loaded.retain(|path| {
            path.parent().and_then(|home| home.canonicalize().ok()).as_deref() == real.parent()
        });
        for path in loaded.iter().chain([&real]) {
            std::os::unix::fs::symlink(path, folder.join(path.file_name().expect("it is a file")))?;
        }
        println!("cargo::rustc-link-search=native={}", folder.display());
        // A `rustc-link-lib` would reach users' programs wherever Cargo unifies features, and GNU ld keeps a
        // library that only dead code needs. An argument stays in this package: the macro crate passes its own.
        if cfg!(target_os = "linux") {
            println!("cargo::rustc-link-arg=-lkernel_llvm");
        } else {
            println!("cargo::rustc-link-lib=dylib=kernel_llvm");
        }
        Ok(())
    }

    /// LLVM's installer puts `LLVM-C.dll` in `bin`, and its import library in `lib`.
    #[cfg(not(unix))]
    fn name_to_linker(library: &Path) -> std::io::Result<()> {
        let folder = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
        let name = library.file_name().expect("it is a file");
        let import = library.with_file_name("..").join("lib").join(name).with_extension("lib");
        fs::copy(import, folder.join("kernel_llvm.lib"))?;
        fs::copy(library, folder.join(name))?;
        println!("cargo::rustc-link-search=native={}", folder.display());
        println!("cargo::rustc-link-lib=dylib=kernel_llvm");
        Ok(())
    }
}
