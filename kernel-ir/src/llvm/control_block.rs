//! Gives the `sm_90a` variant of a kernel with tiles what the library cannot write: code at its start, and at each exit.
//!
//! The control block is the start of dynamic shared memory. `library/runtime/tile/hopper.rs` uses it, and says why.
//!
//! | Offset | Holds |
//! | --- | --- |
//! | 0 | For each warpgroup, a byte that is set once one of its threads has left by a panic |
//! | 8 | For each warpgroup, a barrier for its 128 threads |
//! | 128 | For each stage, 24 bytes: the barriers *full* and *empty*, and the parity of the last phase begun on *full* |
//!
//! A thread that leaves early first sets its byte, and then waits for each copy that has begun. Otherwise the block could
//! end, and the copy land in the memory of the next one.

use super::lower::MAX_DECLARED_SHARED;
use crate::Valid;
use super::lower::PANIC_THREAD;
use crate::message::PANIC_END;

const GROUP_BARRIERS: u64 = 8;
const STAGES: u64 = 128;
const STAGE_BYTES: u32 = 24;

pub(super) fn add(ptx: String, valid: &Valid) -> String {
    let module = valid.module();
    let (Some(tiles), Some([threads, ..]), true) =
        (&module.tiles, module.options.block, ptx.contains("dynamic_shared"))
    else {
        return ptx;
    };
    let static_bytes = valid.interface().static_shared_bytes;
    let start = if static_bytes > MAX_DECLARED_SHARED { static_bytes } else { 0 };
    let (groups, stages, warps) = (start + GROUP_BARRIERS, start + STAGES, threads / 32);
    let stage_count = tiles.sites.iter().map(|site| site.stages).sum::<u32>().max(1);
    let (stage_bytes, group_count) = (STAGE_BYTES * stage_count, (warps / 4 + 1).min(8));

    // A warp initialises one barrier at a time, so the threads are numbered across the warps. On a new barrier, the odd
    // phase has ended.
    let enter = format!(
        "\n\t{{ .reg .pred own, fits; .reg .b32 warp, number, block, at; mov.u32 warp, %tid.x; shr.u32 warp, warp, 5; \
         mov.u32 number, %laneid; mad.lo.u32 number, number, {warps}, warp; setp.lt.u32 fits, warp, {warps}; \
         mov.u32 block, dynamic_shared; setp.eq.u32 own, number, 0; @own st.shared.b64 [block+{start}], 0; \
         setp.lt.and.u32 own, number, {group_count}, fits; mad.lo.u32 at, number, 8, block; \
         @own mbarrier.init.shared.b64 [at+{groups}], 128; \
         setp.lt.and.u32 own, number, {stage_count}, fits; mad.lo.u32 at, number, {STAGE_BYTES}, block; \
         add.u32 at, at, {stages}; @own mbarrier.init.shared.b64 [at], 1; \
         @own mbarrier.init.shared.b64 [at+8], {warps}; @own st.shared.b32 [at+16], 1; \
         fence.mbarrier_init.release.cluster; bar.sync 0; }}"
    );
    let leave = format!(
        "{{ .reg .pred next; .reg .b32 at, end, parity; mov.u32 end, dynamic_shared; \
         mov.u32 at, %tid.x; shr.u32 at, at, 7; add.u32 at, at, end; st.volatile.shared.b8 [at+{start}], 1; \
         add.u32 at, end, {stages}; add.u32 end, at, {stage_bytes}; \
         drain: ld.volatile.shared.b32 parity, [at+16]; mbarrier.test_wait.parity.shared.b64 next, [at], parity; \
         @next add.u32 at, at, {STAGE_BYTES}; setp.lt.u32 next, at, end; @next bra drain; }}"
    );
    // A producer's thread reports a panic as the consumer whose index it has.
    let own = format!("{PANIC_THREAD} sub.u32 lower, b, {threads}; min.u32 b, b, lower;");
    let mut ptx = ptx
        .replace("@faulted exit;", &format!("@!faulted bra stay; {leave} exit; stay:"))
        .replace(PANIC_THREAD, &own)
        .replace("@late exit;", ".reg .b32 lower; @late bra leave;")
        .replace(PANIC_END, &format!("leave: {leave} @late exit; {PANIC_END}"));
    let body = ptx.find(".entry ").and_then(|entry| Some(entry + ptx[entry..].find("\n{\n")?));
    ptx.insert_str(body.expect("a kernel has an entry") + 2, &enter);
    ptx
}
