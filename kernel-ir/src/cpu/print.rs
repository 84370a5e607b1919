//! Appends what a warp prints to the buffer that `message::output` describes, as a GPU does.

use super::code::{Mask, for_lanes};
use super::context::Context;
use super::registers::Registers;
use crate::message::output::{self, HEADER, LOST, ROOM, USED};
use crate::message::push_words;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The operands of message `index` of the code start with the buffer's address and the launch's number.
#[cold]
pub(super) fn print(
    context: &Context,
    registers: &Registers,
    (first_thread, lanes): (u32, Mask),
    index: u32,
    last: bool,
) {
    let (message, operands) = &context.inputs.program.code.panics[index as usize];
    let [buffer, launch, operands @ ..] = &operands[..] else { unreachable!("lowering puts these first") };
    let first = context.rank * u64::from(context.inputs.threads) + u64::from(first_thread);
    for_lanes!(lane in lanes, {
        let buffer = std::ptr::with_exposed_provenance::<AtomicU64>(registers.get(*buffer, lane) as usize);
        // SAFETY: the caller of `Program::run` vouches for the buffer and the launch's number, and a fragment
        // that starts in the room ends in the slack.
        let word = |index: usize| unsafe { &*buffer.add(index) };
        let launch = registers.get(*launch, lane) as u64;
        let mut words = vec![output::head(*message, last) | launch << 32, first + lane as u64];
        for &operand in operands {
            push_words(&mut words, operand.size, registers.get(operand, lane));
        }
        let start = word(USED).fetch_add(words.len() as u64, Relaxed);
        if start < word(ROOM).load(Relaxed) {
            (HEADER + start as usize..).zip(words).for_each(|(at, bits)| word(at).store(bits, Relaxed));
        } else if last {
            word(LOST + launch as usize).fetch_add(1, Relaxed);
        }
    });
}
