//! `Option`, `Result`, comparison, characters and `mem`.

cases! {
    options(a: i32, b: i32, c: i32) in crate::inputs::triples(&[-1, 0, 1, 2]), {
        let (mut x, y) = ((a > 0).then_some(a), (b > 0).then(|| b + 10));
    } =>
    (x.is_some(), x.is_none(), x.is_some_and(|v| v > c), x.is_none_or(|v| v > c));
    x.unwrap();
    x.expect("no x");
    (x.unwrap_or(c), x.unwrap_or_else(|| c), x.unwrap_or_default(), Option::<u8>::default());
    x.map(|v| v * c);
    x.map_or(b, |v| v * c);
    x.map_or_else(|| b, |v| v * c);
    x.inspect(|v| c += v).map(|v| v + c);
    (x.ok_or(c), x.ok_or_else(|| c), x.and(y), x.and_then(|v| v.checked_div(c)));
    (x.filter(|v| *v > c), x.or(y), x.or_else(|| y), x.xor(y));
    (x.zip(y), x.zip(y).unzip(), Some(x).flatten(), x.map(|_| y.ok_or(c)).transpose());
    (x.as_ref().copied(), x.as_mut().cloned(), x.as_ref().as_deref().cloned(), Option::<i32>::from(c));
    (*x.insert(c), x);
    (*x.get_or_insert(c), x);
    (*x.get_or_insert_with(|| c), x);
    (*x.get_or_insert_default(), x);
    (x.take(), x);
    (x.take_if(|v| { *v += c; *v > 1 }), x);
    (x.replace(c), x);
    { x.iter_mut().for_each(|v| *v += c); (hints(x.iter()), ends(x.into_iter(), 1), items(&y)) };
    (x == y, x < y, x.cmp(&y), x.max(y));
    (|| Some(x? + y?))();
}

cases! {
    results(a: i32, b: i32, c: i32) in crate::inputs::triples(&[-1, 0, 1, 2]), {
        use core::ops::ControlFlow;
        let mut x: Result<i32, i8> = if a > 0 { Ok(a) } else { Err(a as i8) };
        let y: Result<i32, i8> = if b > 0 { Ok(b + 10) } else { Err(b as i8 - 10) };
        let flow = if a > 0 { ControlFlow::Continue(b) } else { ControlFlow::Break(c) };
    } =>
    (x.is_ok(), x.is_err(), x.is_ok_and(|v| v > c), x.is_err_and(|e| e < 0));
    (x.ok(), x.err(), x.as_ref().copied().map_err(|e| *e), x.as_mut().cloned().ok());
    x.unwrap();
    x.expect("no x");
    x.unwrap_err();
    x.expect_err("an x");
    (x.unwrap_or(c), x.unwrap_or_else(i32::from), x.unwrap_or_default());
    (x.map(|v| v * c), x.map_or(b, |v| v * c), x.map_or_else(i32::from, |v| v * c), x.map_err(|e| e - 1));
    (x.inspect(|v| c += v), x.inspect_err(|e| b += *e as i32), b, c);
    (x.and(y), x.and_then(|v| y.map(|w| v + w)), x.or(y), x.or_else(|e| y.map_err(|f| e + f)));
    (newer!(x.map(|_| y).flatten()), x.map(|_| y.ok()).transpose(), items(x), items(x.iter()));
    (x == y, x < y, x.cmp(&y));
    (|| -> Result<i32, i64> { Ok(x? + y?) })();
    flow.is_break();
    flow.is_continue();
    flow.map_break(|v| v + 1).break_value();
    flow.map_continue(|v| -v).continue_value();
    (|| ControlFlow::<i32, i32>::Continue(flow? + 1))() == flow;
}

