//! Keeps the host's stray bytes out of padding that a kernel can see, and a kernel's stray bytes out of `bool`s.
//!
//! `upload` takes any type, and generic Rust cannot ask whether a type is `Plain`. So a type's repairs are *learnt*,
//! from the first launch or cast that could show its padding or spoil its `bool`s. A buffer that was uploaded before
//! then is repaired once, by way of the host. Later ones are repaired as they are copied.

use crate::Plain;
use kernel_ir::interface::Repair;
use std::any::TypeId;
use std::collections::BTreeMap;
use std::sync::{PoisonError, RwLock};

/// Those of one type.
#[derive(Clone, Copy)]
pub(crate) struct Repairs {
    pub has_padding: bool,
    pub has_bool: bool,
    how: How,
}

#[derive(Clone, Copy)]
enum How {
    Plain(unsafe fn(*mut u8)),
    Listed(&'static [Repair]),
}

/// Only the types that need any.
static LEARNT: RwLock<BTreeMap<TypeId, Repairs>> = RwLock::new(BTreeMap::new());

impl Repairs {
    pub fn of(element: TypeId) -> Option<Repairs> {
        LEARNT.read().unwrap_or_else(PoisonError::into_inner).get(&element).copied()
    }

    pub fn learn_plain<T: Plain>() {
        // SAFETY: `apply` passes a pointer to a `T`.
        let how = How::Plain(|value| unsafe { T::normalize(value.cast()) });
        Repairs { has_padding: T::HAS_PADDING, has_bool: T::HAS_BOOL, how }.learn(TypeId::of::<T>());
    }

    /// # Safety
    ///
    /// `list` is for that type.
    pub unsafe fn learn_listed(element: TypeId, list: &'static [Repair]) {
        let has = |wanted| list.iter().any(|repair| repair.any(wanted));
        let has_padding = has(|repair| matches!(repair, Repair::Zero(_)));
        let has_bool = has(|repair| matches!(repair, Repair::Bool(_)));
        Repairs { has_padding, has_bool, how: How::Listed(list) }.learn(element);
    }

    fn learn(self, element: TypeId) {
        if (self.has_padding || self.has_bool) && Repairs::of(element).is_none() {
            LEARNT.write().unwrap_or_else(PoisonError::into_inner).insert(element, self);
        }
    }

    /// # Safety
    ///
    /// `first` is valid for reads and writes of `count` aligned values of the type, which has this `size`.
    pub unsafe fn apply(self, first: *mut u8, count: usize, size: usize) {
        for index in 0..count {
            // SAFETY: that is one of the values.
            unsafe {
                let value = first.add(index * size);
                match self.how {
                    How::Plain(normalize) => normalize(value),
                    How::Listed(list) => list.iter().for_each(|repair| repair.apply(value)),
                }
            }
        }
    }
}
