/* What must hold of any input that the fuzzers get accepted. */
#ifndef TAKT_TESTS_FUZZ_PROPERTIES_H
#define TAKT_TESTS_FUZZ_PROPERTIES_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define REQUIRE(condition) require(condition, #condition)

static inline void require(int holds, const char *condition) {
    if (!holds) {
        (void)fprintf(stderr, "does not hold: %s\n", condition);
        abort();
    }
}

/* Any instant of the whole range in nanoseconds, which depends on every byte. */
static inline int64_t instant_from(const uint8_t *data, size_t size) {
    uint64_t hash = size;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ data[i]) * UINT64_C(0x9e3779b97f4a7c15);
    return (int64_t)hash;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
