//! Telling types apart.

/// It has no order and no hash, which would show that its numbers are not rustc's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct TypeId(u32);

impl TypeId {
    pub fn of<T: ?Sized>() -> TypeId {
        TypeId(intrinsics::type_id::<T>())
    }
}

pub trait Any {
    fn type_id(&self) -> TypeId;
}

impl<T: ?Sized> Any for T {
    fn type_id(&self) -> TypeId {
        TypeId::of::<T>()
    }
}
