//! A kernel's manifest says what its PTX takes.

use crate::child::assert_has;
use kernel_runtime::prelude::*;
use serde_json::{Value, json};

const LINE: u32 = line!();

#[kernel(block = [32, 2])]
fn mixed(flag: bool, _nothing: [u8; 0], pair: [u16; 2], x: Option<&[[f32; 3]]>, y: &mut [i64]) {
    let tile = shared::<[i64; 7000]>();
    assert!(flag, "a \"pair\"\n\\ of {:>4}", pair[1]);
    tile[thread_idx().x] = x.map_or(0, |x| x.len() as i64);
    grid::sync();
    y[0] = tile[pair[0] as usize];
}

fn exported(kernel: &kernel_runtime::Kernel) -> (Value, Vec<String>) {
    let folder = tempfile::tempdir().unwrap();
    let path = kernel.export(folder.path().join("new")).unwrap();
    let manifest: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
    let read =
        |variant: &Value| std::fs::read_to_string(path.with_file_name(variant["file"].as_str().unwrap()));
    let texts =
        manifest["variants"].as_array().unwrap().iter().map(|variant| read(variant).unwrap()).collect();
    (manifest, texts)
}

/// Whether a reader of `stored` finds each of its fields in `today`, with a value of the same kind.
fn has_fields_of(today: &Value, stored: &Value) -> bool {
    match (today, stored) {
        (Value::Object(today), Value::Object(stored)) => stored
            .iter()
            .all(|(name, stored)| today.get(name).is_some_and(|today| has_fields_of(today, stored))),
        (Value::Array(today), Value::Array(stored)) => {
            stored.iter().all(|stored| today.iter().any(|today| has_fields_of(today, stored)))
        }
        _ => std::mem::discriminant(today) == std::mem::discriminant(stored),
    }
}

#[test]
fn a_manifest_still_says_what_the_stored_one_of_version_1_does() {
    let stored: Value = serde_json::from_str(include_str!("export-1.json")).unwrap();
    let (today, _) = exported(mixed::kernel());
    for (field, value) in stored.as_object().unwrap() {
        match field.as_str() {
            // What the compiler makes of the kernel may change.
            "entry" | "variants" | "messages" | "strings" | "locations" => {
                assert!(has_fields_of(&today[field], value), "{field}: {today:#}");
            }
            _ => assert_eq!(today.get(field), Some(value), "{field}"),
        }
    }
}

#[test]
fn a_manifest_has_all_that_a_launch_needs() {
    let (manifest, texts) = exported(mixed::kernel());
    let message = json!(["a \"pair\"\n\\ of ", {"type": "u16", "format": ">4"}]);
    assert!(manifest["messages"].as_array().unwrap().contains(&message), "{manifest:#}");
    let is_assertion = |place: &Value| place["file"] == file!() && place["line"] == LINE + 5;
    assert!(manifest["locations"].as_array().unwrap().iter().any(is_assertion), "{manifest:#}");

    assert!(texts.iter().eq(mixed::kernel().variants().iter().map(|variant| variant.ptx())));
    let entry = format!(".entry {}(", manifest["entry"].as_str().unwrap());
    let (params, _) = texts[0].split_once(&entry).unwrap().1.split_once(')').unwrap();
    assert_eq!(params.matches(".param ").count(), 2 + 2 * 2 + 1);
}

#[test]
fn no_exported_target_limits_the_grid() {
    assert_eq!(crate::poke::kernel().variants()[0].target(), "sm_20");
    let (manifest, texts) = exported(crate::poke::kernel());
    assert!(
        manifest["variants"][0]["target"] == "sm_30" && texts[0].contains(".target sm_30\n"),
        "{manifest:#}"
    );
}

#[test]
fn what_cannot_be_exported_says_why() {
    #[kernel]
    fn talks() {
        kernel_runtime::kprintln!("hello");
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    assert_has(
        talks::kernel().export(file.path()).unwrap_err(),
        &["cannot export kernel `talks`", "`kprintln!`"],
    );
    assert_has(
        mixed::kernel().export(file.path()).unwrap_err(),
        &["cannot write", file.path().to_str().unwrap()],
    );
}

#[test]
fn a_manifest_with_tiles_still_says_what_the_stored_one_of_version_2_does() {
    let stored: Value = serde_json::from_str(include_str!("export-2.json")).unwrap();
    let today = json!({"tiles": exported(tiled::kernel()).0, "fast": exported(rows::kernel()).0});
    assert!(has_fields_of(&today, &stored), "{today:#}");
    assert_eq!((&today["tiles"]["version"], &today["fast"]["version"]), (&json!(2), &json!(1)));
    assert_eq!(today["tiles"]["tiles"], stored["tiles"]["tiles"]);
    assert_eq!(today["tiles"]["parameters"][0]["rank"], 2);
    assert!(exported(tiled::kernel()).1.iter().all(|ptx| ptx.contains(", .param .u32 dynamic_shared_size)")));
}

#[kernel(block = 128)]
fn tiled(x: nd::View<'_, f16, 2>, mut y: nd::ViewMut<'_, f32, 2>) {
    let mut tiles = x.tiles::<64, 16, 2>([[0, 0]].into_iter());
    let tile = tiles.next();
    y.store([0, 0], tile::dot(&tile, tile.t()));
}

#[kernel]
fn rows(width: usize, row: &[f32], y: &mut [f32]) {
    if let Some(y) = y.get_mut(global_idx().x) {
        *y += row[global_idx().x / width];
    }
}
