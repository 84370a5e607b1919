//! Makes the tensor maps through which a launch loads its tiles.

use crate::driver::Current;
use crate::driver::tensor_map::{Descriptor, Layout};
use crate::host::backend::Value;
use kernel_ir::interface::ABSENT;
use kernel_ir::tiles::{Map, Product, UNBOUNDED};

/// The unit of a map's address and strides.
const STEP: u64 = 16;
const MAX_STRIDE: u64 = 1 << 40;

/// The parameters that follow the fault record.
pub(super) struct TileMaps {
    pub descriptors: Vec<Descriptor>,
    /// A bit for each that is valid. The kernel's threads copy the tiles of the others.
    pub valid: u32,
}

impl TileMaps {
    /// `current` is `None` for a variant that uses no maps.
    #[inline(never)]
    pub fn new(maps: &[Map], current: Option<&Current<'_>>, args: &[impl AsRef<Value>]) -> TileMaps {
        let args: Vec<Value> = args.iter().map(|arg| *arg.as_ref()).filter(Value::has_param).collect();
        let mut made = TileMaps { descriptors: vec![Descriptor::BLANK; maps.len()], valid: 0 };
        for (number, map) in maps.iter().enumerate() {
            if let Some(descriptor) = current.and_then(|current| describe(current, map, &args)) {
                made.descriptors[number] = descriptor;
                made.valid |= 1 << number;
            }
        }
        made
    }
}

fn describe(current: &Current<'_>, map: &Map, args: &[Value]) -> Option<Descriptor> {
    let Value::Slice { address, len, .. } = args[map.slice] else { unreachable!("a map is of a slice") };
    if len == 0 || len == ABSENT {
        return None;
    }
    let sides = [&map.columns, &map.rows].map(|side| evaluate(side, args).min(UNBOUNDED));
    let stride = evaluate(&map.stride, args).checked_mul(map.element_size.into())?;
    if sides.contains(&0) || !(STEP..MAX_STRIDE).contains(&stride) || !stride.is_multiple_of(STEP) {
        return None;
    }
    let layout = Layout {
        element_size: map.element_size as usize,
        sides: &[sides[0], sides[1], UNBOUNDED],
        strides: &[stride, STEP],
        tile: &[map.tile_columns, map.tile_rows, 1],
    };
    let made = current.encode(address / STEP * STEP, &layout);
    made.inspect_err(|error| log::warn!("a launch copies its tiles without a tensor map: {error}")).ok()
}

fn evaluate(product: &Product, args: &[Value]) -> u64 {
    product.params.iter().fold(product.factor, |product, &param| {
        let Value::Bytes { data, size } = args[param] else { unreachable!("a factor is a number") };
        // SAFETY: the argument is borrowed for the launch, and is a `u32` or a `u64`.
        product.wrapping_mul(unsafe {
            if size == 4 {
                data.cast::<u32>().read_unaligned().into()
            } else {
                data.cast::<u64>().read_unaligned()
            }
        })
    })
}
