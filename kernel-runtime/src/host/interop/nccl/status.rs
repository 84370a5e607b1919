//! Carries a fault to the ranks that get the data.
//!
//! Each collective has a second, small one in its group, on a *status* of 31 words. A rank whose input has no fault
//! sends zeros. Any other puts its number plus one in the top two bytes of every word, and the fault's text in the rest:
//!
//! ```text
//! rank 0:    00 00 00 00 00 00 00 00   00 00 00 00 00 00 00 00   ...
//! rank 1:    00 02  9     5     0      00 02  0     0     0      ...
//! rank 2:    00 03  7     1     0      00 03  4     0     0      ...
//! maximum:   rank 2's
//! ```
//!
//! So where the data of all ranks is combined, a maximum gives each rank the whole text of one fault.

use super::Reduce;
use super::sealed::Sealed;
use crate::driver::nccl::{Elements, Operation, Pattern};
use crate::error::{DriverError, Error, Fault};
use kernel_ir::message::FaultRecord;

pub(super) const MAX_RANKS: usize = u16::MAX as usize;
/// Those of a fault record, but for its last, which must stay as `grid::sync` needs it.
const WORDS: usize = std::mem::offset_of!(FaultRecord, grid_counter) / 8;
const TEXT_BYTES: usize = 6;

/// What moves the status at `sent` to `received`, beside data that moves as `pattern` says.
pub(super) fn operation(pattern: Pattern, sent: u64, received: u64) -> Operation {
    let pattern = match pattern {
        Pattern::Broadcast { .. } | Pattern::Exchange { .. } => pattern,
        Pattern::AllReduce(_) | Pattern::ReduceScatter(_) | Pattern::AllGather => {
            Pattern::AllReduce(Reduce::Max.op())
        }
    };
    let [input, output] = [sent, received].map(|address| Elements { address, len: WORDS });
    Operation { pattern, ty: u64::TYPE, input, output }
}

pub(super) fn encode(error: &Error, rank: usize) -> [u64; WORDS] {
    let text = if let Error::Fault(fault) = error { fault.to_lines() } else { error.to_string() };
    let mut bytes = text.bytes();
    std::array::from_fn(|_| {
        (0..TEXT_BYTES).fold(rank as u64 + 1, |word, _| word << 8 | u64::from(bytes.next().unwrap_or(0)))
    })
}

/// The error that another rank than `own` has sent. This rank's faults follow its buffers without help.
pub(super) fn decode(record: &FaultRecord, own: usize) -> Option<Error> {
    // SAFETY: a record starts with that many words, and has no padding.
    let words = unsafe { std::ptr::from_ref(record).cast::<[u64; WORDS]>().read() };
    let rank = ((words[0] >> (8 * TEXT_BYTES)) as usize).checked_sub(1).filter(|&rank| rank != own)?;
    let bytes: Vec<_> =
        words.iter().flat_map(|word| word.to_be_bytes().into_iter().skip(8 - TEXT_BYTES)).collect();
    let text = String::from_utf8_lossy(&bytes);
    let text = text.trim_end_matches('\0');
    Some(match Fault::from_lines(text, rank) {
        Some(fault) => Error::Fault(fault),
        None => {
            Error::Driver(DriverError::of_nccl(format!("the data of rank {rank} came with an error: {text}")))
        }
    })
}
