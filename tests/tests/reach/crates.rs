//! Items and kernels from other crates, of both editions.

use crate::{one, run};
use fixture_scenes::{Cover, Tile};
use fixture_shapes::plane::Rect;
use kernel_runtime::prelude::*;

#[test]
fn functions_with_private_helpers() {
    check!(fixture_shapes::square(3) + ::fixture_shapes::cube(2), 17);
}

#[test]
fn items_with_one_name_in_two_crates() {
    check!(fixture_scenes::square(3) + fixture_shapes::square(2), 1013);
}

#[test]
fn re_exports_of_a_renamed_dependency() {
    use fixture_scenes::*;
    check!(block(3) + Tile { width: 2, height: 5 }.surface(), 47);
    check!(plane::Rect { width: 2, height: 3 }.area(), 6);
}

#[test]
fn a_type_is_the_same_by_every_path() {
    check!(fixture_scenes::covered(Cover::Rug(Rect { width: 4, height: 5 })), 20);
    check!(u32::from(Rect { width: 1, height: 2 } == Tile { width: 1, height: 2 }), 1);
}

#[test]
fn a_helper_keeps_the_features_and_edition_of_its_crate() {
    check!(fixture_shapes::unit() + fixture_shapes::total([1, 2, 3]), 106);
}

#[test]
fn another_crates_trait_for_our_type() {
    #[device]
    mod round {
        pub struct Disc(pub u32);

        impl fixture_shapes::plane::Figure for Disc {
            fn area(&self) -> u32 {
                3 * self.0 * self.0
            }
        }
    }

    use fixture_scenes::Figure as _;
    check!(round::Disc(2).surface(), 24);
}

#[test]
fn another_crates_kernels() -> kernel_runtime::Result<()> {
    let dev = Device::best()?;
    let rects = dev.upload(&[Rect { width: 6, height: 7 }])?;
    let mut out = dev.zeros(1)?;
    fixture_shapes::areas::launch(&dev, 1, &rects, &mut out)?;
    assert_eq!(out.to_vec()?, [42]);

    let mut values = dev.upload(&[1.5, 2.0])?;
    fixture_shapes::enlarge::<f64, 3>::launch(&dev, 2, &mut values)?;
    assert_eq!(values.to_vec()?, [4.5, 6.0]);

    let mut words = dev.upload(&[1])?;
    fixture_shapes::hash::launch(&dev, 1, &mut words)?;
    assert_eq!(words.to_vec()?, [(1 ^ 0x85EB_CA6B_u32 ^ 0x9E37_79B9 ^ 0xC2B2_AE35) as i32]);

    fixture_scenes::idle::launch(&dev, 1)?;
    fixture_scenes::weigh::launch(&dev, one(), 1, 2, 3, 4, 5, 6, Some(&dev.upload(&[100])?), &mut out)?;
    assert_eq!(out.to_vec()?, [121]);
    Ok(())
}

#[test]
fn another_crates_macro_writes_a_kernel() {
    fixture_shapes::square_kernel!(
        #[kernel]
        nine,
        1 + 2
    );
    assert_eq!(run(|dev, out| nine::launch(dev, one(), out)), 9);
}
