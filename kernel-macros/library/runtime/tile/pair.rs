//! Lets two neighbours in a cluster load a tile once for both.
//!
//! Before each copy, the two producers send each other its corner. If those are equal, each loads half of the tile into both
//! blocks. Otherwise each loads its own. So no program can make one block see the other's tile.
//!
//! ```text
//! block 0:  buffer is free,  send (0, 64),  get (0, 64),  load rows 0..128 for both
//! block 1:       buffer is free,  send (0, 64),  get (0, 64),  load rows 128..256 for both
//! ```
//!
//! A producer that ends, also by a panic, says so instead, and stays until the other has said the same. So nothing is sent
//! to a block that is gone. `kernel-ir`'s `llvm/control_block.rs` adds that. Only one site of a kernel has a pair, since two
//! blocks that took two sites in different orders would wait for each other.

use super::super::ptx;
use super::super::tensor::cluster;
use super::hopper::{Mapped, control};
use super::layout;

/// Offsets in the control block: a word that says that the neighbour has ended, and its last two messages.
const GONE: u32 = 72;
const MESSAGES: u32 = 80;

/// Sends the corner of copy number `count`, and gives whether the neighbour's is the same. `None` equals nothing.
pub fn agree(count: u32, own: Option<Mapped>) -> bool {
    // Each word has a mark, which differs from that of the message it replaces.
    let mark = u64::from(1 + count / 2 % 2) << 62;
    let words = own.map_or([0; 2], |own| {
        [u64::from(own.row) << 31 | u64::from(own.column), 1 << 32 | u64::from(own.matrix)]
    });
    let words = [mark | words[0], mark | words[1]];
    let is_same: bool;
    // SAFETY: the kernel's start has cleared the words in both blocks, and the neighbour runs until this warp has ended.
    // It is at most one message ahead, since it needs this one to go on.
    unsafe {
        ptx!(
            ".reg .pred first, waits; .reg .b32 there, gone; .reg .b64 low, high, marks;",
            "setp.eq.u32 first, {lane}, 0; mapa.shared::cluster.u32 there, {slot}, {rank};",
            "@first st.relaxed.cluster.shared::cluster.b64 [there], {words[0]};",
            "@first st.relaxed.cluster.shared::cluster.b64 [there+8], {words[1]};",
            // A load of 16 bytes serves the warp's halves at different times, but ptxas counts on them to agree.
            "poll: ld.volatile.shared.b32 gone, [{gone}];",
            "ld.volatile.shared.b64 low, [{slot}]; ld.volatile.shared.b64 high, [{slot}+8];",
            "and.b64 marks, low, high; and.b64 marks, marks, {mark}; setp.eq.b64 waits, marks, 0;",
            "setp.eq.and.b32 waits, gone, 0, waits; @waits bra poll;",
            // What a neighbour that has ended left there must not pass for a later message.
            "setp.eq.b64 waits, marks, 0; @waits st.volatile.shared.b64 [{slot}], 0;",
            "setp.eq.b64 {same}, low, {words[0]}; setp.eq.and.b64 {same}, high, {words[1]}, {same};",
            lane = in(reg) layout::lane(), slot = in(shared) control(MESSAGES + count % 2 * 16), gone = in(shared) control(GONE),
            rank = in(reg) cluster::rank() as u32 ^ 1, words = in(reg) words, mark = in(reg) mark, same = out(reg) is_same,
            requires(sm_90, ptx = 8.0),
        )
    };
    is_same & own.is_some()
}
