//! Shares out the tiles of a matrix among the blocks of a launch.

use super::super::{block_idx, grid_dim};

/// The rows of tiles that are worked on together.
const BAND: u32 = 16;

/// The corners of this block's tiles of a matrix. [`corners`] makes it.
#[derive(Clone, Debug)]
pub struct Corners {
    next: u32,
    down: u32,
    across: u32,
    height: usize,
    width: usize,
}

/// This block's share of the tiles with these `sides` that cover `shape`, for a grid with any number of blocks along x.
///
/// With a block for each multiprocessor, a pipeline loads for the next tile while the last is being stored. The tiles
/// that are in progress form a compact patch, so they share their factors in the L2 cache.
pub fn corners([rows, columns]: [usize; 2], [height, width]: [usize; 2]) -> Corners {
    let (down, across) = (rows.div_ceil(height), columns.div_ceil(width));
    assert!(down.saturating_mul(across) < 1 << 27, "a matrix of {} by {} tiles has too many", down, across);
    Corners { next: block_idx().x as u32, down: down as u32, across: across as u32, height, width }
}

impl Iterator for Corners {
    type Item = [usize; 2];

    fn next(&mut self) -> Option<[usize; 2]> {
        let tile = self.next;
        if tile >= self.down.wrapping_mul(self.across) {
            return None;
        }
        self.next += grid_dim().x as u32;
        let in_band = (BAND * self.across).max(1);
        let (top, within) = (tile / in_band * BAND, tile % in_band);
        let band = (self.down - top).clamp(1, BAND);
        Some([(top + within % band) as usize * self.height, (within / band) as usize * self.width])
    }
}
