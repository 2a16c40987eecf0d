/* Seeded random numbers (SplitMix64) for simulations, generated networks and tests. */
#pragma once

#include <math.h>
#include <stdint.h>

typedef struct {
    uint64_t state; /* any seed */
} sl_random;

/* Spreads the bits of a value over the whole word; also serves as a hash. */
static inline uint64_t sl_mix64(uint64_t x)
{
    x = (x ^ (x >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ (x >> 27)) * UINT64_C(0x94d049bb133111eb);
    return x ^ (x >> 31);
}

static inline uint64_t sl_random_bits(sl_random *random)
{
    random->state += UINT64_C(0x9e3779b97f4a7c15);
    return sl_mix64(random->state);
}

/* In [low, high). */
static inline double sl_random_uniform(sl_random *random, double low, double high)
{
    return low + (high - low) * ldexp((double)(sl_random_bits(random) >> 11), -53);
}

static inline double sl_random_normal(sl_random *random, double mean, double sd)
{
    double radius = sqrt(-2 * log(1 - sl_random_uniform(random, 0, 1)));
    return mean + sd * radius * cos(sl_random_uniform(random, 0, 2 * M_PI));
}
