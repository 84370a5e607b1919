//! Values that write their number to a log as they are dropped.

use core::cell::Cell;

pub type Events = [u8; 64];

pub struct Log {
    events: [Cell<u8>; 64],
    len: Cell<usize>,
}

impl Log {
    /// What `run` drops and notes, in order.
    pub fn of(run: impl FnOnce(&Log)) -> Events {
        let log = Log { events: [const { Cell::new(0) }; 64], len: Cell::new(0) };
        run(&log);
        log.events.map(Cell::into_inner)
    }

    pub fn note(&self, event: u8) {
        self.events[self.len.replace(self.len.get() + 1)].set(event);
    }

    pub fn make(&self, id: u8) -> Noisy<'_> {
        Noisy { id, log: self }
    }
}

pub struct Noisy<'a> {
    pub id: u8,
    pub log: &'a Log,
}

impl Noisy<'_> {
    pub fn get(&self) -> u8 {
        self.id
    }

    pub fn test(&self, holds: bool) -> bool {
        holds
    }

    pub fn some(&self, holds: bool) -> Option<u8> {
        holds.then_some(self.id)
    }
}

impl Clone for Noisy<'_> {
    fn clone(&self) -> Self {
        self.log.make(self.id + 100)
    }
}

impl Drop for Noisy<'_> {
    fn drop(&mut self) {
        self.log.note(self.id);
    }
}

/// Makes a test of each body, which runs with a log and each pair of conditions.
macro_rules! logged {
    ($(fn $name:ident($log:ident, $a:pat, $b:pat) $body:block)*) => {
        kernel_tests::same_as_host! { $($name(bool, bool) -> super::super::log::Events;)* }

        $(fn $name($a: bool, $b: bool) -> super::log::Events {
            super::log::Log::of(|$log| $body)
        })*
    };
}

pub(super) use logged;
