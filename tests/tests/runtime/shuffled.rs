//! Random work on several streams, beside the same work done in order on the host.

use kernel_runtime::prelude::*;
use kernel_runtime::{Graph, Pinned, Result, Stream};

const LEN: usize = 64;
const BUFFERS: usize = 5;
const HOSTS: usize = 2;

/// Queues adding one buffer to another.
pub type Add = fn(&Stream, &Buffer<u32>, &mut Buffer<u32>) -> Result<()>;

/// An index from `BUFFERS` on names pinned memory.
#[derive(Clone, Copy)]
struct Move {
    from: usize,
    to: usize,
    add: Option<Add>,
}

struct Memory {
    buffers: [Buffer<u32>; BUFFERS],
    hosts: [Pinned<u32>; HOSTS],
}

impl Move {
    fn random(rng: &mut fastrand::Rng, add: Option<Add>) -> Move {
        loop {
            let (from, to) = (rng.usize(..BUFFERS + HOSTS), rng.usize(..BUFFERS + HOSTS));
            if from != to && from.min(to) < BUFFERS {
                return Move { from, to, add: add.filter(|_| from.max(to) < BUFFERS) };
            }
        }
    }

    fn queue(self, stream: &Stream, Memory { buffers, hosts }: &mut Memory) -> Result<()> {
        match (self.from.checked_sub(BUFFERS), self.to.checked_sub(BUFFERS)) {
            (Some(from), _) => stream.copy_to_device(&hosts[from], &mut buffers[self.to]),
            (_, Some(to)) => stream.copy_to_host(&buffers[self.from], &mut hosts[to]),
            _ => {
                let [from, to] = buffers.get_disjoint_mut([self.from, self.to]).unwrap();
                if let Some(add) = self.add { add(stream, from, to) } else { stream.copy(from, to) }
            }
        }
    }

    fn model(self, values: &mut [u32]) {
        values[self.to] =
            values[self.from].wrapping_add(if self.add.is_some() { values[self.to] } else { 0 });
    }
}

pub fn check(dev: &Device, seed: u64, streams: usize, add: Option<Add>) -> Result<()> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let streams = (0..streams).map(|_| dev.stream()).collect::<Result<Vec<_>>>()?;
    let (buffers, hosts) =
        ([(); BUFFERS].map(|()| dev.zeros(LEN).unwrap()), [(); HOSTS].map(|()| dev.pinned(LEN).unwrap()));
    let (mut memory, mut values) = (Memory { buffers, hosts }, [0; BUFFERS + HOSTS]);
    let mut graph: Option<(Graph, [Move; 3])> = None;
    for step in 1..300 {
        let stream = &streams[rng.usize(..streams.len())];
        let (buffer, host) = (rng.usize(..BUFFERS), rng.usize(..HOSTS));
        match rng.u32(..16) {
            0 => assert_eq!(memory.buffers[buffer].to_vec()?, [values[buffer]; LEN], "seed {seed}"),
            1 => assert_eq!(*memory.hosts[host].read()?, [values[BUFFERS + host]; LEN], "seed {seed}"),
            2 => memory.buffers[buffer].fill(step).map(|()| values[buffer] = step)?,
            3 | 4 => {
                memory.hosts[host].write()?.fill(step);
                values[BUFFERS + host] = step;
            }
            5 => {
                // The graph would go on using the buffer that this replaces.
                graph = None;
                (memory.buffers[buffer], values[buffer]) = (stream.zeros(LEN)?, 0);
            }
            6 | 7 => match &graph {
                Some((graph, moves)) => {
                    graph.replay(stream)?;
                    moves.iter().for_each(|next| next.model(&mut values));
                }
                None => {
                    let moves = [(); 3].map(|()| Move::random(&mut rng, add));
                    let work =
                        |stream: &Stream| moves.iter().try_for_each(|next| next.queue(stream, &mut memory));
                    graph = Some((dev.capture(work)?, moves));
                }
            },
            _ => {
                let next = Move::random(&mut rng, add);
                next.queue(stream, &mut memory)?;
                next.model(&mut values);
            }
        }
    }
    Ok(())
}
