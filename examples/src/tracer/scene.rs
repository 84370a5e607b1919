//! The scene, and how light travels through it.

use glam::{Vec3, vec3};

/// A ray ignores anything nearer, lest rounding make it hit the surface that it leaves.
const NEAR: f32 = 1e-3;
const MAX_BOUNCES: usize = 8;

const FLOOR: Plane = Plane { height: 0.0 };
const SPHERES: [Sphere; 6] = [
    Sphere::resting(0.0, 0.0, 1.0, Material::Glass { index: 1.5 }),
    Sphere::resting(-2.2, -0.8, 1.0, Material::Matte(vec3(0.75, 0.2, 0.1))),
    Sphere::resting(2.2, -0.8, 1.0, Material::Metal { tint: vec3(0.9, 0.7, 0.35), roughness: 0.04 }),
    Sphere::resting(-1.2, 1.7, 0.35, Material::Metal { tint: vec3(0.8, 0.8, 0.9), roughness: 0.3 }),
    Sphere::resting(0.5, 2.3, 0.3, Material::Matte(vec3(0.1, 0.3, 0.75))),
    Sphere::resting(1.6, 1.4, 0.35, Material::Lamp(vec3(4.0, 3.0, 1.6))),
];

#[derive(Clone, Copy, Debug)]
pub struct Ray {
    pub origin: Vec3,
    /// Of length 1.
    pub direction: Vec3,
}

impl Ray {
    fn at(&self, distance: f32) -> Vec3 {
        self.origin + self.direction * distance
    }
}

/// A linear congruential generator, of which only the good, high bits are used.
pub struct Rng(u64);

impl Rng {
    pub fn new(seed: u64) -> Self {
        // Neighbouring pixels have neighbouring seeds, and must not get related streams.
        Self((0..3).fold(seed + 1, |s, _| (s ^ (s >> 29)).wrapping_mul(0x9e37_79b9_7f4a_7c15)))
    }

    /// A number in `0.0..1.0`.
    pub fn uniform(&mut self) -> f32 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 40) as f32 / (1 << 24) as f32
    }

    fn direction(&mut self) -> Vec3 {
        loop {
            let point = vec3(self.uniform(), self.uniform(), self.uniform()) * 2.0 - Vec3::ONE;
            if (1e-6..1.0).contains(&point.dot(point)) {
                return point.normalize();
            }
        }
    }
}

#[derive(Clone, Copy)]
enum Material {
    Matte(Vec3),
    Metal { tint: Vec3, roughness: f32 },
    Glass { index: f32 },
    Lamp(Vec3),
}

struct Hit {
    distance: f32,
    /// Of length 1, and pointing out of the object.
    normal: Vec3,
    material: Material,
}

trait Surface {
    /// How far along `ray` it first meets this surface.
    fn distance(&self, ray: &Ray) -> Option<f32>;
    fn normal(&self, point: Vec3) -> Vec3;
    fn material(&self, point: Vec3) -> Material;

    /// Where `ray` meets it, unless that lies behind `best`.
    fn hit(&self, ray: &Ray, best: &Option<Hit>) -> Option<Hit> {
        let distance = self.distance(ray)?;
        if best.as_ref().is_some_and(|best| best.distance < distance) {
            return None;
        }
        let point = ray.at(distance);
        Some(Hit { distance, normal: self.normal(point), material: self.material(point) })
    }
}

struct Sphere {
    centre: Vec3,
    radius: f32,
    material: Material,
}

impl Sphere {
    const fn resting(x: f32, z: f32, radius: f32, material: Material) -> Self {
        Self { centre: vec3(x, FLOOR.height + radius, z), radius, material }
    }
}

impl Surface for Sphere {
    fn distance(&self, ray: &Ray) -> Option<f32> {
        let to_centre = self.centre - ray.origin;
        let closest = to_centre.dot(ray.direction);
        let squared = closest * closest - to_centre.dot(to_centre) + self.radius * self.radius;
        let half_chord = (squared >= 0.0).then(|| squared.sqrt())?;
        [closest - half_chord, closest + half_chord].into_iter().find(|&distance| distance > NEAR)
    }

    fn normal(&self, point: Vec3) -> Vec3 {
        (point - self.centre).normalize()
    }

    fn material(&self, _: Vec3) -> Material {
        self.material
    }
}

/// A level chessboard.
struct Plane {
    height: f32,
}

impl Surface for Plane {
    fn distance(&self, ray: &Ray) -> Option<f32> {
        let distance = (self.height - ray.origin.y) / ray.direction.y;
        (distance > NEAR && distance.is_finite()).then_some(distance)
    }

    fn normal(&self, _: Vec3) -> Vec3 {
        Vec3::Y
    }

    fn material(&self, point: Vec3) -> Material {
        let dark = (point.x.floor() as i32 ^ point.z.floor() as i32) & 1 == 0;
        Material::Matte(Vec3::ONE * if dark { 0.25 } else { 0.7 })
    }
}

fn nearest_hit(ray: &Ray) -> Option<Hit> {
    SPHERES.iter().fold(FLOOR.hit(ray, &None), |best, sphere| sphere.hit(ray, &best).or(best))
}

/// Where a ray goes at the surface of glass: Snell's law, or by Schlick's odds a reflection.
fn refract(direction: Vec3, outward: Vec3, index: f32, rng: &mut Rng) -> Vec3 {
    let (normal, ratio) =
        if direction.dot(outward) < 0.0 { (outward, 1.0 / index) } else { (-outward, index) };
    let cos_in = -direction.dot(normal);
    let cos_out_squared = 1.0 - ratio * ratio * (1.0 - cos_in * cos_in);
    let head_on = (1.0 - index) * (1.0 - index) / ((1.0 + index) * (1.0 + index));
    let grazing: f32 = [1.0 - cos_in; 5].iter().product();
    if cos_out_squared < 0.0 || rng.uniform() < head_on + (1.0 - head_on) * grazing {
        direction.reflect(normal)
    } else {
        direction * ratio + normal * (ratio * cos_in - cos_out_squared.sqrt())
    }
}

fn sky(direction: Vec3) -> Vec3 {
    let height = direction.y.max(0.0);
    vec3(0.9, 0.85, 0.8) * (1.0 - height) + vec3(0.25, 0.45, 0.9) * height
}

/// One random estimate of the light that comes back along `ray`.
pub fn radiance(mut ray: Ray, rng: &mut Rng) -> Vec3 {
    let mut filter = Vec3::ONE;
    for _ in 0..MAX_BOUNCES {
        let Some(Hit { distance, normal, material }) = nearest_hit(&ray) else {
            return filter * sky(ray.direction);
        };
        let (tint, direction) = match material {
            Material::Lamp(light) => return filter * light,
            // Slightly less than 1, so that the sum is never zero.
            Material::Matte(colour) => (colour, normal + rng.direction() * 0.999),
            Material::Metal { tint, roughness } => {
                (tint, ray.direction.reflect(normal) + rng.direction() * roughness)
            }
            Material::Glass { index } => (Vec3::ONE, refract(ray.direction, normal, index, rng)),
        };
        filter *= tint;
        ray = Ray { origin: ray.at(distance), direction: direction.normalize() };
    }
    Vec3::ZERO
}