cases! {
    comparisons(a: i32, b: i32, c: i32) in crate::inputs::triples(&[-1, 0, 1, 2]), {
        use core::cmp::{self, Ordering, Reverse};
        use core::marker::PhantomData;
        use core::mem;
        let (p, q, order) = ((a, b), (b, c), a.cmp(&b));
        let nan = |v: i32| if v < 0 { f32::NAN } else { v as f32 };
    } =>
    [order.is_eq(), order.is_ne(), order.is_lt(), order.is_le(), order.is_gt(), order.is_ge()];
    (order.reverse(), order.then(b.cmp(&c)), order.then_with(|| c.cmp(&b)), order < Ordering::Equal);
    (Reverse(a).cmp(&Reverse(b)), Reverse(a) < Reverse(b), cmp::min(p, q), cmp::max(p, q));
    (cmp::min_by(p, q, |p, q| p.0.cmp(&q.0)), cmp::max_by(p, q, |p, q| p.0.cmp(&q.0)));
    (cmp::min_by_key(p, q, |p| p.0), cmp::max_by_key(p, q, |p| p.0));
    { let mut log = 0; (cmp::min_by_key(a, b, |v| { log = log * 7 + v; *v }), log) };
    { let mut log = 0; (cmp::max_by_key(a, b, |v| { log = log * 7 + v; *v }), log) };
    (c, a).clamp(p, q);
    [p == q, p != q, p < q, p <= q, p > q, p >= q, (a, b, c) < (c, b, a), () == ()];
    { let (p, q) = ((nan(a), nan(b)), (nan(b), nan(c))); (p.partial_cmp(&q), p <= q, p >= q, p == q) };
    { let (p, q) = ([nan(a), nan(b)], [nan(b), nan(c)]); (p.partial_cmp(&q), p <= q, p >= q, p != q) };
    ([a, b].cmp(&[b, c]), (a > 0).cmp(&(b > 0)), (a > 0).max(b > 0), &(a > 0) ^ (b > 0));
    (<(i32, bool, f32)>::default(), <[u8; 3]>::default(), <[i32; 2]>::from(p), <(i32, i32)>::from([b, c]));
    [(a..b).contains(&c), (a..=b).contains(&c), (a..).contains(&c), (..b).contains(&c), (..=b).contains(&c)];
    [(a..b).is_empty(), (a..=b).is_empty(), (nan(a)..=nan(b)).contains(&nan(c)), (a..b) == (b..c)];
    {
        fn has(r: impl core::ops::RangeBounds<i32>, v: i32) -> bool { r.contains(&v) }
        [has(a..b, c), has(a..=b, c), has(.., c)]
    };
    { let range = a..=b; (*range.start(), *range.end(), range.into_inner()) };
    { mem::swap(&mut a, &mut b); (mem::replace(&mut a, c), mem::take(&mut b), a, b) };
    (size_of::<[u16; 3]>(), align_of::<u64>(), size_of::<PhantomData<u64>>(), core::hint::black_box(a));
    (mem::discriminant(&order) == mem::discriminant(&b.cmp(&c)), core::convert::identity(b));
}

cases! {
    characters(a: u32, b: u32, radix: u32) in crate::inputs::codes(), {
        let mut x = char::from_u32(a).unwrap_or(char::REPLACEMENT_CHARACTER);
        let y = char::from_u32(b).unwrap_or(char::MAX);
        let mut byte = a as u8;
    } =>
    (x, y, char::default(), (u8::try_from(x).ok(), u16::try_from(x).ok()));
    char::try_from(a).unwrap();
    (x.to_digit(radix), x.is_digit(radix));
    char::from_digit(a % 41, radix);
    (x.len_utf8(), x.len_utf16(), x.is_control(), x.is_whitespace());
    [x.is_ascii(), x.is_ascii_alphabetic(), x.is_ascii_uppercase(), x.is_ascii_lowercase()];
    [x.is_ascii_alphanumeric(), x.is_ascii_digit(), x.is_ascii_hexdigit()];
    [x.is_ascii_punctuation(), x.is_ascii_graphic()];
    [x.is_ascii_whitespace(), x.is_ascii_control(), x.eq_ignore_ascii_case(&y), byte.is_ascii_alphabetic()];
    (x.to_ascii_uppercase(), x.to_ascii_lowercase(), byte.to_ascii_uppercase(), byte.to_ascii_lowercase());
    { x.make_ascii_uppercase(); byte.make_ascii_lowercase(); (x, byte) };
    {
        let mut text = [byte, b'q'];
        text.make_ascii_uppercase();
        (text, text.is_ascii(), text.eq_ignore_ascii_case(b"aq"))
    };
    (x.cmp(&y), 'a'.clamp(x, y));
    (ends(x..y, radix as usize), ends(x..=y, radix as usize));
}

