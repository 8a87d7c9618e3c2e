#include "scenario.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static sim_plan known[SCENARIO_LIMIT];
static unsigned known_count;

void scenario_add(const char *name, void (*run)(void)) {
    if (known_count == SCENARIO_LIMIT)
        abort();
    known[known_count++] = (sim_plan){.name = name, .scenario = run};
}

static _Noreturn void usage(const char *target) {
    fprintf(stderr, "usage: %s LENGTH SEED [SCENARIO [trace]]\nThe scenarios are:\n  all\n",
            target);
    for (unsigned i = 0; i < known_count; i++)
        fprintf(stderr, "  %s\n", known[i].name);
    exit(2);
}

static bool read_number(const char *text, uint64_t *number) {
    char *end;
    errno = 0;
    *number = strtoull(text, &end, 10);
    return isdigit((unsigned char)*text) && !*end && !errno;
}

void scenario_choose(scenario_batch *batch, const char *target, int argc, char **argv) {
    uint64_t seed;
    bool trace = argc == 5 && strcmp(argv[4], "trace") == 0;
    if (argc < 3 || argc > 4 + trace || !read_number(argv[1], &batch->length) ||
        batch->length == 0 || !read_number(argv[2], &seed))
        usage(target);
    const char *name = argc > 3 ? argv[3] : "all";
    batch->count = 0;
    for (unsigned i = 0; i < known_count; i++)
        if (strcmp(name, "all") == 0 || strcmp(name, known[i].name) == 0)
            batch->plans[batch->count++] =
                (sim_plan){target, known[i].name, known[i].scenario, seed, .trace = trace};
    if (batch->count == 0)
        usage(target);
    if (trace)
        batch->length = 1;
}
