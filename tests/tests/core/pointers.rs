//! Raw pointers and the other `unsafe` functions.
#![allow(clippy::undocumented_unsafe_blocks, reason = "`i` and `j` are below 4, so all stays within `v`")]

cases! {
    raw(v: [i32; 8], m: usize, n: usize) in crate::inputs::sequences::<8>(), {
        use core::mem::{self, MaybeUninit};
        use core::{ptr, slice};
        let (i, j) = (m % 4, n % 4);
        let p = v.as_mut_ptr();
        let q = p.cast_const();
    } =>
    unsafe { (*p.add(i), q.add(7).sub(j).read(), *q.add(4).offset(-(j as isize)), *q.byte_add(4 * i)) };
    unsafe { (*q.wrapping_add(i + j).wrapping_sub(j), *q.wrapping_byte_offset(8), ptr::read(q.add(j))) };
    unsafe { (q.add(i).offset_from(q.add(j)), q.add(i).offset_from_unsigned(q), q.add(i).byte_offset_from(q)) };
    unsafe { [q.add(i) == q.add(j), q.add(i) < q.add(j), ptr::eq(p.add(i), q), ptr::addr_eq(p, q.add(j))] };
    (ptr::eq(&v[..i], &v[..j]), ptr::from_ref(&v[i..]) != &v[j..], Some(&raw const v[..i]) == Some(&v[..j]));
    (q.is_null(), ptr::null::<u8>().is_null(), q.is_aligned(), q.wrapping_byte_add(i).is_aligned());
    unsafe { (q.as_ref(), ptr::null_mut::<i32>().as_mut(), *ptr::from_ref(&m)) };
    unsafe { p.add(i).write(9); ptr::write(p.add(j + 4), 8); (p.add(j).replace(7), v) };
    unsafe { p.add(i).swap(p.add(j)); ptr::swap_nonoverlapping(p, p.add(4), i); v };
    unsafe { ptr::copy(q.add(i), p.add(j), 4); v };
    unsafe { p.add(4).copy_from_nonoverlapping(q, i); p.write_bytes(0xa5, j); v };
    unsafe { p.byte_add(j).write_unaligned(0x0102_0304); (q.byte_add(i).cast::<u64>().read_unaligned(), v) };
    unsafe { (slice::from_raw_parts(q.add(i), j), ptr::slice_from_raw_parts(q, i).len()) };
    unsafe {
        *v.get_unchecked_mut(j) = 9;
        (v.get_unchecked(i), v.get_unchecked(i..i + j), v.split_at_unchecked(j))
    };
    unsafe { (mem::transmute::<[i32; 8], [u64; 4]>(v), mem::zeroed::<[u16; 3]>()) };
    unsafe {
        let mut x = MaybeUninit::uninit();
        *x.write(m) ^= n;
        (x.assume_init(), MaybeUninit::<u32>::zeroed().assume_init())
    };
    unsafe { (i.unchecked_add(j), (i as f32 * 1.5).to_int_unchecked::<u8>(), Some(i).unwrap_unchecked()) };
}

// Copies are untyped: they keep padding, and a byte that is no `bool`.
cases! {
    untyped(v: [i32; 8], m: usize, n: usize) in crate::inputs::sequences::<8>(), {
        use core::mem::MaybeUninit;
        use core::ptr;
        #[repr(C)]
        struct Padded(u32, bool);
        let (i, j) = (m % 3, n % 3);
        let padded = v.as_mut_ptr().cast::<Padded>();
        let flags = padded.cast::<bool>();
    } =>
    unsafe { ptr::copy(flags.add(i), flags.add(j), 9); v };
    unsafe { padded.add(i).copy_to(padded.add(j), 2); v };
    unsafe { padded.byte_add(4 * i).copy_from(padded.byte_add(4 * j), 3); v };
    unsafe { ptr::copy_nonoverlapping(padded, padded.add(2), i); v };
    unsafe { ptr::swap_nonoverlapping(padded, padded.add(2), i); flags.swap(flags.add(4 * j)); v };
    unsafe { ptr::swap(padded.cast::<[i32; 3]>().byte_add(4 * i), padded.cast::<[i32; 3]>().byte_add(4 * j)); v };
    unsafe { let byte = flags.add(4 * i).cast::<MaybeUninit<bool>>().read(); *byte.as_ptr().cast::<u8>() };
    unsafe { let Padded(number, flag) = MaybeUninit::zeroed().assume_init(); (number, flag) };
    unsafe { ptr::copy(flags.cast::<()>(), flags.add(i).cast(), usize::MAX); v };
}

cases! {
    other_pointers(v: [i32; 8], m: usize, n: usize) in crate::inputs::sequences::<8>(), {
        use core::ptr::{self, NonNull};
        let (i, j) = (m % 4, n % 4);
        let p = NonNull::from(&mut v).cast::<i32>();
        #[repr(align(16))]
        struct Aligned([u8; 48]);
        let mut bytes = Aligned(core::array::from_fn(|at| at as u8));
    } =>
    unsafe { p.add(i).write(9); *p.add(7).sub(j).as_mut() += 1; (*p.offset(1).as_ref(), p.add(i).offset_from(p), v) };
    unsafe { p.add(i).swap(p.add(j)); p.copy_to(p.add(i), 4); (p.add(i) < p.add(j), p.add(i).cmp(&p.add(j)), v) };
    (NonNull::new(ptr::null_mut::<u8>()).is_none(), NonNull::<u64>::dangling().addr().get(), <*const u8>::default().is_null());
    unsafe { let part = NonNull::slice_from_raw_parts(p, i); (part.len(), part.as_ref(), NonNull::new(part.as_ptr()) == Some(part)) };
    unsafe { p.add(i).write_volatile(5); ptr::write_volatile(p.as_ptr().add(j).cast(), 1.5f32); (p.add(j).read_volatile(), v) };
    unsafe { p.add(i).cast::<[i32; 3]>().write_volatile([7, 8, 9]); (ptr::read_volatile(&v), ptr::read_volatile(&m)) };
    unsafe { (bytes.0[i..].as_ptr().align_offset(8), bytes.0[i..].as_ptr().cast::<[u8; 6]>().align_offset(4 << j.min(2))) };
    unsafe { bytes.0[i..40 + j].align_to::<u32>() };
    unsafe { let (before, middle, after) = bytes.0[i..].as_chunks_mut::<3>().0.align_to_mut::<u16>(); (before, middle, after) };
    (-core::num::NonZero::new(v[i] | 1).unwrap()).get();
}
