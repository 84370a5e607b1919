//! Function pointers and strings, which device code finds by an index.

use crate::prelude::*;

same_as_host! {
    tables_of_functions(usize, u32) -> [u32; 4];
    pointers_in_values(u32, u8) -> [u32; 5];
    strings(usize, usize) -> [u32; 6];
}

#[device]
mod steps {
    pub type Step = fn(u32) -> u32;

    pub const ALL: [Step; 4] = [shifted::<1>, third, |x| x ^ 5, u32::reverse_bits];

    pub fn shifted<const BY: u32>(x: u32) -> u32 {
        x << BY
    }

    #[inline(never)]
    pub fn third(x: u32) -> u32 {
        x / 3
    }

    /// Reached only through a pointer, so its own pointers are found late.
    pub fn choose(which: u32) -> Step {
        match which % 3 {
            0 => shifted::<2>,
            1 => shifted::<3>,
            _ => |x| !x,
        }
    }
}

#[device]
fn tables_of_functions(which: usize, x: u32) -> [u32; 4] {
    let chooser: fn(u32) -> steps::Step = steps::choose;
    let either = if x > 9 { u32::min } else { u32::max };
    [
        steps::ALL[which % 6](x),
        steps::ALL.iter().fold(x, |x, step| step(x)),
        Some(x).map_or(0, chooser(which as u32)),
        either(x, 77),
    ]
}

#[device]
fn pointers_in_values(x: u32, y: u8) -> [u32; 5] {
    struct Stage {
        run: fn(&mut [u32; 2], [u8; 2]) -> [u32; 2],
        then: Option<fn(u8)>,
    }
    let stage = Stage {
        run: |state, bytes| {
            state[0] += u32::from(bytes[1]);
            state.map(|word| word * 3)
        },
        then: None,
    };
    let mut state = [x, 1];
    let tripled = (stage.run)(&mut state, [0, y]);
    stage.then.inspect(|never| never(y));
    let mut step: steps::Step = steps::third;
    let before = step({
        step = steps::shifted::<4>;
        x
    });
    [state[0], tripled[0], before, step(x), (Some as fn(u32) -> Option<u32>)(x).unwrap_or(0)]
}

#[device]
fn strings(which: usize, at: usize) -> [u32; 6] {
    #[allow(unused_imports, reason = "the module has the name of the type")]
    use core::str;
    const WIDE: &str = "né€d😀";
    const BYTES: [u8; WIDE.len()] = [WIDE.as_bytes()[1]; WIDE.len()];
    let text = ["a", "", "xyz", WIDE][which % 4];
    let kind = match text {
        "a" | "b" => 1,
        "" => 2,
        WIDE => 3,
        _ => 4,
    };
    [
        kind + 10 * u32::from(text < "b") + 100 * u32::from(Some(text) == Some("xyz")),
        text.len() as u32 + u32::from(BYTES[at % BYTES.len()]),
        text.bytes().map(u32::from).sum(),
        text.chars().fold(0, |hash, letter| hash * 31 + letter as u32),
        text.chars().nth_back(at % 6).map_or(0, u32::from),
        u32::from(text.is_empty()) + 2 * u32::from(text.is_ascii()),
    ]
}
