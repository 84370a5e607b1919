//! Loads tiles ahead of their use, into a ring of buffers.
//!
//! With three buffers, each `next` starts to fill the one that the last tile had, and hands out the oldest:
//!
//! ```text
//!            buffer 0    buffer 1    buffer 2
//! tiles()    load 0      load 1      load 2
//! next()     use 0
//! next()     load 3      use 1
//! next()                 load 4      use 2
//! ```
//!
//! On `sm_90a` that is ordered by `hopper`'s barriers. Elsewhere all threads copy, and each `next` waits for the block.

use super::super::strided::{Strided, View};
use super::super::tensor::{Element, copy, tma};
use super::super::{sync_threads, target};
use super::hopper::{Mapped, Stage};
use super::shared::{Shared, Swizzle};
use super::site::Site;
use super::window::Window;
use super::{copying, layout};

/// A series of tiles from one view, which load while the block works on the earlier ones. [`Strided::tiles`] makes it.
pub struct Pipeline<'a, T, const N: usize, const R: usize, const C: usize, I> {
    view: View<'a, T, N>,
    corners: I,
    site: &'a mut Site,
}

impl<'a, T: Element, const N: usize> Strided<&'a [T], N> {
    /// Starts to load a [`Shared`] tile of `R` by `C` elements at each of `corners`, as [`load`](Strided::load) would.
    ///
    /// Up to `STAGES` of them are in shared memory at once, or fewer on a GPU that has no room for so many.
    pub fn tiles<const R: usize, const C: usize, const STAGES: usize>(
        self,
        corners: impl IntoIterator<Item = [usize; N]>,
    ) -> Pipeline<'a, T, N, R, C, impl Iterator<Item = [usize; N]>> {
        const { assert!(STAGES >= 1 && STAGES <= 16, "a pipeline has from 1 to 16 stages") };
        layout::collective(0);
        let site = Site::new(Swizzle::<T, R, C>::BYTES, STAGES);
        site.in_use = 1;
        let mut pipeline = Pipeline { view: self, corners: corners.into_iter().fuse(), site };
        if !target::exactly(90) {
            // The last tile of this site may still be read.
            sync_threads();
        }
        #[cfg_attr(any(), unroll(1))]
        for _ in 0..pipeline.site.depth {
            pipeline.refill();
        }
        pipeline
    }

    /// Loads one tile into shared memory, as [`load`](Strided::load) does into registers.
    pub fn load_shared<const R: usize, const C: usize>(self, corner: [usize; N]) -> Shared<'a, T, R, C> {
        let pipeline = self.tiles::<R, C, 1>(Some(corner));
        if !target::exactly(90) {
            copy::wait::<0>();
            sync_threads();
        }
        let (memory, stage) = take(pipeline.site, 0);
        let tile = Shared::new(memory, &mut pipeline.site.in_use, Some(stage));
        core::mem::forget(pipeline);
        tile
    }
}

impl<T: Element, const N: usize, const R: usize, const C: usize, I> Pipeline<'_, T, N, R, C, I>
where
    I: Iterator<Item = [usize; N]>,
{
    /// Waits for the next tile. It panics if there is none.
    #[allow(clippy::should_implement_trait, reason = "the tile borrows the pipeline")]
    pub fn next(&mut self) -> Shared<'_, T, R, C> {
        layout::collective(0);
        assert!(self.site.is_lent == 0, "the pipeline's last tile was never dropped");
        if !target::exactly(90) {
            // Each `refill` makes one group of copies. Those of other pipelines only make this wait for more.
            match self.site.depth {
                0..=2 => copy::wait::<0>(),
                3 => copy::wait::<1>(),
                _ => copy::wait::<2>(),
            }
            sync_threads();
        }
        self.refill();
        if !target::exactly(90) && self.site.depth == 1 {
            copy::wait::<0>();
            sync_threads();
        }
        assert!(!self.site.is_empty(), "the pipeline has no tile left: it was given too few corners");
        let (memory, stage) = take(self.site, Swizzle::<T, R, C>::BYTES);
        Shared::new(memory, &mut self.site.is_lent, Some(stage))
    }

    /// Starts to load one more tile, if there is one and it has a buffer.
    fn refill(&mut self) {
        if let Some(corner) = if self.site.is_full() { None } else { self.corners.next() } {
            let window = Window::new(&self.view, self.view.data.as_ptr().cast_mut(), corner, [R, C]);
            let memory = self.site.buffer(self.site.head.stage, Swizzle::<T, R, C>::BYTES);
            // SAFETY: the buffer's last tile has been dropped, and the new one is handed out only after a wait.
            unsafe {
                if target::exactly(90) {
                    self.load_on_hopper(window, memory);
                } else {
                    copying::begin::<T, R, C>(window, memory);
                }
            }
            self.site.head = self.site.after(self.site.head);
        }
        if !target::exactly(90) {
            copy::commit();
        }
    }

    /// # Safety
    ///
    /// `memory` is the buffer at the head, whose last tile this thread has dropped.
    unsafe fn load_on_hopper(&self, window: Window<T>, memory: *mut u8) {
        let (stage, parity) = (Stage(self.site.first_stage + self.site.head.stage), self.site.head.parity);
        let warps = layout::threads() / 32;
        let is_issuer = layout::warp() == warps - 1 - self.site.number % warps.min(4);
        if let Some(mapped) = Mapped::new::<T, N, R, C>(self.view, window) {
            if is_issuer {
                stage.wait_until_empty(parity);
                // SAFETY: every warp has released the buffer.
                stage.fill(parity, Swizzle::<T, R, C>::BYTES, || unsafe { mapped.start::<T, R, C>(memory, stage) });
            }
        } else {
            stage.wait_until_empty(parity);
            // SAFETY: as above.
            unsafe { copying::begin_masked::<T, R, C>(window, memory) };
            copy::commit();
            copy::wait::<0>();
            tma::fence();
            sync_threads();
            if is_issuer {
                stage.fill(parity, 0, || ());
            }
        }
    }
}

/// Moves on from the oldest buffer, and gives it. On `sm_90a` it waits until that is full.
fn take(site: &mut Site, bytes: usize) -> (*mut u8, Stage) {
    let (tail, stage) = (site.tail, Stage(site.first_stage + site.tail.stage));
    if target::exactly(90) {
        stage.wait_until_full(tail.parity);
    }
    site.tail = site.after(tail);
    (site.buffer(tail.stage, bytes), stage)
}

impl<T, const N: usize, const R: usize, const C: usize, I> Drop for Pipeline<'_, T, N, R, C, I> {
    fn drop(&mut self) {
        layout::collective(0);
        assert!(self.site.is_lent == 0, "the pipeline's last tile was never dropped");
        if target::exactly(90) {
            #[cfg_attr(any(), unroll(1))]
            for _ in 0..self.site.depth {
                if !self.site.is_empty() {
                    take(self.site, 0).1.release();
                }
            }
        } else {
            copy::wait::<0>();
            self.site.tail = self.site.head;
        }
        self.site.in_use = 0;
    }
}
