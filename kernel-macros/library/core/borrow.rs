//! Borrowing a value as another type that compares and hashes alike.

pub trait Borrow<Borrowed: ?Sized> {
    fn borrow(&self) -> &Borrowed;
}

pub trait BorrowMut<Borrowed: ?Sized>: Borrow<Borrowed> {
    fn borrow_mut(&mut self) -> &mut Borrowed;
}

macro_rules! by_coercion {
    ($name:ident $method:ident [$($mut:tt)?] [$($generics:tt)*] $ty:ty => $borrowed:ty) => {
        impl<$($generics)*> $name<$borrowed> for $ty {
            fn $method(&$($mut)? self) -> &$($mut)? $borrowed {
                self
            }
        }
    };
}

by_coercion!(Borrow borrow [] [T: ?Sized] T => T);
by_coercion!(Borrow borrow [] [T: ?Sized] &T => T);
by_coercion!(Borrow borrow [] [T: ?Sized] &mut T => T);
by_coercion!(Borrow borrow [] [T, const N: usize] [T; N] => [T]);
by_coercion!(BorrowMut borrow_mut [mut] [T: ?Sized] T => T);
by_coercion!(BorrowMut borrow_mut [mut] [T: ?Sized] &mut T => T);
by_coercion!(BorrowMut borrow_mut [mut] [T, const N: usize] [T; N] => [T]);
