//! Kernels in which neighbouring threads, or successive iterations, access adjacent elements.
//!
//! They have the parameters of those in `indexing`. A thread writes only its own element or row of `y`.

use super::{Generator, block};

impl Generator {
    pub fn adjacent_kernel(&mut self, name: &str) -> String {
        let width = self.one_of(&["a * 4", "a * 4", "a * 4 + c", "16"]);
        let place = "let (col, row) = (global_idx().x, global_idx().y);";
        let inside = self.one_of(&[
            "col < w && row < b",
            "col < w && row < b",
            "col > 0 && col + 1 < w && row <= b",
            "col < w && row * w + col < y.len() && row < 4",
        ]);
        let steps: String = (0..self.rng.usize(1..4)).map(|_| self.step()).collect();
        let stores = match self.rng.u8(..8) {
            0 => "if sum % 3 != 0 { y[i] = sum; }",
            1 => "y[i] += sum;",
            2 => "y[2 * i] = sum; y[2 * i + 1] = sum ^ 1;",
            3 => "y[i] = sum; if col == c { y[i] ^= x[i]; }",
            4 => "for k in 0..n { y[i * n + k] += x[i * n + k] ^ sum; }",
            _ => "y[i] = sum;",
        };
        let work = format!("let i = row * w + col;\nlet mut sum = 1u32;\n{steps}{stores}\n");
        let guarded = match self.rng.bool() {
            true => format!("if {inside} {}\n", block(&work)),
            false => format!("if !({inside}) {{ return; }}\n{work}"),
        };
        let n = self.one_of(&["c * 4", "c * 4", "c * 3 + 1", "20"]);
        let body = format!("{place}\nlet (w, n): (usize, usize) = ({width}, {n});\n{guarded}");
        let params = "a: usize, b: usize, c: usize, x: &[u32], y: &mut [u32]";
        format!("#[kernel(min_sm = 35)]\nfn {name}({params}) {}\n", block(&body))
    }

    fn step(&mut self) -> String {
        let near =
            self.one_of(&["i", "i", "i + 1", "i + 4", "i + w", "i + w + 2", "2 * i + 1", "col", "row"]);
        let along = self.one_of(&["i * n + k", "i * n + k", "row * n + k + 1", "k", "2 * k + 1"]);
        let from = self.one_of(&["0", "0", "1", "4", "b"]);
        match self.rng.u8(..14) {
            0 => "if col > 0 { sum ^= x[i - 1]; }\n".into(),
            1 => "sum += x[if col + 1 < w { i + 1 } else { i }];\n".into(),
            2 => format!("sum = if x[{near}] % 4 == 1 {{ sum + col as u32 }} else {{ sum * 5 }};\n"),
            3 => {
                "sum += (thread_idx().x + 3 * block_idx().x + 5 * block_dim().x + 7 * grid_dim().x) as u32;\n"
                    .into()
            }
            4 => "sum += (thread_idx().z + 3 * block_dim().z + 5 * thread_idx().y) as u32;\n".into(),
            5 => "for k in 0..c { sum = sum * 3 + x[k * w + col] * x[row * c + k]; }\n".into(),
            6 | 7 => format!("for k in {from}..n {{ sum = sum * 3 + x[{along}]; }}\n"),
            8 => format!("for k in {from}..n {{ if x[{along}] % 3 == 0 {{ sum += x[k] + k as u32; }} }}\n"),
            9 => "sum += (i / (a + 1) + 3 * (i % (c + 2))) as u32;\n".into(),
            _ => format!("sum = sum * 3 + x[{near}];\n"),
        }
    }
}
