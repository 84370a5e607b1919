//! Checks a kernel and its rivals on the same buffers, and then times them in turns.

use super::check::Tolerance;
use super::rivals::{Code, Rival};
use super::row::{Group, Row};
use anyhow::{Context, Result, ensure};
use kernel_runtime::prelude::*;
use kernel_runtime::{Plain, Slice};
use std::time::{Duration, Instant};

pub const SAMPLES: usize = 15;
/// Samples are dropped for this long, while the GPU's clock rises, or falls to keep within its power.
const WARM_UP: Duration = Duration::from_millis(400);
/// The ports and the algorithms are many, and draw too little power to slow the clock.
const PORT_WARM_UP: Duration = Duration::from_millis(100);
/// A sample is as many launches, back to back, as take about this long.
const SAMPLE_TIME: Duration = Duration::from_millis(4);

/// A buffer as a twin or a peer gets it. `twin.cuh` has the same struct.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Array {
    pub(super) address: u64,
    pub(super) bytes: usize,
}

impl Array {
    /// The buffer must live until `Bench::measure` returns.
    pub fn of<T: Plain>(buffer: &Buffer<T>) -> Array {
        Array { address: buffer.__address(), bytes: buffer.len() * size_of::<T>() }
    }
}

/// A kernel with its data.
pub struct Case<'a, T> {
    /// What the twin and the peers take before the output, in their order.
    pub inputs: &'a [Array],
    /// What the output holds before a checked launch. NaN shows up an element that is not written.
    pub output: Buffer<T>,
    /// All that is timed.
    pub launch: &'a mut dyn FnMut(&mut Buffer<T>) -> kernel_runtime::Result<()>,
    /// An element of the output after one launch, worked out on the host.
    pub expected: &'a (dyn Fn(usize) -> f64 + Sync),
    pub tolerance: Tolerance,
}

/// The medians of one row, in seconds for a launch.
pub(super) struct Outcome<'a> {
    pub row: &'a Row,
    pub ours: f64,
    pub twin: Option<f64>,
    pub peers: Vec<(&'static str, f64)>,
    /// The widest interquartile range, as a fraction of its median.
    pub spread: f64,
}

/// One row's run.
pub struct Bench<'a> {
    pub dev: &'a Device,
    pub size: usize,
    /// What `Bench::input` has uploaded, in order.
    pub(super) inputs: Vec<Array>,
    row: &'a Row,
    rivals: Vec<Rival>,
    timed: bool,
    /// The samples of our kernel, and then of each rival. Empty until the row has been checked.
    samples: Vec<Vec<Duration>>,
}

impl<'a> Bench<'a> {
    pub(super) fn run<'r: 'a>(
        dev: &'a Device,
        row: &'r Row,
        size: usize,
        rivals: Vec<Rival>,
        timed: bool,
    ) -> Result<Outcome<'r>> {
        let mut bench = Bench { dev, size, inputs: Vec::new(), row, rivals, timed, samples: Vec::new() };
        (row.run)(&mut bench)?;
        ensure!(!bench.samples.is_empty(), "the row did not call `measure`");

