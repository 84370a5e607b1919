//! A chain that only counts becomes one loop, and the whole kernel has no branch but that loop's exit.

use kernel_runtime::prelude::*;

macro_rules! loops {
    ($($name:ident($x:ident, $y:ident, $n:ident) $sum:expr;)*) => {$(
        #[test]
        fn $name() {
            #[kernel]
            fn sum($x: &[u32], $y: &[u32], $n: usize, out: &mut [u32]) {
                let _ = ($x, $y, $n);
                out[0] = $sum;
            }

            let ir = sum::kernel().ir().to_string();
            let count = |word| ir.lines().filter(|line| line.trim_start().starts_with(word)).count();
            assert_eq!((count("loop "), count("if "), count("slot ")), (1, 1, 0), "{ir}");
        }
    )*};
}

loops! {
    range(x, _y, n) (0..n).map(|i| x[i]).sum();
    reversed(x, _y, n) (0..n).rev().map(|i| x[i]).sum();
    inclusive(x, _y, n) (1..=n).map(|i| x[i]).sum();
    steps(x, _y, n) (0..n).step_by(4).map(|i| x[i]).sum();
    inclusive_steps(x, _y, n) (0..=n).step_by(4).map(|i| x[i]).sum();
    elements(x, _y, _n) x.iter().sum();
    strided(x, _y, n) x.iter().skip(n).step_by(4).sum();
    zipped(x, y, _n) x.iter().zip(y).enumerate().map(|(i, (a, b))| a * b + i as u32).sum();
    taken(x, y, n) x.iter().copied().rev().zip(y).take(n).fold(0, |sum, (a, b)| sum ^ (a * b));
    three(x, y, n) x.iter().zip(y).zip(0..n).map(|((a, b), i)| a * b + i as u32).sum();
    mapped(x, y, _n) x.iter().map(|a| a + 1).zip(y).map(|(a, b)| a * b).sum();
    shifted(x, y, n) x.iter().skip(1).take(n).enumerate().zip(y).map(|((i, a), b)| a * b + i as u32).sum();
    chunks(x, _y, _n) x.chunks_exact(2).map(|pair| pair[0] * pair[1]).sum();
    windows(x, _y, _n) x.windows(2).map(|pair| pair[0] * pair[1]).sum();
}
