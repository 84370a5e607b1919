//! Random launches, copies, overwrites, replays and reads on several streams, beside a model of where faults go.

use kernel_runtime::prelude::*;
use kernel_runtime::{Error, Graph, Result, Stream};
use std::collections::BTreeSet;

/// Launches a kernel that reads one buffer and writes two. Unless the number is 0, it panics with that as an index.
pub type Step = fn(&Stream, usize, &Buffer<u32>, &mut Buffer<u32>, &mut Buffer<u32>) -> Result<()>;

const BUFFERS: usize = 6;
const STREAMS: usize = 3;
/// The place of the pinned memory among the model's buffers.
const PINNED: usize = BUFFERS;

/// A fault: when its launch was queued, and its index.
type Fault = (usize, usize);

#[derive(Clone, Copy)]
enum Work {
    Launch { index: usize, buffers: [usize; 3] },
    Copy { from: usize, to: usize, is_whole: bool },
    Zero { to: usize, is_whole: bool },
}

#[derive(Default)]
struct Model {
    buffers: [BTreeSet<Fault>; BUFFERS + 1],
    streams: [BTreeSet<Fault>; STREAMS],
    launches: usize,
}

impl Model {
    fn run(&mut self, stream: usize, work: Work) {
        match work {
            Work::Launch { index, buffers } => {
                self.launches += 1;
                let own = Some((self.launches, index)).filter(|_| index != 0);
                let all: BTreeSet<_> =
                    buffers.iter().flat_map(|&at| self.buffers[at].clone()).chain(own).collect();
                self.streams[stream].extend(own);
                buffers[1..].iter().for_each(|&at| self.buffers[at] = all.clone());
            }
            Work::Copy { from, to, is_whole } => {
                self.run(stream, Work::Zero { to, is_whole });
                let faults = self.buffers[from].clone();
                self.buffers[to].extend(faults);
            }
            Work::Zero { to, is_whole } => self.buffers[to].retain(|_| !is_whole),
        }
    }

    fn read(&mut self, buffer: usize) -> Option<usize> {
        let fault = self.buffers[buffer].pop_first()?;
        self.streams.iter_mut().for_each(|faults| _ = faults.remove(&fault));
        Some(fault.1)
    }

    fn synchronize(&mut self, stream: usize) -> Option<usize> {
        let fault = self.streams[stream].pop_first()?;
        self.buffers.iter_mut().for_each(|faults| _ = faults.remove(&fault));
        Some(fault.1)
    }
}

fn index_of<T>(result: Result<T>) -> Option<usize> {
    match result {
        Ok(_) => None,
        Err(Error::Fault(fault)) => fault.message().rsplit(' ').next().map(|index| index.parse().unwrap()),
        Err(error) => panic!("{error}"),
    }
}

fn choose(random: &mut fastrand::Rng) -> Work {
    let mut places: Vec<_> = (0..BUFFERS).collect();
    random.shuffle(&mut places);
    let is_whole = random.u8(..4) > 0;
    let index = if random.u8(..5) == 0 { random.usize(2..1000) } else { 0 };
    match random.u8(..8) {
        0..3 => Work::Launch { index, buffers: [places[0], places[1], places[2]] },
        3 => Work::Copy { from: places[0], to: places[1], is_whole },
        4 => Work::Copy { from: places[0], to: PINNED, is_whole },
        5 => Work::Copy { from: PINNED, to: places[0], is_whole },
        _ => Work::Zero { to: places[0], is_whole },
    }
}

pub fn check(dev: &Device, seed: u64, step: Step) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(seed);
    let streams = [(); STREAMS].map(|()| dev.stream().unwrap());
    let mut buffers = [(); BUFFERS].map(|()| dev.zeros(2).unwrap());
    let mut pinned = dev.pinned(2)?;
    let mut model = Model::default();
    let queue =
        |stream: &Stream, work, buffers: &mut [Buffer<u32>], pinned: &mut kernel_runtime::Pinned<u32>| {
            let range = |is_whole| if is_whole { 0..2 } else { 1..2 };
            match work {
                Work::Launch { index, buffers: places } => {
                    let [x, y, z] = buffers.get_disjoint_mut(places).unwrap();
                    step(stream, index, x, y, z)
                }
                Work::Copy { from: PINNED, to, is_whole } => stream.copy_range_to_device(
                    pinned,
                    range(is_whole),
                    &mut buffers[to].slice_mut(range(is_whole)),
                ),
                Work::Copy { from, to: PINNED, is_whole } => {
                    stream.copy_to_host_range(&buffers[from].slice(range(is_whole)), pinned, range(is_whole))
                }
                Work::Copy { from, to, is_whole } => {
                    let [from, to] = buffers.get_disjoint_mut([from, to]).unwrap();
                    stream.copy(&from.slice(range(is_whole)), &mut to.slice_mut(range(is_whole)))
                }
                Work::Zero { to, is_whole } => stream.fill_zero(&mut buffers[to].slice_mut(range(is_whole))),
            }
        };
    let recorded = [(); 4].map(|()| choose(&mut random));
    let graph: Graph = dev.capture(|stream| {
        recorded.iter().try_for_each(|&work| queue(stream, work, &mut buffers, &mut pinned))
    })?;

    for turn in 0..150 {
        let stream = random.usize(..STREAMS);
        let at = random.usize(..BUFFERS);
        let context = format!("seed {seed}, turn {turn}");
        match random.u8(..20) {
            0..3 => assert_eq!(index_of(buffers[at].slice(1..).to_vec()), model.read(at), "{context}"),
            3 => assert_eq!(index_of(pinned.read()), model.read(PINNED), "{context}"),
            4 => assert_eq!(index_of(streams[stream].synchronize()), model.synchronize(stream), "{context}"),
            5 => {
                graph.replay(&streams[stream])?;
                recorded.iter().for_each(|&work| model.run(stream, work));
            }
            6 => {
                match random.u8(..3) {
                    0 => buffers[at].fill(1),
                    1 => buffers[at].fill_zero(),
                    _ => buffers[at].copy_from_slice(&[1, 2]),
                }?;
                model.run(stream, Work::Zero { to: at, is_whole: true });
            }
            7 => buffers[at].slice_mut(1..).fill(1)?,
            _ => {
                let work = choose(&mut random);
                queue(&streams[stream], work, &mut buffers, &mut pinned)?;
                model.run(stream, work);
            }
        }
    }
    for (index, stream) in streams.iter().enumerate() {
        while let wanted @ Some(_) = model.synchronize(index) {
            assert_eq!(index_of(stream.synchronize()), wanted, "seed {seed}");
        }
        stream.synchronize()?;
    }
    Ok(())
}
