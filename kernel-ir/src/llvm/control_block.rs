//! Gives the `sm_90a` variant of a kernel with tiles what the library cannot write: code at its start, and at each exit.
//!
//! The control block is the start of dynamic shared memory. `hopper.rs` and `pair.rs` in `library/runtime/tile` use it,
//! and say why.
//!
//! | Offset | Holds |
//! | --- | --- |
//! | 0 | For each warpgroup, a byte that is set once one of its threads has left by a panic |
//! | 8 | For each warpgroup, a barrier for its 128 threads |
//! | 72 | A word that the neighbouring block sets when it will send no more |
//! | 80 | Its last two messages |
//! | 128 | For each stage, 24 bytes: the barriers *full* and *empty*, and the parity of the last phase begun on *full* |

use super::lower::{MAX_DECLARED_SHARED, PANIC_THREAD};
use crate::Valid;
use crate::message::PANIC_END;
use crate::tiles::MEET;

const GROUP_BARRIERS: u64 = 8;
const GONE: u64 = 72;
const MESSAGES: u64 = 80;
const STAGES: u64 = 128;
const STAGE_BYTES: u32 = 24;
/// As the library's `fresh_zero` has it.
const FRESH_ZERO: &str = "ld.volatile.shared.u8 zero, [flags+7];";

struct ControlBlock {
    /// Its offset from `dynamic_shared`.
    start: u64,
    /// Those of the block, without a producer.
    threads: u32,
    stages: u32,
    /// The producer's warp that has a neighbour, if there is a producer.
    paired_warp: Option<u32>,
}

pub(super) fn add(mut ptx: String, valid: &Valid) -> String {
    let module = valid.module();
    let (Some(tiles), Some([threads, ..]), true) =
        (&module.tiles, module.options.block, ptx.contains("dynamic_shared"))
    else {
        return ptx;
    };
    let static_bytes = valid.interface().static_shared_bytes;
    let block = ControlBlock {
        start: if static_bytes > MAX_DECLARED_SHARED { static_bytes } else { 0 },
        threads,
        stages: tiles.sites.iter().map(|site| site.stages).sum::<u32>().max(1),
        paired_warp: tiles
            .sites
            .iter()
            .position(|site| site.has_pair)
            .map(|site| threads / 32 + site as u32 % 4),
    };
    // One product has no other with which to share its registers.
    if ptx.matches(FRESH_ZERO).count() == 1 {
        ptx = ptx.replace(FRESH_ZERO, "mov.b32 zero, 0;");
    }
    let (part, leave) = (block.part(), block.leave() + &block.part());
    // A producer's thread reports a panic as the consumer whose index it has.
    let own_index = format!("{PANIC_THREAD} sub.u32 lower, b, {threads}; min.u32 b, b, lower;");
    ptx = ptx
        .replace(&format!("\t{MEET}"), &block.meet())
        .replace("@faulted exit;", &format!("@!faulted bra stay; {leave} exit; stay:"))
        .replace(PANIC_THREAD, &own_index)
        .replace("@late exit;", ".reg .b32 lower; @late bra leave;")
        .replace(PANIC_END, &format!("leave: {leave} @late exit; {PANIC_END}"))
        .replace("\texit;", &format!("{part}\texit;"))
        .replace("\tret;", &format!("{part}\tret;"));
    let body = ptx.find(".entry ").and_then(|entry| Some(entry + ptx[entry..].find("\n{\n")?));
    ptx.insert_str(body.expect("a kernel has an entry") + 2, &block.enter());
    ptx
}

