//! The distance from each place to its nearest city, in a loop that does not change the place's cosine.

use crate::harness::{Bench, Row, Source, Tolerance, uniform};
use anyhow::Result;
use kernel_runtime::prelude::*;

#[kernel(fma)]
fn haversine(
    n: usize,
    cities: usize,
    lat: &[f32],
    lon: &[f32],
    city_lat: &[f32],
    city_lon: &[f32],
    nearest: &mut [f32],
) {
    let i = global_idx().x;
    if i < n {
        let mut best = f32::MAX;
        for j in 0..cities {
            let north = (0.5 * (city_lat[j] - lat[i])).sin();
            let east = (0.5 * (city_lon[j] - lon[i])).sin();
            let a = north * north + lat[i].cos() * city_lat[j].cos() * east * east;
            best = best.min(2.0 * 6371.0 * a.sqrt().asin());
        }
        nearest[i] = best;
    }
}

pub const ROW: Row = Row {
    name: "haversine",
    size: 1 << 20,
    data: "2²⁰ places, 128 cities",
    run,
    twin: Source::fused(include_str!("haversine.cu")),
    ..Row::PORT
};

fn run(bench: &mut Bench) -> Result<()> {
    let dev = bench.dev;
    let n = bench.size;
    let cities = n.min(128);
    let lat = bench.input(uniform(n, 1, -1.0..1.0))?;
    let lon = bench.input(uniform(n, 2, -1.5..1.5))?;
    let city_lat = bench.input(uniform(cities, 3, -1.0..1.0))?;
    let city_lon = bench.input(uniform(cities, 4, -1.5..1.5))?;
    let grid = Grid::new(n.div_ceil(256), 256);
    let distance = |i: usize, j: usize| {
        let level = lat.at(i).cos() * city_lat.at(j).cos() * (lon.at(i) - city_lon.at(j)).cos();
        6371.0 * (lat.at(i).sin() * city_lat.at(j).sin() + level).acos()
    };
    bench.compare(
        bench.filled(n, f32::NAN)?,
        Tolerance { relative: 1e-5, absolute: 1e-2 },
        |nearest| {
            haversine::launch(
                dev,
                grid,
                n,
                cities,
                &lat.buffer,
                &lon.buffer,
                &city_lat.buffer,
                &city_lon.buffer,
                nearest,
            )
        },
        |i| (0..cities).map(|j| distance(i, j)).fold(f64::MAX, f64::min),
    )
}
