//! Iterator adapters, consumers and sources.

cases! {
    positions(v: [i32; 7], m: usize, n: usize) in crate::inputs::sequences::<7>(), {
        let s = &v[..m.min(7)];
        let odd = || v.iter().filter(|x| *x & 1 == 1);
    } =>
    (ends(s.iter().rev(), n), leaps(s.iter().rev(), n));
    (ends(s.iter().enumerate(), n), leaps(s.iter().enumerate(), n));
    ends(v.iter().skip(m), n);
    leaps(v.iter().copied().skip(m), n);
    hints(odd().skip(m));
    hints((2..9).skip(m));
    ends(v.iter().take(m), n);
    leaps(v.iter().cloned().take(m), n);
    hints(odd().take(m));
    hints((3..).take(m));
    (ends(v.iter().step_by(m), n), leaps(v.iter().step_by(m), n % 9));
    ends(v.iter().enumerate().step_by(m), n);
    (ends(v.iter().copied().skip(n).step_by(m), n % 3), leaps(v.iter().zip(v.iter().skip(1)).enumerate().skip(n).step_by(m), n % 3));
    leaps(v.iter().rev().step_by(m), n % 9);
    hints(odd().step_by(m));
    (ends((250..255u8).step_by(m), n), leaps((-4..9).step_by(m), n % 9), ends((250..=255u8).step_by(m), n % 9));
    (items((m as u8 as u32..).step_by(n % 5)), items((0..m).rev().step_by(n)), (m % 9..).nth(n % 9));
    (ends(s.iter().zip(v.iter().rev()), n), leaps(s.iter().zip(0..5), n), hints(s.iter().zip(odd())));
    (hints(core::iter::zip(v, s).zip(n % 9..)), ends(v.iter().skip(m).take(3).zip(s), n));
    (ends(s.iter().chain(&v[4..]), n), newer!(leaps(core::iter::chain(s, &v), n)));
    items(s.iter().enumerate().skip(n).zip((0..9).rev().take(m)).zip(v.iter().copied().rev()));
    (hints(s.iter().cycle()), hints(odd().cycle()));
    {
        let mut iter = v.iter();
        (items(iter.by_ref().take(m)), items(iter.by_ref().zip(0..n)), hints(&mut iter))
    };
    ((m..n).count(), (m..n).last(), (m..=n).min(), (m..=n).max());
    (s.iter().zip(v).len(), s.iter().skip(n).len(), s.iter().rev().enumerate().len(), (m..n).len());
}

cases! {
    adapters(v: [i32; 7], m: usize, n: usize) in crate::inputs::sequences::<7>(), {
        use core::iter;
        let s = &v[..m.min(7)];
        let k = (n % 7) as i32 - 3;
    } =>
    (ends(s.iter().map(|x| x * k), n), ends(s.iter().filter(|x| **x > k), n));
    ends(s.iter().filter_map(|x| k.checked_div(*x)), n);
    (hints(s.iter().take_while(|x| **x > k)), hints(s.iter().skip_while(|x| **x > k)));
    hints(s.iter().map_while(|x| k.checked_rem(*x)).fuse());
    hints(s.iter().scan(k, |sum, x| { *sum += x; (*sum < 6).then_some(*sum) }));
    (items(s.iter().flat_map(|x| k..*x)), items(s.iter().flat_map(|x| k..*x).rev()));
    items(s.chunks(3).flatten().clone());
    items(s.iter().map(|x| k.checked_div(*x)).flatten());
    items([v, v].into_iter().flatten());
    { let mut nested = s.iter().flat_map(|x| [*x, k]); (nested.next(), nested.next_back(), items(nested)) };
    {
        let mut p = s.iter().peekable();
        (p.peek().copied(), p.next_if(|x| **x > k), p.next_if_eq(&&1), ends(p, n))
    };
    { let mut p = s.iter().copied().peekable(); if let Some(x) = p.peek_mut() { *x = k } hints(p.clone()) };
    (ends(iter::once(k), n), hints(iter::empty::<u8>()), hints(iter::repeat(k)), ends(iter::repeat_n(k, m), n));
    newer!(iter::repeat(k).count());
    hints(iter::repeat_with(|| { m = m.wrapping_mul(3); m }));
    hints(iter::from_fn(|| { m /= 2; (m > 0).then_some(m) }));
    hints(iter::successors(Some(m), |x| x.checked_sub(n)));
}

