//! What a fence of `atomic` orders, and towards whom.

/// How the accesses around an atomic are ordered, as by [`std::sync::atomic::Ordering`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Order {
    /// Not at all.
    Relaxed,
    /// Later accesses see what the thread whose write was read had released.
    Acquire,
    /// A thread that acquires this write sees the accesses before it.
    Release,
    /// Both.
    AcqRel,
    /// Both, and the threads in the scope agree on one order of all such operations.
    SeqCst,
}

/// The threads towards which an [`Order`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scope {
    /// Those of this block.
    Block,
    /// All of the device.
    Device,
}