cases! {
    printing(a: i32, b: i32, c: i32) in crate::inputs::triples(&[-1, 0, 1]), {
        #[derive(Debug, PartialEq)]
        struct Point { x: f32, tag: (char, bool) }
        #[derive(Debug, PartialEq)]
        enum Shape { Empty, Dot(Point, u8), Line { from: Option<i32>, to: [i32; 2] } }
        let shape = match a {
            0 => Shape::Empty,
            1 => Shape::Dot(Point { x: b as f32, tag: ('é', c > 0) }, 3),
            _ => Shape::Line { from: b.checked_div(c), to: [b, c] },
        };
    } =>
    Err::<u8, _>(shape).unwrap();
    assert_eq!(a.checked_div(b), b.checked_div(c));
    assert_ne!(a.cmp(&b), b.cmp(&c), "with {:5?}", core::cmp::Reverse(a));
}

// What a user writes must find the user's item, or infer as it does against the real `core`.
cases! {
    habits(a: i32, b: i32, c: i32) in crate::inputs::triples(&[-2, 0, 3]), {
        use core::f32;

        trait Own {
            const ZERO: Self;
            fn abs(self) -> u32;
        }
        impl Own for u32 {
            const ZERO: u32 = 7;
            fn abs(self) -> u32 { self + 1 }
        }
        struct Countdown(i32);
        impl Iterator for Countdown {
            type Item = i32;
            fn next(&mut self) -> Option<i32> { self.0 -= 1; (self.0 > -5).then_some(self.0) }
        }
        fn evens(n: i32) -> core::iter::StepBy<core::ops::Range<i32>> { (0..n).step_by(2) }
        let (v, twice) = ([a, b, c], |x: i32| x * 2);
    } =>
    (u32::ZERO, (a as u32).abs(), f32::consts::PI, v.iter().map(|&x| x as f32).fold(f32::MIN, f32::max));
    (items(v.into_iter().map(&twice)), v.map(i32::abs), v.iter().copied().map(i64::from).reduce(i64::max));
    (hints(Countdown(a).step_by(2).zip(v)), items(Countdown(b).skip(1).take(3)), items(evens(c)));
    { let mut sum = 0; let mut add = |x| sum += x; v.into_iter().for_each(&mut add); add(a); sum };
    { let mut sum = 0.0; for x in &v.map(|x| x as f64) { sum += x * x } sum };
    u32::from_le_bytes((a as u64).to_be_bytes()[4..].try_into().unwrap());
    { let total: i32 = v.iter().map(|x| x * 2).sum(); (total, 1.max(a), a.pow(2), (0..3).map(|i| v[i]).max()) };
    v.iter().map(|&x| x as f32).enumerate().max_by(|p, q| p.1.partial_cmp(&q.1).unwrap()).map(|(i, _)| i);
    {
        use core::hash::Hasher;
        struct Mixer(u64);
        impl Hasher for Mixer {
            fn finish(&self) -> u64 { self.0 }
            fn write(&mut self, bytes: &[u8]) { self.0 = bytes.digest(self.0) }
        }
        let mut mixer = Mixer(1);
        mixer.write_i16(a as i16);
        mixer.finish()
    };
    (Option::<&i32>::from(&Some(a)).copied(), items(&u8::try_from(b)), (a, 1, 2, 3, 4, 5, 6, 7, b) < (c, 1, 2, 3, 4, 5, 6, 7, 0));
    { let mut w = v.map(|x| x as f32); w.sort_by(f32::total_cmp); w };
}
