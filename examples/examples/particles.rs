//! Two fluids of soft particles in a box. Each step sorts them into a cell list, so that one meets only its neighbours.
//!
//! The physics is plain Rust with glam. The host runs the same functions, and must get the same bits.

use clap::{Parser, ValueEnum};
use glam::{IVec2, Vec2, Vec3};
use indicatif::{ProgressBar, ProgressIterator};
use kernel_examples::picture::write_png;
use kernel_runtime::prelude::*;
use std::num::{NonZeroU16, NonZeroU32};
use std::path::PathBuf;

/// Lets a heavy fluid sink through a light one.
#[derive(Parser)]
struct Options {
    /// Particles
    #[arg(long, default_value = "6000")]
    count: NonZeroU32,
    /// Steps of time
    #[arg(long, default_value = "300")]
    steps: usize,
    /// What is at the left and the right
    #[arg(long, default_value = "walls")]
    sides: Sides,
    /// Pixels along a side of the picture
    #[arg(long, default_value = "400")]
    size: NonZeroU16,
    /// The picture to write
    #[arg(long, value_name = "PNG", default_value = "particles.png")]
    picture: PathBuf,
}

#[derive(Clone, Copy, ValueEnum)]
enum Sides {
    /// Particles bounce
    Walls,
    /// What leaves on one side comes back on the other
    Open,
}

#[derive(Clone, Copy, PartialEq)]
struct Particle {
    position: Vec2,
    velocity: Vec2,
    is_heavy: bool,
}

/// A square of `cells` by `cells`. A particle reaches as far as a cell is wide.
#[derive(Clone, Copy)]
struct World {
    cells: i32,
    sides: Sides,
    gravity: Vec2,
}

const DT: f32 = 0.04;
const STIFFNESS: f32 = 60.0;
const FRICTION: f32 = 0.6;

impl World {
    fn cell_count(self) -> usize {
        (self.cells * self.cells) as usize
    }

    fn cell_at(self, position: Vec2) -> IVec2 {
        position.as_ivec2().clamp(IVec2::ZERO, IVec2::splat(self.cells - 1))
    }

    fn cell_of(self, particle: Particle) -> u32 {
        let cell = self.cell_at(particle.position);
        (cell.y * self.cells + cell.x) as u32
    }

    fn confine(self, mut particle: Particle) -> Particle {
        let side = self.cells as f32;
        if let Sides::Open = self.sides {
            particle.position.x = particle.position.x.rem_euclid(side);
        }
        let inside = particle.position.clamp(Vec2::ZERO, Vec2::splat(side));
        particle.velocity =
            Vec2::select(inside.cmpeq(particle.position), particle.velocity, -0.5 * particle.velocity);
        Particle { position: inside, ..particle }
    }
}

/// Particles in the order of their cells. Those of cell `c` are `starts[c]..starts[c + 1]`.
#[device]
#[derive(Clone, Copy)]
struct CellList<'a> {
    world: World,
    particles: &'a [Particle],
    starts: &'a [u32],
}

impl CellList<'_> {
    /// Visits the particles in the nine cells around `position`. Three in a row are adjacent in memory.
    fn for_each_near(self, position: Vec2, mut visit: impl FnMut(Particle)) {
        let (cell, cells) = (self.world.cell_at(position), self.world.cells);
        for row in (cell.y - 1).max(0)..(cell.y + 2).min(cells) {
            let start = |column: i32| self.starts[(row * cells + column.clamp(0, cells)) as usize] as usize;
            self.particles[start(cell.x - 1)..start(cell.x + 2)].iter().copied().for_each(&mut visit);
        }
    }

    fn advanced(self, mut own: Particle) -> Particle {
        let mut force = Vec2::ZERO;
        self.for_each_near(own.position, |other| {
            let apart = own.position - other.position;
            let overlap = (1.0 - apart.length()).max(0.0);
            force += overlap
                * (STIFFNESS * overlap * apart.normalize_or_zero()
                    + FRICTION * (other.velocity - own.velocity));
        });
        own.velocity += DT * (self.world.gravity + force / if own.is_heavy { 3.0 } else { 1.0 });
        own.position += DT * own.velocity;
        self.world.confine(own)
    }

    fn colour(self, position: Vec2) -> Vec3 {
        let (mut light, mut cover) = (Vec3::splat(0.02), 0.0);
        self.for_each_near(position, |particle| {
            let tint = if particle.is_heavy { Vec3::new(0.9, 0.45, 0.1) } else { Vec3::new(0.1, 0.45, 0.9) };
            let share = (1.0 - particle.position.distance(position)).max(0.0);
            light += share * tint;
            cover += share;
        });
        light / (cover + 0.5)
    }
}

