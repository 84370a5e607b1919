//! Slices and arrays.

cases! {
    parts(v: [i32; 6], m: usize, n: usize) in crate::inputs::sequences::<6>(), {
        let mut copy = v;
        let s = &mut copy[..m.min(6)];
    } =>
    &v[m..n];
    &v[m..=n];
    &mut s[n..];
    &s[..n];
    &mut v[..=n];
    (&s[..], s.len(), s.is_empty());
    (v.get(m), v.get(m..n), v.get(m..=n), v.get(..));
    (s.get(n..), s.get(..n), s.get(..=n));
    { if let Some(x) = s.get_mut(n) { *x = 9 } s.get_mut(1..n) };
    (s.first(), s.last(), s.split_first(), s.split_last());
    {
        if let Some((x, rest)) = s.split_first_mut() { *x += rest.last_mut().map_or(7, |y| *y) } s.split_last_mut()
    };
    s.first_mut();
    (s.split_at_checked(n), s.split_at(n));
    s.split_at_mut(n);
    s.split_at_mut_checked(n);
    (s.first_chunk::<2>(), s.last_chunk::<2>(), s.split_first_chunk::<3>(), s.split_last_chunk::<3>());
    (newer!(s.as_array::<3>()), s.as_chunks::<4>(), s.as_rchunks::<4>(), s.as_chunks::<2>().0.as_flattened());
    { s.as_chunks_mut::<2>().0.iter_mut().for_each(|pair| pair.swap(0, 1)); s.last_chunk_mut::<3>() };
    <[i32; 2]>::try_from(&*s).unwrap();
    { let pair: Result<&[i32; 2], _> = v[..n.min(6)].try_into(); pair.ok() };
    (core::slice::from_ref(&m), core::array::from_ref(&n), <&[u8]>::default());
    { fn len(x: impl AsRef<[i32]>) -> usize { x.as_ref().len() } (len(v), len(&v), len(&*s), len(s)) };
    { let t = &v[n.min(6)..]; (*s == *t, *s < *t, (*s).cmp(t), [s == v, v == t, t == [0]]) };
    { let t = &v[n.min(4)..4]; (s.starts_with(t), s.ends_with(t), s.contains(&(n as i32))) };
    (v.map(|x| x as f32 / 2.0), v.each_ref().map(|x| *x > 0), newer!(core::array::repeat::<_, 3>(m)));
    { let mut sum = 0; core::array::from_fn::<_, 6, _>(|i| { sum += v[i]; sum }) };
    { let [x, y, ..] = v.each_mut(); core::mem::swap(x, y); v };
}

cases! {
    changes(v: [i32; 6], m: usize, n: usize) in crate::inputs::sequences::<6>(), {
        let mut other = v.map(|x| x + 20);
    } =>
    { v.swap(m, n); v };
    { v[..m].reverse(); v };
    { v[..m].rotate_left(n); v };
    { v[..m].rotate_right(n); v };
    { v[m..].fill(7); other[..n].fill_with(|| { m += 1; m as i32 }); (v, other) };
    { v[..m].copy_from_slice(&other[..n]); v };
    { v[..m].clone_from_slice(&other[..n]); v };
    { v[..m].swap_with_slice(&mut other[..n]); (v, other) };
    { v.copy_within(m..n, 2); v };
    { v.copy_within(m..=n, 1); v };
    { v.copy_within(m.., n); v };
    { for x in &mut v { *x *= 2 } for x in &mut other[m..] { *x += 1 } (v, other) };
    (ends(v.iter(), m), leaps(v.iter_mut(), n), ends(v.into_iter(), m), leaps(v.into_iter(), n));
    { let mut iter = v.iter(); iter.nth(m); (iter.as_slice(), iter.len(), iter.clone().last(), iter.count()) };
    { let mut iter = v.into_iter(); iter.nth_back(m); (iter.as_slice().digest(1), iter.len()) };
    (ends(v.chunks(n), m), leaps(v.chunks_mut(n), m));
    (ends(v.rchunks(n), m), leaps(v.rchunks_mut(n), m));
    (ends(v.chunks_exact(n), m), leaps(v.chunks_exact_mut(n), m), v.chunks_exact(n).remainder());
    v.chunks_exact_mut(n).into_remainder();
    (ends(v.windows(n), m), newer!(hints(v[..m].array_windows::<3>())));
}

cases! {
    order(v: [i32; 27], m: usize, n: usize) in crate::inputs::sequences::<27>(), {
        let mut pairs: [(i32, usize); 27] = core::array::from_fn(|i| (v[i], i));
        let s = &mut v[..m.min(27)];
        let wanted = (n % 11) as i32 - 4;
    } =>
    { s.sort_unstable(); s };
    { s.sort(); s };
    { s.sort_unstable_by(|a, b| b.cmp(a)); s };
    { pairs.sort_unstable_by_key(|pair| (-pair.0, pair.1)); pairs };
    { pairs.sort_by_key(|pair| pair.0); pairs };
    { pairs.sort_by(|a, b| b.0.cmp(&a.0)); pairs };
    { let (below, nth, above) = s.select_nth_unstable(n); (below.iter().sum::<i32>(), *nth, above.len()) };
    (*s.select_nth_unstable_by(n, |a, b| b.cmp(a)).1, *s.select_nth_unstable_by_key(n, |a| -a).1);
    { let s = &s[..s.len().min(3)]; (s.is_sorted(), s.is_sorted_by(|a, b| a > b), s.is_sorted_by_key(|a| -a)) };
    {
        s.sort_unstable();
        (s.binary_search(&wanted), s.binary_search_by_key(&wanted, |x| x * 2), s.partition_point(|x| *x < wanted))
    };
}

cases! {
    splitting(v: [i32; 6], m: usize, n: usize) in crate::inputs::sequences::<6>(), {
        let mut text = v.map(|x| b"  \ta1 a,,"[(x + 3) as usize]);
        let mut s = &mut v[..m.min(6)];
        let cuts = |x: &i32| *x > 1;
    } =>
    (ends(s.split(cuts), n), ends(s.rsplit_mut(cuts), n));
    (ends(s.split_inclusive(cuts), n), ends(s.chunk_by_mut(|a, b| a <= b), n));
    (hints(s.splitn(n, cuts)), hints(s.rsplitn_mut(n, cuts)));
    (ends(s.rchunks_exact(n), m), s.rchunks_exact_mut(n).into_remainder());
    (s.split_off_first_mut(), s.split_off_last_mut(), s);
    (text[..m.min(6)].trim_ascii(), text.strip_prefix(b" "), text.strip_suffix(&text[n.min(6)..]));
    { let [a, b] = s.get_disjoint_mut([1, n]).unwrap(); (*a, *b) };
    s.get_disjoint_mut([2..=3, n..=1]).map(|[a, b]| (a, b)).ok();
    (s.first().as_slice(), size_of_val(s), size_of_val(&text));
}

// Each clone differs from its source, so these differ if one is made too many or too few.
cases! {
    clones(v: [i32; 4], m: usize, n: usize) in crate::inputs::sequences::<4>(), {
        struct Counted(i32);
        impl Clone for Counted {
            fn clone(&self) -> Self { Counted(self.0 + 1) }
        }
        let mut counted = v.map(Counted);
    } =>
    { counted[..m].fill(Counted(0)); counted.map(|it| it.0) };
    { counted[..m].clone_from_slice(&v.map(Counted)[..n]); counted.map(|it| it.0) };
    { let mut rest = counted.into_iter(); rest.nth(m); items(rest.clone().map(|it| it.0)) };
}
