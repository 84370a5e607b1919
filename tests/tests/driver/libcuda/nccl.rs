//! An NCCL whose ranks live in one process, and never wait for each other.
//!
//! A collective copies four bytes within its rank. One on statuses gives the greatest of those that each rank last
//! sent. As in a non-blocking communicator, a call takes effect only after it has been asked about.

use crate::require;
use crate::state::{State, call};
use crate::work::Work;

const REMOTE_ERROR: u32 = 6;
const IN_PROGRESS: u32 = 7;
const STATUS_WORDS: usize = 31;

#[derive(Default)]
pub struct Nccl {
    comms: Vec<Comm>,
    log: Vec<String>,
    /// A peer has stopped, so that nothing that needs it ends.
    is_peer_silent: bool,
    /// And NCCL has found out.
    is_peer_dead: bool,
}

#[derive(Default)]
struct Comm {
    rank: u32,
    has_joined: bool,
    /// How often it must be asked about its last call, and the work that this then queues.
    polls: u32,
    deferred: Vec<(usize, Work)>,
}

impl Nccl {
    pub fn obey(&mut self, command: &str) -> String {
        match command {
            "silence" => self.is_peer_silent = true,
            "kill" => (self.is_peer_silent, self.is_peer_dead) = (true, true),
            "log" => return std::mem::take(&mut self.log).join("; "),
            _ => panic!("unknown command `{command}`"),
        }
        String::new()
    }

    fn add(&mut self, text: String, [from, to]: [u64; 2], count: usize, comm: usize, stream: usize) {
        let Comm { rank, polls, deferred, .. } = &mut self.comms[comm - 1];
        *polls = 3;
        if self.is_peer_silent {
            deferred.push((stream, Work::Stuck(comm)));
        }
        if count == STATUS_WORDS {
            deferred.push((stream, Work::Status { rank: *rank, from, to, bytes: 8 * count }));
        } else {
            deferred.push((stream, Work::Copy { to, from: Some(from), bytes: 4 }));
            self.log.push(text);
        }
    }
}

#[repr(C)]
pub struct Id([u8; 128]);

exports! {
    fn ncclGetUniqueId(_, id: *mut [u8; 128]) {
        *id = std::array::from_fn(|index| 2 * index as u8);
    }

    fn ncclCommInitRankConfig(state, comm: *mut usize, ranks: u32, id: Id, rank: u32, config: *const [u32; 5]) {
        state.current()?;
        assert!(matches!(*config, [40, 0, 0xcafe_beef, 21700, 0]), "not a non-blocking communicator");
        state.nccl.log.push(format!("rank {rank} of {ranks} in {}", id.0[127]));
        state.nccl.comms.push(Comm { rank, polls: 3, ..Comm::default() });
        *comm = state.nccl.comms.len();
        require(false, IN_PROGRESS)?;
    }

    fn ncclCommGetAsyncError(state, comm: usize, result: *mut u32) {
        assert!(!state.gpus[0].aborted.contains(&comm), "used after its abort");
        let Comm { has_joined, polls, deferred, .. } = &mut state.nccl.comms[comm - 1];
        *polls = polls.saturating_sub(1);
        *has_joined |= *polls == 0 && !state.nccl.is_peer_silent;
        *result = if *polls > 0 || !*has_joined { IN_PROGRESS } else { 0 };
        if *result == 0 {
            deferred.drain(..).for_each(|(stream, work)| state.gpus[0].push(stream, work));
        }
        if state.nccl.is_peer_dead {
            *result = REMOTE_ERROR;
        }
    }

    fn ncclCommFinalize(state, comm: usize) {
        assert!(state.gpus[0].waiting().all(|work| !matches!(work, Work::Status { .. })), "work was cut short");
        state.nccl.comms[comm - 1].polls = 3;
        state.nccl.log.push("finalize".to_owned());
        require(false, IN_PROGRESS)?;
    }

    fn ncclCommDestroy(state, comm: usize) {
        assert_eq!(state.nccl.comms[comm - 1].polls, 0, "destroyed before it was finalised");
        state.nccl.log.push("destroy".to_owned());
    }

    fn ncclCommAbort(state, comm: usize) {
        state.gpus[0].aborted.push(comm);
        state.nccl.log.push("abort".to_owned());
    }

    fn ncclGroupStart(_) {}

    fn ncclGroupEnd(_) {
        require(false, IN_PROGRESS)?;
    }

    fn ncclAllReduce(state, from: u64, to: u64, count: usize, ty: u32, op: u32, comm: usize, stream: usize) {
        state.nccl.add(format!("all-reduce {count} of type {ty} by {op}"), [from, to], count, comm, stream);
    }

    fn ncclReduceScatter(state, from: u64, to: u64, count: usize, ty: u32, op: u32, comm: usize, stream: usize) {
        state.nccl.add(format!("reduce-scatter {count} of type {ty} by {op}"), [from, to], count, comm, stream);
    }

    fn ncclBroadcast(state, from: u64, to: u64, count: usize, ty: u32, root: u32, comm: usize, stream: usize) {
        state.nccl.add(format!("broadcast {count} of type {ty} from {root}"), [from, to], count, comm, stream);
    }

    fn ncclAllGather(state, from: u64, to: u64, count: usize, ty: u32, comm: usize, stream: usize) {
        state.nccl.add(format!("all-gather {count} of type {ty}"), [from, to], count, comm, stream);
    }

    /// It takes effect in the `ncclRecv` that follows it.
    fn ncclSend(_, from: u64) {
        SENT.set(from);
    }

    fn ncclRecv(state, to: u64, count: usize, ty: u32, peer: u32, comm: usize, stream: usize) {
        state.nccl.add(format!("receive {count} of type {ty} from {peer}"), [SENT.get(), to], count, comm, stream);
    }
}

thread_local!(static SENT: std::cell::Cell<u64> = const { std::cell::Cell::new(0) });
