//! Writes the instructions that ptxas miscompiles in another way.
//!
//! | Instruction | What ptxas does | Instead |
//! | --- | --- | --- |
//! | `neg.s16`, `abs.s16` | Takes -32768 to 32768, and compares and widens it as that. | 32 bits |
//! | `min` and `max` on 16 bits | Up to 13.0, on `sm_90`, gives a comparison of the result the verdict of the register's other half. | 32 bits |
//! | `prmt` that extracts a byte | Moves it below a predicated write to its source. Seen from 12.9 to 13.5. | `bfe` |

use super::ptx::words;

pub(super) fn around(statement: &str) -> Option<String> {
    match statement.as_bytes() {
        [b'\t', _, _, _, b'.', b's' | b'u', b'1', b'6', b' ', ..] => widened(&words(statement)),
        [b'\t', b'p', b'r', b'm', b't', ..] => extracted(&words(statement)),
        _ => None,
    }
}

fn widened(words: &[&str]) -> Option<String> {
    let [name, result, operands @ ..] = words else { return None };
    let (operation, short) = name.split_once('.')?;
    matches!(operation, "neg" | "abs" | "min" | "max").then_some(())?;
    let (long, registers) = (short.replace("16", "32"), &["wide", "other"][..operands.len()]);
    // A literal may be written with either sign, so it too goes through a register of 16 bits.
    let widen =
        |(register, operand)| format!("mov.b16 short, {operand}; cvt.{long}.{short} {register}, short; ");
    let (widening, registers) =
        (registers.iter().zip(operands).map(widen).collect::<String>(), registers.join(", "));
    Some(format!(
        "\t{{ .reg .b16 short; .reg .b32 {registers}; {widening}{operation}.{long} wide, {registers}; \
         cvt.u16.u32 {result}, wide; }}"
    ))
}

fn extracted(words: &[&str]) -> Option<String> {
    let ["prmt.b32", result, source, "0", selector] = words else { return None };
    let selector = u32::from_str_radix(selector.strip_prefix("0x")?.trim_end_matches('U'), 16).ok()?;
    let byte = selector & 3;
    // The other three bytes are the second operand's zero, or copies of the byte's sign.
    let ty = match selector - byte {
        0x7770 => "u32",
        upper if upper == 0x1110 * (8 + byte) => "s32",
        _ => return None,
    };
    Some(format!("\tbfe.{ty} \t{result}, {source}, {}, 8;", 8 * byte))
}

#[cfg(test)]
mod tests {
    use super::around;

    #[test]
    fn a_byte_is_extracted_by_its_place() {
        let of = |selector| around(&format!("\tprmt.b32 \t%r2, %r1, 0, {selector};"));
        assert_eq!(of("0x7772U").unwrap(), "\tbfe.u32 \t%r2, %r1, 16, 8;");
        assert_eq!(of("0xbbb3U").unwrap(), "\tbfe.s32 \t%r2, %r1, 24, 8;");
        assert_eq!([of("0x123U"), of("0x7774U"), of("0x8881U"), of("%r3")], [None, None, None, None]);
    }
}
