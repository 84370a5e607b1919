// The CUDA C++ half of the example in kepler.rs.

struct Orbit {
    double eccentricity;
    double mean_anomaly;
};

// Solves Kepler's equation by Newton's method. Returns whether that converged, and then sets `*anomaly`.
extern "C" __device__ bool solve_kepler(Orbit orbit, double *anomaly) {
    double guess = 3.141592653589793;
    for (int round = 0; round < 50; round++) {
        double sine, cosine;
        sincos(guess, &sine, &cosine);
        double step = (guess - orbit.eccentricity * sine - orbit.mean_anomaly) / (1 - orbit.eccentricity * cosine);
        guess -= step;
        if (fabs(step) < 1e-12) {
            *anomaly = guess;
            return true;
        }
    }
    return false;
}
