//! Crates that know nothing of kernels.

use fixture_scenes::old::{self as legacy, parts::Scale};
use glam::{Mat4, Quat, Vec3, Vec3A, Vec4};
use kernel_runtime::prelude::*;

#[test]
fn an_indirect_dependency_has_the_settings_of_its_build() {
    check!(legacy::settings(), 41010);
    check!(legacy::TABLE[1] + legacy::TEXT.len() as u32, 8);
}

#[test]
fn a_dependency_has_the_debug_assertions_of_its_own_profile() {
    check!(u32::from(legacy::has_debug_assertions()), 0);
}

#[test]
fn code_has_the_edition_of_the_crate_that_wrote_it() {
    use legacy::parts::{Pair, item_bytes};
    check!(item_bytes(Pair(1, 2)).unwrap() + 3.scale(100) + u32::from(Pair::default() == Pair(0, 0)), 317);
    check!(legacy::based!(1 + 1) + 100 * legacy::fragments!(1 | 2) + 1000 * legacy::fragments!(_), 211);
}

#[test]
fn drops_follow_the_edition_of_their_crate() {
    check!(legacy::dropping::tails(), 23154);
    check!(legacy::dropping::if_let(), 213);
    check!(legacy::dropping::captures(), 2134);
}

fn with_glam(a: f32, b: f32) -> [f32; 4] {
    let turn = Quat::from_xyzw(0.1, a.clamp(-1e3, 1e3), 0.3, 1.0).normalize();
    let back = Mat4::from_rotation_translation(turn, Vec3::new(a, 1.0, b)).inverse();
    let point = back.transform_point3a(Vec3A::new(b, 2.0, a).cross(Vec3A::Y));
    let rounded = Vec4::new(a, b, 2.5, -0.5).floor().min(Vec4::splat(b).round());
    Vec4::select(rounded.cmplt(Vec4::ZERO), point.extend(1.0), rounded).to_array()
}

fn with_libm(a: f64, b: f64) -> [f64; 3] {
    [libm::j1(a.clamp(-1e3, 1e3)), libm::lgamma(b), libm::hypot(a, b)]
}

kernel_tests::same_as_host! {
    with_glam(f32, f32) -> [f32; 4];
    with_libm(f64, f64) -> [f64; 3];
}