cases! {
    consumers(v: [i32; 7], m: usize, n: usize) in crate::inputs::sequences::<7>(), {
        use core::ops::ControlFlow;
        let (s, t) = (&v[..m.min(7)], &v[..n.min(7)]);
        let k = (n % 7) as i32 - 3;
        let all = || s.iter().copied();
    } =>
    (all().count(), all().last(), all().nth(n), all().reduce(|a, b| a * 3 - b));
    (all().fold(k, |a, b| a * 3 - b), all().rfold(k, |a, b| a * 3 - b));
    (all().sum::<i32>(), s.iter().sum::<i32>(), all().product::<i32>(), s.iter().product::<i32>());
    all().map(|x| k.checked_div(x)).sum::<Option<i32>>();
    all().map(|x| if x < 4 { Ok(x) } else { Err(x) }).product::<Result<i32, i32>>();
    all().try_fold(k, |a, b| a.checked_div(b));
    all().try_rfold(k, |a, b| if b == k { Err(a) } else { Ok(a + b) });
    all().try_for_each(|x| if x > k { ControlFlow::Break(x) } else { ControlFlow::Continue(()) }).break_value();
    { let mut rest = all(); (rest.any(|x| x == k), rest.all(|x| x > k), items(rest)) };
    (all().find(|x| *x > k), all().rfind(|x| *x > k), all().find_map(|x| k.checked_div(x)));
    (all().position(|x| x > k), all().rposition(|x| x > k), all().min(), s.iter().max());
    (all().enumerate().min_by_key(|p| p.1), all().enumerate().max_by_key(|p| p.1));
    (all().enumerate().min_by(|p, q| p.1.cmp(&q.1)), all().enumerate().max_by(|p, q| p.1.cmp(&q.1)));
    (s.iter().cmp(t), s.iter().rev().partial_cmp(t), s.iter().eq(t), s.iter().ne(t));
    [s.iter().lt(t), s.iter().le(t), s.iter().gt(t), s.iter().ge(t)];
    {
        struct Mixed(u64);
        impl FromIterator<i32> for Mixed {
            fn from_iter<I: IntoIterator<Item = i32>>(iter: I) -> Self { Mixed(items(iter)) }
        }
        all().map(|x| (x < 5).then_some(x)).collect::<Option<Mixed>>().map(|mixed| mixed.0)
    };
    (ends(core::iter::repeat(1).take(s.len()), 5), hints(core::iter::once_with(|| t.len())));
    (all().is_sorted(), all().is_sorted_by(|a, b| a != b), all().is_sorted_by_key(|x| x / 4));
}

// Each closure's calls go into `log`, so these differ if any is made too often, too seldom or out of turn.
cases! {
    order_of_calls(v: [i32; 7], m: usize, n: usize) in crate::inputs::sequences::<7>(), {
        let mut log = 1;
        let mut seen = v.iter().inspect(|x| log = mix(log, **x as u64));
    } =>
    (seen.skip(m).take(n).count(), log);
    (seen.skip(m).nth(n), log);
    (seen.take(m).nth(n), log);
    (seen.take(m).next_back(), log);
    (seen.step_by(m).nth(n % 9), log);
    (seen.zip(0..m).last(), log);
    ((0..m).zip(seen).last(), log);
    (seen.zip(0..m.min(9)).next_back(), log);
    (seen.rev().enumerate().nth(n), log);
    (seen.take_while(|x| **x < 4).last(), log);
    (seen.peekable().peek().is_some(), log);
    (seen.eq(&v[..m.min(7)]), log);
    (seen.chain(&v).nth(n), log);
    (seen.skip(m).nth_back(n), log);
    (seen.take(m).nth_back(n), log);
    (seen.skip(m).last(), log);
    (v.iter().map(|x| log = mix(log, *x as u64)).zip(0..m).count(), log);
    (v.iter().map(|x| log = mix(log, *x as u64)).rev().zip(0..m).next(), log);
    (v.iter().map(|x| log = mix(log, *x as u64)).skip(m).take(n).next(), log);
}

