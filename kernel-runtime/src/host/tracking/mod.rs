//! Keeps a device's work in the order that its buffers need, and follows each fault to the data that it has reached.
//!
//! Both come from one fact, which every piece of work states: the buffers that it reads and writes. A buffer is only
//! its [`History`] here. `schedule` turns that into waits between streams, and `faults` and `journal` into errors.

#[cfg(feature = "cudarc-0_19")]
mod captured;
mod device;
mod exit;
mod faults;
mod history;
mod journal;
mod output;
mod records;
mod schedule;
mod scheduler;
#[cfg(unix)]
mod signals;

pub(crate) use device::{DeviceState, Executor};
pub(crate) use faults::Id;
pub(crate) use history::{Access, History, Timelines, Use};
pub(crate) use records::Origin;
pub(crate) use schedule::{DEFAULT_TIMELINE, Point, Role, Route, Schedule};
pub(crate) use scheduler::Scheduler;
