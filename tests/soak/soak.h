#ifndef SOAK_SOAK_H
#define SOAK_SOAK_H

#include <takt/takt.h>

/* Runs the load for so long, prints its figures, and returns an exit status. */
int soak_run(takt_ns duration, uint64_t seed);

/* A number below `limit`, from a 64-bit linear congruential generator. */
static inline unsigned soak_below(uint64_t *state, unsigned limit) {
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (unsigned)((*state >> 32) * limit >> 32);
}

#endif
