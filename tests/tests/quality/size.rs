//! A kernel embeds only the parts of the library that it uses.

use kernel_runtime::prelude::*;

#[kernel]
fn double(x: &mut [f32]) {
    x[0] *= 2.0;
}

#[kernel]
fn sine(x: &mut [f32]) {
    x[0] = x[0].sin();
}

#[test]
fn a_kernel_without_the_library_has_none_of_its_code_or_tables() {
    let ptx = |kernel: &kernel_runtime::Kernel| kernel.variants()[0].ptx().to_owned();
    let (plain, with_sine) = (ptx(double::kernel()), ptx(sine::kernel()));
    assert!(with_sine.contains("table_") && with_sine.contains("fma"), "{with_sine}");
    assert!(["table_", "fma", ".func", ".extern"].iter().all(|word| !plain.contains(word)), "{plain}");
    assert!(double::kernel().ir().to_string().lines().count() < 20, "{}", double::kernel().ir());
}
