//! The buffer that a kernel prints to: its size, and the way from its words to stdout.

use super::Kernel;
use crate::error::{Error, Result};
use crate::host::{setting, tell_user};
use kernel_ir::message::output::{self, HEADER, LOST, ROOM, SLACK, USED};
use std::sync::OnceLock;

const DEFAULT_BYTES: usize = 8 << 20;

/// The words that a buffer has for lines.
fn room() -> Result<usize> {
    static ROOM: OnceLock<Result<usize>> = OnceLock::new();
    let read = || {
        let Some(text) = setting("KERNEL_PRINT_BYTES")? else { return Ok(DEFAULT_BYTES / 8) };
        let bytes = text.parse::<u32>().map_err(|_| {
            Error::invalid(format!("`KERNEL_PRINT_BYTES` is `{text}`\nhelp: set it to a number below 2^32"))
        })?;
        Ok(bytes as usize / 8)
    };
    ROOM.get_or_init(read).clone()
}

/// A buffer with no lines, or its first `words`.
pub(crate) fn empty(words: usize) -> Result<Vec<u64>> {
    let mut buffer = vec![0; words];
    buffer[ROOM] = room()? as u64;
    Ok(buffer)
}

/// The words of a whole buffer.
pub(crate) fn words() -> Result<usize> {
    Ok(HEADER + room()? + SLACK)
}

/// Prints the lines in `buffer`, launch by launch, and says which are missing.
pub(crate) fn show(buffer: &[u64], kernels: &[&'static Kernel]) -> Result<()> {
    if buffer[USED] == 0 {
        return Ok(());
    }
    let launches = kernels.iter().map(|kernel| Ok((kernel.valid()?.module(), String::new())));
    let (mut launches, room) = (launches.collect::<Result<Vec<_>>>()?, room()?);
    let is_sound = output::read(&buffer[HEADER..], (buffer[USED] as usize).min(room), &mut launches);
    // Unlike a write to `stdout()`, this is captured in a test.
    launches.iter().for_each(|(_, text)| print!("{text}"));
    if !is_sound {
        tell_user(format_args!(
            "warning: lines of `kprintln!` were lost, because unsafe code overwrote them"
        ));
    }
    let mut losses: Vec<(&str, u64)> = Vec::new();
    for (kernel, &lost) in kernels.iter().zip(&buffer[LOST..]).filter(|(_, lost)| **lost > 0) {
        match losses.iter_mut().find(|(name, _)| *name == kernel.name()) {
            Some((_, total)) => *total = total.saturating_add(lost),
            None => losses.push((kernel.name(), lost)),
        }
    }
    for (name, lost) in &losses {
        let (lines, were) = if *lost == 1 { ("line", "was") } else { ("lines", "were") };
        tell_user(format_args!("warning: {lost} {lines} that kernel `{name}` printed {were} lost"));
    }
    if !losses.is_empty() {
        tell_user(format_args!(
            "help: the buffer of {} bytes was full: print less, synchronize more often, or set \
             `KERNEL_PRINT_BYTES={}`",
            8 * room,
            buffer[USED].saturating_mul(8)
        ));
    }
    Ok(())
}
