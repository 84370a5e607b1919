//! What the threads that share a routine compare, to find that they passed the same arguments.

use super::super::{Float, hardware};
use super::{Matrix, MatrixMut, Vector, VectorMut};

/// A hash of the arguments that the compiler cannot tell to be the same for all threads.
#[derive(Clone, Copy)]
pub struct Operands(pub u32);

impl Operands {
    pub fn word(self, word: u64) -> Operands {
        if hardware::is_uniform(word) {
            return self;
        }
        let mix = |hash: u32, half: u32| (hash ^ half).wrapping_mul(0x9e37_79b1).rotate_left(15);
        Operands(mix(mix(self.0, word as u32), (word >> 32) as u32))
    }

    pub fn scalar<T: Float>(self, x: T) -> Operands {
        self.word(if const { core::mem::size_of::<T>() == 8 } {
            x.to_f64().to_bits()
        } else {
            u64::from(x.to_f32().to_bits())
        })
    }

    pub fn vector<T: Float>(self, x: Vector<'_, T>) -> Operands {
        self.matrix(x.as_column())
    }

    /// A local has one address in all threads, so its elements count too.
    pub fn matrix<T: Float>(self, a: Matrix<'_, T>) -> Operands {
        let (first, [down, across]) = (a.as_ptr(), a.strides());
        let shape = self.word(a.rows() as u64).word(a.columns() as u64).word(down as u64).word(across as u64);
        let mut hash = shape.word(first as usize as u64);
        if hardware::is_local(first) {
            for i in 0..a.rows() {
                for j in 0..a.columns() {
                    hash = hash.scalar(a[[i, j]]);
                }
            }
        }
        hash
    }

    pub fn vector_mut<T: Float>(self, x: &VectorMut<'_, T>) -> Operands {
        self.output(x.view().as_column())
    }

    pub fn matrix_mut<T: Float>(self, a: &MatrixMut<'_, T>) -> Operands {
        self.output(a.view())
    }

    fn output<T: Float>(self, a: Matrix<'_, T>) -> Operands {
        assert!(
            !hardware::is_local(a.as_ptr()),
            "the threads share this routine's output, but it is a local, of which each has its own: use a buffer, \
             `shared()` or `blas::thread`"
        );
        self.matrix(a)
    }
}