        let spread = bench.samples.iter().map(|samples| spread(samples)).fold(0.0, f64::max);
        let ours = median(&bench.samples[0]);
        let mut outcome = Outcome { row, ours, twin: None, peers: Vec::new(), spread };
        for (rival, samples) in bench.rivals.iter().zip(&bench.samples[1..]) {
            match rival.peer {
                Some(name) => outcome.peers.push((name, median(samples))),
                None => outcome.twin = Some(median(samples)),
            }
        }
        Ok(outcome)
    }

    /// Checks our kernel alone, at the row's small size.
    #[cfg(test)]
    pub fn check(dev: &'a Device, row: &'a Row) -> Result<()> {
        Bench::run(dev, row, row.small, Vec::new(), false).map(drop)
    }

    /// A buffer that holds `value` `len` times.
    pub fn filled<T: Plain>(&self, len: usize, value: T) -> Result<Buffer<T>> {
        let mut buffer = self.dev.zeros(len)?;
        buffer.fill(value)?;
        Ok(buffer)
    }

    pub fn measure<T: Plain + Copy + Into<f64>>(&mut self, mut case: Case<T>) -> Result<()> {
        let mut output = self.dev.zeros(case.output.len())?;
        let arrays: Vec<_> = case.inputs.iter().copied().chain([Array::of(&output)]).collect();
        self.check_all(&mut case, &arrays, &mut output)?;
        self.samples = vec![Vec::new(); 1 + self.rivals.len()];
        if self.timed {
            self.time_all(&mut case, &arrays, &mut output)?;
        }
        Ok(())
    }

    fn check_all<T>(&self, case: &mut Case<T>, arrays: &[Array], output: &mut Buffer<T>) -> Result<()>
    where
        T: Plain + Copy + Into<f64>,
    {
        output.copy_from(&case.output)?;
        (case.launch)(output)?;
        let ours = output.to_vec()?;
        case.tolerance.compare_sample(&ours, case.expected).context("the kernel differs from the host")?;

        let mut theirs = Vec::new();
        for rival in &self.rivals {
            output.copy_from(&case.output)?;
            self.dev.synchronize()?;
            match &rival.code {
                Code::Copy => continue,
                Code::Cuda(library) => library.launch(self.size, arrays, 1),
                Code::Python(python, function) => python.run_once(function, self.size, arrays),
            }
            .with_context(|| format!("cannot run {}", rival.name()))?;
            theirs.resize(ours.len(), ours[0]);
            output.copy_to_slice(&mut theirs)?;
            case.tolerance
                .compare_all(&theirs, &ours)
                .with_context(|| format!("{} differs from the kernel", rival.name()))?;
        }
        Ok(())
    }

    /// Taking turns gives all the same clocks and the same heat.
    fn time_all<T: Plain>(
        &mut self,
        case: &mut Case<T>,
        arrays: &[Array],
        output: &mut Buffer<T>,
    ) -> Result<()> {
        let copies = self.rivals.iter().any(|rival| matches!(rival.code, Code::Copy));
        let bytes = if copies { (self.row.work)(self.size as f64) as usize / 2 } else { 0 };
        let (mut from, mut to) = (self.dev.zeros::<u8>(bytes)?, self.dev.zeros::<u8>(bytes)?);
        from.fill(0x5a)?;

        let mut ours = |count| Ok((0..count).try_for_each(|_| (case.launch)(output))?);
        let launches = (SAMPLE_TIME.div_duration_f64(time(self.dev, 1, &mut ours)?) as u32).clamp(1, 100);
        let mut sample = |turn: usize| match turn.checked_sub(1).map(|rival| &self.rivals[rival].code) {
            None => time(self.dev, launches, &mut ours),
            Some(Code::Copy) => {
                time(self.dev, launches, |count| Ok((0..count).try_for_each(|_| to.copy_from(&from))?))
            }
            Some(Code::Cuda(library)) => {
                time(self.dev, launches, |count| library.launch(self.size, arrays, count))
            }
            Some(Code::Python(python, function)) => python.time(function, self.size, arrays, launches),
        };
        let (turns, start) = (self.samples.len(), Instant::now());
        let warm_up =
            if matches!(self.row.group, Group::Ports | Group::Algorithms) { PORT_WARM_UP } else { WARM_UP };
        while start.elapsed() < warm_up {
            (0..turns).try_for_each(|turn| sample(turn).map(drop))?;
        }
        for round in 0..SAMPLES {
            // They take turns at going first, too.
            for turn in (round..round + turns).map(|turn| turn % turns) {
                self.samples[turn].push(sample(turn)?);
            }
        }
        Ok(())
    }
}

/// The time of one of `launches` launches, between two events. `peers.py` does the same.
fn time(dev: &Device, launches: u32, mut launch: impl FnMut(u32) -> Result<()>) -> Result<Duration> {
    // Keeps the GPU busy until the timed launches are queued.
    launch(1)?;
    let mut result = Ok(());
    let time = dev.time(|| {
        result = launch(launches);
        Ok(())
    })?;
    result.map(|()| time / launches)
}

/// The time, in seconds, that this many quarters of the samples stay below. NaN if there are none.
fn quartile(samples: &[Duration], quarters: usize) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort();
    sorted.get(sorted.len() * quarters / 4).map_or(f64::NAN, Duration::as_secs_f64)
}

pub fn median(samples: &[Duration]) -> f64 {
    quartile(samples, 2)
}

/// The interquartile range, as a fraction of the median.
fn spread(samples: &[Duration]) -> f64 {
    (quartile(samples, 3) - quartile(samples, 1)) / median(samples)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outlier_moves_neither_median_nor_spread() {
        let samples = [10, 900, 9, 11, 10, 8, 1].map(Duration::from_secs);
        assert_eq!((median(&samples), spread(&samples)), (10.0, 0.3));
    }

    #[test]
    fn a_row_fails_if_it_writes_nothing_or_measures_nothing() -> Result<()> {
        let idle = |bench: &mut Bench| {
            bench.measure(Case {
                inputs: &[],
                output: bench.filled(3, f32::NAN)?,
                launch: &mut |_| Ok(()),
                expected: &|_| 1.0,
                tolerance: Tolerance::EXACT,
            })
        };
        let dev = Device::best()?;
        let error = |row| format!("{:#}", Bench::check(&dev, &row).unwrap_err());
        let differs = "the kernel differs from the host: element 0 is NaN, not 1";
        assert_eq!(error(Row { run: idle, ..Row::DEFAULT }), differs);
        assert_eq!(error(Row::DEFAULT), "the row did not call `measure`");
        Ok(())
    }
}
