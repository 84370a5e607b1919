//! Line tables name the right lines, and change nothing else.

use super::{Ptx, assemble, emit};
use crate::llvm::Variant;

const SOURCE: &str = "kernel k(x: &[f32], y: &mut [f32]) {
    shared tile: [f32; 64]
    t = cast.u64(thread_idx_x())
    check(lt(t, x.len), \"short\")
    store(element(&tile, t, 4), neg(load.f32(element(x, t, 4))))
    barrier()
    loop next(i = t) {
        if le(y.len, i) { return }
        atomic_add(element(y, i, 4), load.f32(element(&tile, and(i, 63), 4)))
        continue next(add(i, 64))
    }
}";

fn with_lines(root: &str) -> Vec<Variant> {
    let mut module = crate::text::parse(SOURCE).unwrap();
    module.options.source_root = Some(root.to_owned());
    let variants = crate::llvm::emit(&crate::compile(module).unwrap()).unwrap();
    variants.iter().for_each(assemble::check);
    variants
}

#[test]
fn each_instruction_follows_its_line() {
    let ptx = with_lines("/home/me").pop().unwrap().ptx;
    for (instruction, line) in
        [("ld.global.nc", "5"), ("bar.sync", "6"), ("ld.shared", "9"), ("atom.global.add", "9")]
    {
        let before = ptx.rsplit_once(instruction).unwrap().0;
        let place = before.rsplit_once("\t.loc\t").unwrap().1;
        assert_eq!(place.split_whitespace().nth(1), Some(line), "`{instruction}` in\n{ptx}");
    }
    Ptx(ptx).has("\"/home/me/ir\"");
}

#[test]
fn the_code_is_the_same_without_them() {
    let code = |variant: &Variant| {
        let lines = variant
            .ptx
            .lines()
            .filter(|line| !line.starts_with("\t.loc\t") && !line.starts_with("\t.file\t"));
        lines.map(|line| format!("{line}\n")).collect::<String>()
    };
    let plain: Vec<String> = emit(SOURCE).into_iter().map(|variant| variant.ptx).collect();
    assert_eq!(with_lines("/").iter().map(code).collect::<Vec<_>>(), plain);
}

#[test]
fn any_path_can_be_assembled() {
    Ptx::from(&with_lines("/é \"a\"//b\\")[0]).has(r#""/\303\251 \042a\042//b\134/ir""#);
}
