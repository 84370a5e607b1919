//! Bytes and long integers, other views of memory, and hints for the caches.

use kernel_runtime::Result;
use kernel_runtime::prelude::*;
use kernel_tests::{device as test_device, fault};

#[test]
fn bytes_and_limbs_agree_with_wider_arithmetic() -> Result<()> {
    #[kernel]
    fn compute(args: &[[u128; 2]], bytes: &mut [[u32; 3]], long: &mut [[u128; 4]], out: &mut [[bool; 2]]) {
        for i in grid_stride(args.len()) {
            let [a, b] = args[i];
            let [x, y, z, _] = access::cast::<u128, [u32; 4]>(a);
            let signed = integer::dp4a(x, y, z as i32) as u32;
            bytes[i] = [signed, integer::dp4a_unsigned(x, y, z), integer::byte_permute(x, y, z)];
            let (sum, carry) = integer::add_limbs::<u32, 4>(access::cast(a), access::cast(b));
            let (difference, borrow) = integer::sub_limbs::<u64, 2>(access::cast(a), access::cast(b));
            let (product, fused) = (integer::mul_wide(a as u64, b as u64), integer::mul_add_wide(x, y, z, z));
            long[i] = [
                access::cast(sum),
                access::cast(difference),
                access::cast([product.0, product.1]),
                access::cast([fused.0, fused.1, 0, 0]),
            ];
            out[i] = [carry, borrow];
        }
    }
    let (dev, mut rng) = (test_device(), fastrand::Rng::with_seed(4));
    let mut args = vec![[u128::MAX, 1], [0, 1], [u128::MAX, u128::MAX]];
    args.extend((0..300).map(|_| [rng.u128(..), rng.u128(..)]));
    let (mut bytes, mut long, mut out) = (dev.zeros(303)?, dev.zeros(303)?, dev.zeros(303)?);
    compute::launch(&dev, args.len(), &dev.upload(&args)?, &mut bytes, &mut long, &mut out)?;
    let (bytes, long, out) = (bytes.to_vec()?, long.to_vec()?, out.to_vec()?);
    for (i, [a, b]) in args.into_iter().enumerate() {
        let (all, [x, y, z]) = (a.to_le_bytes(), [0, 32, 64].map(|shift| (a >> shift) as u32));
        let dot =
            |of: fn(u8) -> i32| z.wrapping_add_signed((0..4).map(|n| of(all[n]) * of(all[n + 4])).sum());
        let picked = u32::from_le_bytes(std::array::from_fn(|n| all[(z >> (4 * n) & 7) as usize]));
        assert_eq!(bytes[i], [dot(|byte| (byte as i8).into()), dot(i32::from), picked]);
        assert_eq!(integer::byte_permute(x, y, z), picked);
        let product = u128::from(a as u64) * u128::from(b as u64);
        let fused = u128::from(x) * u128::from(y) + 2 * u128::from(z);
        assert_eq!(long[i], [a.wrapping_add(b), a.wrapping_sub(b), product, fused]);
        assert_eq!(out[i], [a.checked_add(b).is_none(), a < b]);
    }
    Ok(())
}

#[test]
fn a_wide_view_moves_16_bytes_at_once_and_checks_its_slice() -> Result<()> {
    #[kernel]
    fn double(x: &[f32], y: &mut [f32]) {
        let x: &[access::Wide<[f32; 4]>] = access::cast_slice(x);
        let y: &mut [access::Wide<[f32; 4]>] = access::cast_slice_mut(y);
        for i in grid_stride(y.len()) {
            let four = x[i];
            y[i] = access::Wide(four.0.map(|x| 2.0 * x));
        }
    }
    let dev = test_device();
    let (x, mut y) = (dev.upload(&(0..12u8).map(f32::from).collect::<Vec<_>>())?, dev.zeros(8)?);
    double::launch(&dev, 2, &x.slice(4..12), &mut y)?;
    assert_eq!(y.to_vec()?, [8.0, 10.0, 12.0, 14.0, 16.0, 18.0, 20.0, 22.0]);
    let ptx = double::kernel().variants()[0].ptx();
    let is_wide =
        |line: &str| [".v4.b32", ".v4.f32", ".v2.b64", ".v2.u64"].iter().any(|form| line.contains(form));
    for access in ["ld.global", "st.global"] {
        assert!(ptx.lines().any(|line| line.contains(access) && is_wide(line)), "{ptx}");
    }

    double::launch(&dev, 2, &x.slice(1..9), &mut y)?;
    assert!(fault(&dev).contains("aligned to 16 bytes"));
    double::launch(&dev, 2, &x.slice(0..9), &mut y)?;
    assert!(fault(&dev).contains("cannot view 36 bytes as elements of 16 bytes"));
    Ok(())
}

#[test]
fn hinted_accesses_are_plain_ones() -> Result<()> {
    #[kernel]
    fn stream(spread: usize, x: &[f32], y: &[u64], out: &mut [f64]) {
        let (i, own) = (thread_idx().x, 100.0);
        access::prefetch(&y[i]);
        access::prefetch(&own);
        let sum = access::load_streaming(&x[i]) + access::load_streaming(&own);
        access::store_streaming(&mut out[i * spread], f64::from(sum) + access::load_past_l1(&y[i]) as f64);
    }
    let run = |dev: &Device, spread| {
        let (x, y, mut out) = (dev.upload(&[0.5, 1.5])?, dev.upload(&[10, 20])?, dev.zeros(2)?);
        stream::launch(dev, Grid::new(1, 2), spread, &x, &y, &mut out)?;
        out.to_vec()
    };
    assert_eq!(run(&test_device(), 1)?, [110.5, 121.5]);
    assert!(run(&Device::checked(), 0).unwrap_err().to_string().contains("data race"));
    let ptx = stream::kernel().variants()[0].ptx();
    assert!(
        ["ld.global.cs", "ld.global.cg", "st.global.cs", "prefetch.global.L2"]
            .iter()
            .all(|hint| ptx.contains(hint)),
        "{ptx}"
    );
    Ok(())
}
