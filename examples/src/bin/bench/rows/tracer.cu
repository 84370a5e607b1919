// The twin of the path tracer in `src/tracer`. It rounds the same at every step, and so gives the same picture.

#include "twin.cuh"
#include <cstdint>

struct Vec3 {
    float x, y, z;

    __device__ Vec3 operator+(Vec3 o) const { return {x + o.x, y + o.y, z + o.z}; }
    __device__ Vec3 operator-(Vec3 o) const { return {x - o.x, y - o.y, z - o.z}; }
    __device__ Vec3 operator-() const { return {-x, -y, -z}; }
    __device__ Vec3 operator*(Vec3 o) const { return {x * o.x, y * o.y, z * o.z}; }
    __device__ Vec3 operator*(float f) const { return {x * f, y * f, z * f}; }
    __device__ Vec3 operator/(float f) const { return *this * (1 / f); }
    __device__ float dot(Vec3 o) const { return x * o.x + y * o.y + z * o.z; }
    __device__ Vec3 unit() const { return *this / sqrtf(dot(*this)); }
    __device__ Vec3 reflect(Vec3 normal) const { return *this - normal * (2 * dot(normal)); }
};

struct Ray {
    Vec3 origin, direction;

    __device__ Vec3 at(float distance) const { return origin + direction * distance; }
};

struct Rng {
    uint64_t state;

    __device__ explicit Rng(uint64_t seed) : state(seed + 1) {
        for (int k = 0; k < 3; k++) state = (state ^ state >> 29) * 0x9e3779b97f4a7c15;
    }

    __device__ float uniform() {
        state = state * 6364136223846793005 + 1;
        return float(state >> 40) / (1 << 24);
    }

    __device__ Vec3 direction() {
        for (;;) {
            const Vec3 point = Vec3{uniform(), uniform(), uniform()} * 2 - Vec3{1, 1, 1};
            const float squared = point.dot(point);
            if (squared >= 1e-6f && squared < 1) return point.unit();
        }
    }
};

enum Kind { MATTE, METAL, GLASS, LAMP };

struct Material {
    Kind kind;
    Vec3 colour;
    // A metal's roughness, or the index of glass.
    float number;
};

struct Hit {
    float distance;
    Vec3 normal;
    Material material;
};

struct Sphere {
    Vec3 centre;
    float radius;
    Material material;
};

constexpr float NEAR = 1e-3f;

__device__ bool nearest_hit(const Ray& ray, Hit& best) {
    constexpr Sphere SPHERES[] = {
        {{0, 1, 0}, 1, {GLASS, {}, 1.5f}},
        {{-2.2f, 1, -0.8f}, 1, {MATTE, {0.75f, 0.2f, 0.1f}}},
        {{2.2f, 1, -0.8f}, 1, {METAL, {0.9f, 0.7f, 0.35f}, 0.04f}},
        {{-1.2f, 0.35f, 1.7f}, 0.35f, {METAL, {0.8f, 0.8f, 0.9f}, 0.3f}},
        {{0.5f, 0.3f, 2.3f}, 0.3f, {MATTE, {0.1f, 0.3f, 0.75f}}},
        {{1.6f, 0.35f, 1.4f}, 0.35f, {LAMP, {4, 3, 1.6f}}},
    };
    const float to_floor = (0 - ray.origin.y) / ray.direction.y;
    bool found = to_floor > NEAR && isfinite(to_floor);
    if (found) {
        const Vec3 point = ray.at(to_floor);
        const float shade = (int(floorf(point.x)) ^ int(floorf(point.z))) & 1 ? 0.7f : 0.25f;
        best = {to_floor, {0, 1, 0}, {MATTE, {shade, shade, shade}}};
    }
#pragma unroll
    for (const Sphere& sphere : SPHERES) {
        const Vec3 to_centre = sphere.centre - ray.origin;
        const float closest = to_centre.dot(ray.direction);
        const float squared = closest * closest - to_centre.dot(to_centre) + sphere.radius * sphere.radius;
        if (!(squared >= 0)) continue;
        const float half_chord = sqrtf(squared);
        const float distance = closest - half_chord > NEAR ? closest - half_chord : closest + half_chord;
        if (distance > NEAR && !(found && best.distance < distance)) {
            best = {distance, (ray.at(distance) - sphere.centre).unit(), sphere.material};
            found = true;
        }
    }
    return found;
}

__device__ Vec3 refract(Vec3 direction, Vec3 outward, float index, Rng& rng) {
    const bool enters = direction.dot(outward) < 0;
    const Vec3 normal = enters ? outward : -outward;
    const float ratio = enters ? 1 / index : index, cos_in = -direction.dot(normal), rest = 1 - cos_in;
    const float cos_out_squared = 1 - ratio * ratio * (1 - cos_in * cos_in);
    const float head_on = (1 - index) * (1 - index) / ((1 + index) * (1 + index));
    if (cos_out_squared < 0 || rng.uniform() < head_on + (1 - head_on) * (rest * rest * rest * rest * rest)) {
        return direction.reflect(normal);
    }
    return direction * ratio + normal * (ratio * cos_in - sqrtf(cos_out_squared));
}

__device__ Vec3 radiance(Ray ray, Rng& rng) {
    Vec3 filter = {1, 1, 1};
    for (int bounce = 0; bounce < 8; bounce++) {
        Hit hit;
        if (!nearest_hit(ray, hit)) {
            const float height = fmaxf(ray.direction.y, 0);
            return filter * (Vec3{0.9f, 0.85f, 0.8f} * (1 - height) + Vec3{0.25f, 0.45f, 0.9f} * height);
        }
        Vec3 tint = hit.material.colour, direction;
        switch (hit.material.kind) {
        case LAMP: return filter * tint;
        case MATTE: direction = hit.normal + rng.direction() * 0.999f; break;
        case METAL: direction = ray.direction.reflect(hit.normal) + rng.direction() * hit.material.number; break;
        case GLASS: tint = {1, 1, 1}, direction = refract(ray.direction, hit.normal, hit.material.number, rng); break;
        }
        filter = filter * tint;
        ray = {ray.at(hit.distance), direction.unit()};
    }
    return {};
}

struct Camera {
    Vec3 eye, corner, across, down;
    size_t width, height;
};

__global__ void __launch_bounds__(64) trace(Camera camera, unsigned samples, Vec3* __restrict__ image) {
    const unsigned x = blockIdx.x * 8 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
    if (x >= camera.width || y >= camera.height) return;
    Rng rng(y * camera.width + x);
    Vec3 sum = {};
    for (unsigned sample = 0; sample < samples; sample++) {
        const Vec3 across = camera.across * (x + rng.uniform()), down = camera.down * (y + rng.uniform());
        sum = sum + radiance({camera.eye, (camera.corner + across + down).unit()}, rng);
    }
    image[y * camera.width + x] = sum / samples;
}

template <typename T> T download(const Arrays& arrays, size_t index) {
    T value;
    check(cudaMemcpy(&value, arrays.get<T>(index), sizeof value, cudaMemcpyDeviceToHost));
    return value;
}

void launch(size_t n, const Arrays& arrays) {
    static const Camera camera = download<Camera>(arrays, 0);
    static const unsigned samples = download<unsigned>(arrays, 1);
    trace<<<dim3(blocks(n, 8), blocks(n, 8)), dim3(8, 8)>>>(camera, samples, arrays.get<Vec3>(2));
}
