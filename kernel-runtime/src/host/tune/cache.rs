//! Remembers the tuner's choices in a folder, in the format that `docs/tuning.md` describes.
//!
//! Each choice has a file of its own, which is renamed into place. So writers need no lock, and lose nothing of
//! each other's. Whatever goes wrong here only costs another measurement.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

const MAGIC: &str = "kernel-runtime tuning ";
const VERSION: u64 = 1;
/// More than this is not read of a file.
const MAX_BYTES: u64 = 1 << 20;

/// FNV-1a. Unlike the standard library's hashes, it is the same in every build.
#[derive(Clone, Copy)]
pub(super) struct Hash(u64);

impl Hash {
    pub fn new() -> Hash {
        Hash(0xcbf2_9ce4_8422_2325)
    }

    pub fn add(&mut self, text: &str) {
        self.0 =
            text.bytes().fold(self.0, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
    }

    pub fn hex(self) -> String {
        format!("{:016x}", self.0)
    }

    fn of(text: &str) -> String {
        let mut hash = Hash::new();
        hash.add(text);
        hash.hex()
    }
}

/// What a choice is remembered for, as the lines of its file.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Question(String);

fn line(name: &str, value: &str) -> String {
    format!("{name} {}\n", value.replace('\\', "\\\\").replace('\n', "\\n"))
}

impl Question {
    pub fn new(device: &str, key: &str, code: Hash) -> Question {
        Question([line("device", device), line("key", key), line("code", &code.hex())].concat())
    }

    fn path(&self, folder: &Path) -> PathBuf {
        folder.join(Hash::of(&self.0) + ".txt")
    }

    fn file(&self, choice: &str) -> String {
        let body = format!("{MAGIC}{VERSION}\n{}{}", self.0, line("choice", choice));
        let check = line("check", &Hash::of(&body));
        body + &check
    }

    /// The index of the label that the folder has as the answer.
    pub fn load(&self, folder: &Path, labels: &[String]) -> Option<usize> {
        let stored = read(&self.path(folder)).ok()?;
        let found = labels.iter().position(|label| self.file(label).as_bytes() == stored);
        if found.is_none() {
            log::warn!("{} is damaged or of another version, so it is ignored", self.path(folder).display());
        }
        found
    }

    pub fn store(&self, folder: &Path, choice: &str) -> io::Result<()> {
        static WRITES: AtomicU64 = AtomicU64::new(0);
        let path = self.path(folder);
        if read(&path).is_ok_and(|stored| version(&stored) > Some(VERSION)) {
            return Err(io::Error::other("a newer release has written its file"));
        }
        fs::create_dir_all(folder)?;
        let (process, write) = (std::process::id(), WRITES.fetch_add(1, Ordering::Relaxed));
        let draft = path.with_extension(format!("{process}-{write}.tmp"));
        let stored = fs::write(&draft, self.file(choice)).and_then(|()| fs::rename(&draft, &path));
        if stored.is_err() {
            let _ = fs::remove_file(&draft);
        }
        stored
    }
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    // Opening a pipe would wait for ever.
    if !fs::metadata(path)?.is_file() {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    let mut bytes = Vec::new();
    fs::File::open(path)?.take(MAX_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn version(file: &[u8]) -> Option<u64> {
    let number = file.strip_prefix(MAGIC.as_bytes())?.split(|&byte| byte == b'\n').next()?;
    str::from_utf8(number).ok()?.parse().ok()
}

/// Where choices are kept unless the program names a folder.
pub(super) fn default_folder() -> Option<PathBuf> {
    let path = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let users = || {
        let xdg = path("XDG_CACHE_HOME").filter(|path| path.is_absolute());
        xdg.or_else(|| path("LOCALAPPDATA")).or_else(|| Some(path("HOME")?.join(".cache")))
    };
    path("KERNEL_TUNING").or_else(|| Some(users()?.join("kernel-runtime").join("tuning")))
}