#[kernel]
fn advance(list: CellList<'_>, next: &mut [Particle]) {
    grid_stride(next.len()).for_each(|i| next[i] = list.advanced(list.particles[i]));
}

#[kernel]
fn paint(list: CellList<'_>, mut image: nd::ViewMut<'_, [u8; 3], 2>) {
    let (row, column) = (global_idx().y, global_idx().x);
    if image.contains([row, column]) {
        let pixel = Vec2::new(column as f32, (image.rows() - 1 - row) as f32) + 0.5;
        let colour = list.colour(pixel * list.world.cells as f32 / image.rows() as f32);
        image[[row, column]] = colour.to_array().map(|light| (light.sqrt() * 255.0) as u8);
    }
}

struct Simulation {
    world: World,
    particles: Buffer<Particle>,
    sorted: Buffer<Particle>,
    counts: Buffer<u32>,
    starts: Buffer<u32>,
}

impl Simulation {
    fn new(dev: &Device, world: World, particles: &[Particle]) -> kernel_runtime::Result<Simulation> {
        let particles = dev.upload(particles)?;
        let (counts, starts) = (dev.uninit(world.cell_count() + 1)?, dev.uninit(world.cell_count() + 1)?);
        Ok(Simulation { world, sorted: particles.to_buffer()?, particles, counts, starts })
    }

    fn sort_into_cells(&mut self, dev: &Device) -> kernel_runtime::Result<()> {
        let Simulation { world, particles, sorted, counts, starts } = self;
        let world = *world;
        algorithms::sort_by_key!(Particle => u32; dev, particles, sorted, |it| world.cell_of(it); world: World)?;
        algorithms::histogram!(Particle => u32; dev, sorted, counts, |it| world.cell_of(it) as usize; world: World)?;
        algorithms::exclusive_scan!(u32; dev, counts, starts, 0, |a, b| a + b)
    }

    fn step(&mut self, dev: &Device) -> kernel_runtime::Result<()> {
        self.sort_into_cells(dev)?;
        let list = Args::<CellList> { world: self.world, particles: &self.sorted, starts: &self.starts };
        advance::launch(dev, self.sorted.len(), list, &mut self.particles)
    }

    fn picture(&mut self, dev: &Device, size: usize) -> kernel_runtime::Result<Vec<[u8; 3]>> {
        self.sort_into_cells(dev)?;
        let list = Args::<CellList> { world: self.world, particles: &self.sorted, starts: &self.starts };
        let mut image = nd::Array::from_shape([size, size], dev.uninit(size * size)?);
        paint::launch(dev, [size, size], list, image.view_mut())?;
        image.to_vec()
    }
}

fn step_on_host(world: World, mut particles: Vec<Particle>) -> Vec<Particle> {
    particles.sort_by_key(|&particle| world.cell_of(particle));
    let start = |cell: usize| particles.partition_point(|&it| (world.cell_of(it) as usize) < cell) as u32;
    let starts: Vec<u32> = (0..=world.cell_count()).map(start).collect();
    let list = CellList { world, particles: &particles, starts: &starts };
    particles.iter().map(|&particle| list.advanced(particle)).collect()
}

/// The heavy fluid starts on top.
fn scatter(world: World, count: u32) -> Vec<Particle> {
    let (mut rng, side) = (fastrand::Rng::with_seed(1), world.cells as f32);
    let particle = |_| {
        let place = Vec2::new(rng.f32(), rng.f32());
        let is_heavy = place.y > 0.5 + 0.05 * (12.0 * place.x).cos();
        Particle { position: place * side, velocity: Vec2::ZERO, is_heavy }
    };
    (0..count).map(particle).collect()
}

fn main() -> anyhow::Result<()> {
    let options = Options::parse();
    let cells = (options.count.get() / 2).isqrt().max(1) as i32;
    let world = World { cells, sides: options.sides, gravity: Vec2::new(0.0, -20.0 / cells as f32) };
    let mut on_host = scatter(world, options.count.get());
    let dev = Device::best()?;
    println!("{dev}");

    let mut simulation = Simulation::new(&dev, world, &on_host)?;
    for _ in (0..options.steps).progress_with(ProgressBar::new(options.steps as u64)) {
        simulation.step(&dev)?;
        on_host = step_on_host(world, on_host);
    }
    anyhow::ensure!(simulation.particles.to_vec()? == on_host, "the device and the host disagree");
    let speed = algorithms::reduce!(Particle => f32; &dev, &simulation.particles, 0.0, |it| it.velocity.length(), f32::max)?;
    println!("the host has the same {} particles after {} steps", on_host.len(), options.steps);
    println!("the fastest crosses {:.2} cells in a unit of time", speed.item()?);

    let size = options.size.get().into();
    write_png(&options.picture, size, &simulation.picture(&dev, size)?)?;
    println!("wrote {}", options.picture.display());
    Ok(())
}