// Skipping, counting and finding the last item, in the middle of an iteration too.
cases! {
    skipping(v: [i32; 7], m: usize, n: usize) in crate::inputs::sequences::<7>(), {
        use core::iter;
        let s = &v[..m.min(7)];
        let (j, k) = (m.min(8), n % 9);
        fn rest<T: Digest, I: Iterator<Item = T> + Clone>(mut iter: I, n: usize) -> u64 {
            (iter.nth(n), iter.clone().count(), iter.clone().last(), items(iter)).digest(1)
        }
        /// Makes the iterator say how many of the skipped items it lacks.
        fn chained<T: Digest + Clone, I: DoubleEndedIterator<Item = T> + Clone>(iter: I, n: usize) -> u64 {
            leaps(iter.clone().chain(iter.clone()).chain(iter), n)
        }
        let letters = '\u{d7fc}'..char::from_u32(0xe000 + j as u32).unwrap();
    } =>
    (chained(s.iter().copied().enumerate().rev(), n), chained(v.iter().skip(m), k), chained(v.iter().take(m), k));
    (chained(s.iter().zip(2..7), k), chained(0..j as i128, k), chained(iter::repeat_n(m, j), k));
    (chained(v.iter().map(|x| x + 1).skip(m), k), chained(v.iter().map(|x| x + 1).enumerate().take(m), k));
    (leaps(v.iter().step_by(j + 1), n), leaps((3..40).step_by(j + 1), n), leaps((250..=255u8).step_by(j + 1), n));
    (rest(s.iter().map(|x| x + 1).step_by(2), n), rest(s.iter().chain(&v).fuse(), k), rest(v.iter().cloned().skip(m), k));
    (rest(s.iter().copied().enumerate(), k), rest(iter::repeat_n(m, j), k), rest(s.iter().flat_map(|x| 0..*x), k));
    { let mut p = s.iter().peekable(); p.peek(); (p.clone().count(), p.clone().last(), rest(p, k)) };
    { let mut f = s.iter().flat_map(|x| 0..*x); (f.nth_back(k), f.nth(k % 3), f.nth_back(1), rest(f, 0)) };
    (s.iter().cycle().nth(3 * k), s.iter().filter(|x| **x > 0).cycle().nth(3 * k), leaps(s.iter().fuse(), k));
    (leaps(letters.clone(), k), rest(letters.clone(), k), leaps(letters.start..=letters.end, k), items(letters.end..letters.start));
}

// Each would run for centuries if it took a step for each item.
cases! {
    constant_time(v: [i32; 1], m: usize, n: usize) in crate::inputs::sequences::<1>(), {
        use core::iter;
        const MAX: usize = usize::MAX;
        let far = (m % 4 + 1) << 60;
        let all = || 0..MAX - n % 4;
        let mut units = [(); MAX];
    } =>
    ((0..i64::MAX).step_by(3).nth(far), (0..isize::MAX).step_by(3).nth_back(far), (0..=u128::MAX).step_by(far).nth(9), (5u64..).step_by(3).nth(far));
    (all().skip(far).count(), all().skip(far).last(), all().skip(9).nth_back(far), all().take(far).nth_back(far - 2));
    (all().chain(all()).nth(MAX), all().chain(0..3).nth_back(far), (0..far).chain(0..far).count(), all().chain(0..0).last());
    (all().enumerate().count(), all().fuse().nth(far), all().fuse().count(), all().is_sorted());
    (all().peekable().nth(far), all().peekable().count(), all().peekable().last(), all().rev().step_by(2).nth(far));
    ([0..far, 0..far].into_iter().flatten().nth(far + 1), (0..2).flat_map(|_| 0..far).count(), (0..2).flat_map(|_| 0..far).last());
    (iter::repeat_n(m, MAX).nth(far), iter::repeat_n(m, far).count(), iter::repeat(m).take(MAX).nth_back(far), (0..far).cycle().nth(MAX));
    (units[far..].iter().copied().count(), units.iter().copied().last(), units.chunks(2).skip(far).len());
    { units.copy_within(1.., 0); units.rotate_left(far); units.sort_unstable(); units.copy_from_slice(&[(); MAX]); units.len() };
    [[(); MAX]; 2][..m.min(2)].as_flattened().len();
}
