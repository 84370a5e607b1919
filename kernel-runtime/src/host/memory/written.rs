//! On the checked device, which bytes of a buffer that started unwritten have been written since.

use super::allocation::Allocation;
use crate::error::{Error, Result};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

impl Allocation {
    /// From now on, reads are checked.
    pub fn start_unwritten(&self) {
        self.watch(false);
    }

    fn watch(&self, is_written: bool) -> &[AtomicBool] {
        self.written.get_or_init(|| (0..self.bytes).map(|_| is_written.into()).collect())
    }

    /// One for each byte from `address` on, if the allocation has them.
    pub fn written_from(&self, address: u64) -> Option<&[AtomicBool]> {
        Some(&self.written.get()?[(address - self.address) as usize..])
    }

    /// After `bytes` bytes at `address` were set, or copied `from` somewhere.
    pub fn note_write(&self, address: u64, bytes: usize, from: Option<(&Allocation, u64)>) {
        match from.and_then(|(source, address)| source.written_from(address)) {
            Some(source) => {
                let own = &self.watch(true)[(address - self.address) as usize..][..bytes];
                own.iter().zip(source).for_each(|(own, source)| own.store(source.load(Relaxed), Relaxed));
            }
            None => self
                .written_from(address)
                .into_iter()
                .flatten()
                .take(bytes)
                .for_each(|it| it.store(true, Relaxed)),
        }
    }

    /// For the host's read of `len` values at `address`. One written byte is enough for a value, which may have padding.
    pub fn check_written(&self, address: u64, len: usize, size: usize) -> Result<()> {
        let mut values = self.written_from(address).unwrap_or_default().chunks(size.max(1)).take(len);
        match values.position(|bytes| !bytes.iter().any(|byte| byte.load(Relaxed))) {
            None => Ok(()),
            Some(index) => Err(Error::invalid(format!(
                "read of unwritten memory: element {index} of a buffer from `uninit`\nhelp: write it first, read \
                 only the part that was written, or make the buffer with `zeros`"
            ))),
        }
    }
}
