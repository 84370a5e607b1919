//! Moves `f64` literals to constant memory.
//!
//! ```text
//! fma.rn.f64 %rd3, %rd1, %rd2, 0d3FC5555555555511;
//! { .reg .f64 k0; ld.const.f64 k0, [double_constants+0]; fma.rn.f64 %rd3, %rd1, %rd2, k0; }
//! ```
//!
//! An instruction holds only the high half of one. ptxas builds the others with two moves at each use, which in a
//! polynomial take longer than the arithmetic. From constant memory it takes one, and none inside a loop.

const TABLE: &str = "double_constants";
/// A small part of what every GPU has, which linked code shares.
const MAX_ENTRIES: usize = 512;
const LITERAL_LEN: usize = "0d3FC5555555555511".len();
const INSTRUCTIONS: [&str; 5] = ["\tfma.", "\tadd.", "\tsub.", "\tmul.", "\tmov.b64"];

/// A replacement for each line with such a literal, and the declaration that those need.
pub(super) fn pool(lines: &[&str]) -> (Vec<(usize, String)>, String) {
    let (mut edits, mut table) = (Vec::new(), Vec::new());
    for (index, line) in lines.iter().enumerate() {
        if !INSTRUCTIONS.iter().any(|name| line.starts_with(name)) {
            continue;
        }
        let (mut loads, mut statement) = (String::new(), line.trim_start().to_owned());
        for (number, operand) in line.trim_end_matches(';').split(", ").enumerate() {
            let is_long =
                operand.starts_with("0d") && operand.len() == LITERAL_LEN && !operand.ends_with("00000000");
            if is_long && !table.contains(&operand) && table.len() < MAX_ENTRIES {
                table.push(operand);
            }
            if is_long && let Some(at) = table.iter().position(|&known| known == operand) {
                loads += &format!(".reg .f64 k{number}; ld.const.f64 k{number}, [{TABLE}+{}]; ", 8 * at);
                statement = statement.replacen(operand, &format!("k{number}"), 1);
            }
        }
        if !loads.is_empty() {
            edits.push((index, format!("\t{{ {loads}{statement} }}")));
        }
    }
    // As bits, so that a NaN keeps its own.
    let bits: Vec<String> = table.iter().map(|literal| literal.replacen("0d", "0x", 1)).collect();
    let declaration = format!(".const .align 8 .b64 {TABLE}[{}] = {{{}}};\n", bits.len(), bits.join(", "));
    (edits, if table.is_empty() { String::new() } else { declaration })
}
