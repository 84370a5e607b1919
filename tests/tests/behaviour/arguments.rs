//! Parameters that are not plain: enums, tuples, other crates' types, structs of slices, and open kernels.

use crate::prelude::*;
use glam::{Mat4, Quat, Vec3, Vec4};
use std::marker::PhantomData;
use std::ops::Range;

mod optics {
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct Lens {
        coated: bool,
        zoom: f64,
        blades: u16,
    }

    impl Lens {
        pub fn new(zoom: f64) -> Lens {
            Lens { coated: true, zoom, blades: 7 }
        }

        pub fn power(&self) -> f32 {
            if self.coated { self.zoom as f32 + f32::from(self.blades) } else { 0.0 }
        }
    }

    #[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
    #[repr(transparent)]
    pub struct Stops(u32);

    impl Stops {
        pub fn open(self) -> Stops {
            Stops(self.0 + 1)
        }

        pub fn get(self) -> u32 {
            self.0
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Material {
    Matte(Vec3),
    Glass { index: f32, lens: Option<optics::Lens> },
    Black,
}

impl Material {
    fn colour(&self) -> Vec3 {
        match self {
            Material::Matte(colour) => *colour,
            Material::Glass { index, lens } => Vec3::splat(index + lens.map_or(0.0, |lens| lens.power())),
            Material::Black => Vec3::ZERO,
        }
    }
}

#[test]
fn enums_and_private_fields_are_read_as_the_host_has_them() -> Result<()> {
    #[kernel]
    fn shade(
        rows: Range<usize>,
        cap: Option<f32>,
        _: PhantomData<u8>,
        sky: &Material,
        all: &[Material],
        out: &mut [Vec3],
    ) {
        for i in rows {
            out[i] = (all[i].colour() + sky.colour()).min(Vec3::splat(cap.unwrap_or(f32::MAX)));
        }
    }
    let glass = |lens| Material::Glass { index: 1.5, lens };
    let all = [
        Material::Matte(Vec3::new(1.0, 2.0, 30.0)),
        glass(None),
        glass(Some(optics::Lens::new(2.0))),
        Material::Black,
    ];
    let dev = test_device();
    let (buffer, mut out) = (dev.upload(&all)?, dev.zeroed(4)?);
    shade::launch(&dev, Grid::new(1, 1), 0..4, Some(20.0), PhantomData, &glass(None), &buffer, &mut out)?;
    assert_eq!(out.to_vec()?, all.map(|it| (it.colour() + 1.5).min(Vec3::splat(20.0))));
    assert_eq!(buffer.slice(1..).to_vec()?, all[1..]);
    Ok(())
}

#[test]
fn pod_types_and_tuples_can_be_written_and_shared() -> Result<()> {
    #[kernel(block = 2)]
    fn turn(by: Mat4, points: &mut [Vec4], stops: &mut [optics::Stops], pairs: &mut [(u8, f64, u16)]) {
        let (tile, i) = (shared::<[Vec4; 2]>(), thread_idx().x);
        tile[i] = by * points[i];
        sync_threads();
        points[i] = tile[1 - i];
        stops[i] = stops[i].open();
        pairs[i] = (pairs[i].0 + 1, pairs[i].1 * 2.0, 9);
    }
    let (dev, by) = (test_device(), Mat4::from_quat(Quat::from_xyzw(0.5, 0.5, 0.5, 0.5)));
    let (mut points, mut stops) = (dev.upload(&[Vec4::X, Vec4::Y])?, dev.zeroed(2)?);
    let mut pairs = dev.upload(&[(1, 2.0, 3), (4, 5.0, 6)])?;
    turn::launch(&dev, 2, by, &mut points, &mut stops, &mut pairs)?;
    assert_eq!(points.to_vec()?, [by * Vec4::Y, by * Vec4::X]);
    assert_eq!(points.cast_pod::<f32>()?.slice(..4).to_vec()?, (by * Vec4::Y).to_array());
    assert_eq!(stops.slice(1..).item()?.get(), 1);
    assert_eq!(pairs.to_vec()?, [(2, 4.0, 9), (5, 10.0, 9)]);
    Ok(())
}

#[test]
fn a_spoilt_bool_is_valid_again_however_it_is_read() -> Result<()> {
    #[kernel]
    fn spoil(x: &mut [(u32, [bool; 2])]) {
        access::cast_slice_mut::<bool, u8>(&mut x[0].1)[1] = 7;
    }
    let dev = test_device();
    let mut x = dev.upload(&[(5, [false; 2])])?;
    spoil::launch(&dev, Grid::new(1, 1), &mut x)?;
    let [first, copied] = [x.item()?, x.to_buffer()?.item()?];
    assert_eq!([first, copied].map(|it| (it.0, it.1.map(u8::from))), [(5, [0, 1]); 2]);
    Ok(())
}

/// A value whose padding is all ones.
fn dirty<T: Copy>(write: impl FnOnce(*mut T)) -> Box<[T]> {
    let mut value = Box::<[T]>::new_uninit_slice(1);
    // SAFETY: `write` sets each field.
    unsafe {
        value.as_mut_ptr().write_bytes(0xff, 1);
        write(value.as_mut_ptr().cast());
        value.assume_init()
    }
}

#[test]
fn padding_is_zero_inside_an_enum_and_after_a_copy_in_a_graph() -> Result<()> {
    #[device]
    #[derive(Clone, Copy)]
    #[repr(C)]
    struct Padded(u8, u32);
    #[derive(Clone, Copy)]
    #[repr(u32)]
    enum Either {
        Padded(Padded) = 0,
        _Whole([u8; 8]),
    }
    #[kernel]
    fn show(x: &[Either], out: &mut [u8]) {
        if let Either::Padded(padded) = &x[0] {
            out.copy_from_slice(access::cast_slice(core::slice::from_ref(padded)));
        }
    }
    let dev = test_device();
    // SAFETY: the tag and the two fields are at these words.
    let source = dev.upload(&dirty::<Either>(|at| unsafe {
        at.cast::<u32>().write(0);
        at.cast::<u8>().add(4).write(1);
        at.cast::<u32>().add(2).write(2);
    }))?;
    let (mut copy, mut out) = (dev.upload(&[Either::Padded(Padded(0, 0))])?, dev.zeros(8)?);
    let graph = dev.capture(|stream| {
        stream.copy(&source, &mut copy)?;
        show::launch(stream, Grid::new(1, 1), &copy, &mut out)
    })?;
    graph.replay(&dev)?;
    assert_eq!(out.to_vec()?, [1, 0, 0, 0, 2, 0, 0, 0]);
    Ok(())
}

#[device]
struct Csr<'a, T> {
    starts: &'a [u32],
    columns: &'a [u32],
    values: &'a [T],
}

impl<T: Float> Csr<'_, T> {
    fn row_times(&self, row: usize, x: &[T]) -> T {
        let entries = self.starts[row] as usize..self.starts[row + 1] as usize;
        entries.map(|at| self.values[at] * x[self.columns[at] as usize]).fold(T::ZERO, |a, b| a + b)
    }
}

#[device]
struct Problem<'a, 'b, T: Float> {
    matrix: Csr<'a, T>,
    scale: &'a (T, bool),
    bias: Option<&'b [T]>,
    rows: usize,
    y: Output<'b, T>,
}

#[device]
struct Output<'a, T>(nd::ViewMut<'a, T, 1>, PhantomData<&'a u8>);

#[test]
fn a_struct_of_slices_is_passed_by_field_name() -> Result<()> {
    #[kernel(T = [f32, f64])]
    fn multiply<T: Float>(x: &[T], p: &mut Problem<'_, '_, T>, #[cfg(any())] _gone: &[u8], _unused: u8) {
        for row in grid_stride(p.rows) {
            p.y.0[row] = p.scale.0 * p.matrix.row_times(row, x) + p.bias.map_or(T::ZERO, |bias| bias[row]);
        }
    }
    let dev = test_device();
    let (starts, columns, values) =
        (dev.upload(&[0, 1, 3])?, dev.upload(&[1, 0, 1])?, dev.upload(&[2.0, 3.0, 4.0])?);
    let (x, mut y) = (dev.upload(&[1.0, 10.0])?, nd::Array::zeros(&dev, [2])?);
    for (bias, wanted) in [(None, [40.0, 86.0]), (Some(&x), [41.0, 96.0])] {
        let problem = Args::<Problem<f64>> {
            y: Args::<Output<f64>> { 0: y.view_mut(), 1: PhantomData },
            matrix: Args::<Csr<f64>> { values: &values, starts: &starts, columns: &columns.slice(..) },
            scale: &(2.0, true),
            bias: bias.map(|bias| bias as _),
            rows: 2,
        };
        multiply::<f64>::launch(&dev, 2, &x, problem, 0)?;
        assert_eq!(y.to_vec()?, wanted);
    }
    Ok(())
}

#[test]
fn instances_can_be_listed_in_pairs() -> Result<()> {
    #[kernel((B, A) = [(bf16, f32), (f32, bf16)], N = [1, 2], block = 32 * N)]
    fn convert<A: Float, const N: usize, B: Float>(a: &[A], b: &mut [B]) {
        grid_stride(b.len()).for_each(|i| b[i] = B::from_f32(a[i].to_f32() * N as f32));
    }
    let dev = test_device();
    let (mut wide, mut narrow) = (dev.upload(&[1.5f32])?, dev.zeros(1)?);
    convert::<f32, 2, bf16>::launch(&dev, 1, &wide, &mut narrow)?;
    convert::<bf16, 1, f32>::launch(&dev, 1, &narrow, &mut wide)?;
    assert_eq!(wide.item()?, 3.0);
    Ok(())
}

#[test]
fn another_crate_s_open_kernel_takes_our_types() -> Result<()> {
    use fixture_scenes::{Rule, apply, apply_twice};
    struct Darken;
    impl Rule<Vec3> for Darken {
        type Setting = Material;

        fn apply(value: Vec3, by: Material) -> Vec3 {
            value * by.colour()
        }
    }
    #[kernel]
    type darken = apply<Vec3, Darken, { 2 * 32 }>;

    let dev = test_device();
    let (mut x, by) = (dev.upload(&[Vec3::ONE; 70])?, Material::Matte(Vec3::new(1.0, 0.5, 0.0)));
    darken::launch(&dev, Grid::new(2, 64), by, &mut x)?;
    apply_twice(PhantomData::<darken>, &dev, by, &mut x)?;
    assert_eq!(x.to_vec()?, [Vec3::new(1.0, 0.125, 0.0); 70]);
    assert_eq!(darken::kernel().name(), "darken");
    assert!(darken::launch(&dev, Grid::new(3, 32), by, &mut x).is_err(), "its block is the library's");
    Ok(())
}

#[test]
fn a_block_s_row_may_guard_a_barrier() -> Result<()> {
    #[kernel(block = 64)]
    fn fixed(out: &mut [u32]) {
        let (row, narrow) = (global_idx().x / 64, global_idx().x as u32 >> 7);
        if row >= out.len() || narrow > 5 {
            return;
        }
        let sum = block::sum(global_idx().x as u32);
        if thread_idx().x == 0 {
            out[row] = sum + narrow;
        }
    }
    #[kernel]
    fn any(out: &mut [u32]) {
        let row = global_idx().x / block_dim().x;
        if row < out.len() && block::sum(1) == 48 && thread_idx().x == 0 {
            out[row] += 1;
        }
    }
    let dev = test_device();
    let mut out = dev.zeros(3)?;
    fixed::launch(&dev, 256, &mut out)?;
    any::launch(&dev, Grid::new(4, 48), &mut out)?;
    assert_eq!(out.to_vec()?, [2017, 2017 + 4096, 2018 + 8192]);
    Ok(())
}