impl ControlBlock {
    /// A warp initialises one barrier at a time, so the threads are numbered across the warps. On a new barrier, the odd
    /// phase has ended.
    fn enter(&self) -> String {
        let ControlBlock { start, stages: count, .. } = *self;
        let [groups, gone, messages, stages] =
            [GROUP_BARRIERS, GONE, MESSAGES, STAGES].map(|offset| start + offset);
        let (warps, group_count) = (self.threads / 32, self.threads.div_ceil(128));
        let sync = if self.paired_warp.is_some() {
            "barrier.cluster.arrive; barrier.cluster.wait;"
        } else {
            "bar.sync 0;"
        };
        format!(
            "\n\t{{ .reg .pred own, fits; .reg .b32 warp, number, block, at; mov.u32 warp, %tid.x; shr.u32 warp, warp, 5; \
             mov.u32 number, %laneid; mad.lo.u32 number, number, {warps}, warp; setp.lt.u32 fits, warp, {warps}; \
             mov.u32 block, dynamic_shared; setp.eq.u32 own, number, 0; \
             @own st.shared.b64 [block+{start}], 0; @own st.shared.b32 [block+{gone}], 0; \
             setp.lt.and.u32 own, number, 4, fits; mad.lo.u32 at, number, 8, block; @own st.shared.b64 [at+{messages}], 0; \
             setp.lt.and.u32 own, number, {group_count}, fits; @own mbarrier.init.shared.b64 [at+{groups}], 128; \
             setp.lt.and.u32 own, number, {count}, fits; mad.lo.u32 at, number, {STAGE_BYTES}, block; \
             add.u32 at, at, {stages}; @own mbarrier.init.shared.b64 [at], 1; \
             @own mbarrier.init.shared.b64 [at+8], {warps}; @own st.shared.b32 [at+16], 1; \
             fence.mbarrier_init.release.cluster; {sync} }}"
        )
    }

    /// It reads the flag before the barrier. If the phase has not ended even then, a thread has left without arriving, and
    /// every other finds the same.
    fn meet(&self) -> String {
        let (start, barrier) = (self.start, format!("[at+{}]", self.start + GROUP_BARRIERS));
        format!(
            "\t{{ .reg .pred met, faulted; .reg .b32 flag, group, at; .reg .b64 phase; mov.u32 group, %tid.x; \
             shr.u32 group, group, 7; mov.u32 flag, dynamic_shared; mad.lo.u32 at, group, 8, flag; \
             add.u32 group, group, flag; mbarrier.arrive.shared.b64 phase, {barrier}; \
             mbarrier.try_wait.shared.b64 met, {barrier}, phase; @met bra done; \
             retry: ld.acquire.cta.shared.u8 flag, [group+{start}]; mbarrier.try_wait.shared.b64 met, {barrier}, phase; \
             setp.ne.and.u32 faulted, flag, 0, !met; @faulted exit; @!met bra retry; done: }}"
        )
    }

    /// A thread that leaves early sets its flag, and waits for each copy that has begun. Otherwise the block could end, and
    /// the copy land in the memory of the next one.
    fn leave(&self) -> String {
        let (start, stages, bytes) = (self.start, self.start + STAGES, STAGE_BYTES * self.stages);
        format!(
            "{{ .reg .pred next; .reg .b32 at, end, parity; mov.u32 end, dynamic_shared; mov.u32 at, %tid.x; \
             shr.u32 at, at, 7; add.u32 at, at, end; st.volatile.shared.b8 [at+{start}], 1; \
             add.u32 at, end, {stages}; add.u32 end, at, {bytes}; drain: ld.volatile.shared.b32 parity, [at+16]; \
             mbarrier.test_wait.parity.shared.b64 next, [at], parity; @next add.u32 at, at, {STAGE_BYTES}; \
             setp.lt.u32 next, at, end; @next bra drain; }}"
        )
    }

    /// The thread that sends to the neighbour says that it ends, and waits until the neighbour's has.
    fn part(&self) -> String {
        let Some(warp) = self.paired_warp else { return String::new() };
        format!(
            "{{ .reg .pred other; .reg .b32 at, rank; mov.u32 at, %tid.x; setp.ne.u32 other, at, {}; @other bra parted; \
             mov.u32 at, dynamic_shared; add.u32 at, at, {}; mov.u32 rank, %cluster_ctarank; xor.b32 rank, rank, 1; \
             mapa.shared::cluster.u32 rank, at, rank; st.release.cluster.shared::cluster.b32 [rank], 1; \
             linger: ld.volatile.shared.b32 rank, [at]; setp.eq.u32 other, rank, 0; @other nanosleep.u32 200; \
             @other bra linger; parted: }}",
            32 * warp,
            self.start + GONE
        )
    }
}
