#include "workloads/measure.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define MAX_SIZE 1000000000

_Noreturn void fail(const char *why) {
    fprintf(stderr, "%s: %s\n", program_invocation_short_name, why);
    _exit(1);
}

void report(const char *figure, double value) {
    static bool opened;
    printf("%s\"%s\": %.10g", opened ? ", " : "{", figure, value);
    opened = true;
}

static size_t parse_size(const char *text) {
    char *end;
    unsigned long long size = strtoull(text, &end, 10);
    require(*end == '\0' && size >= 1 && size <= MAX_SIZE,
            "TASKS and OPERATIONS are whole numbers from 1 to 1000000000");
    return (size_t)size;
}

static int usage(const struct workload *workloads, size_t count) {
    fprintf(stderr, "usage: %s WORKLOAD [TASKS [OPERATIONS]]\n\n%-16s %10s %10s\n",
            program_invocation_short_name, "WORKLOAD", "TASKS", "OPERATIONS");
    for (const struct workload *each = workloads; each < workloads + count; each++) {
        fprintf(stderr, "%-16s %10zu %10zu\n", each->name, each->size.tasks, each->size.ops);
    }
    return 2;
}

int bench_main(int argc, char **argv, const struct workload *workloads, size_t count) {
    if (argc < 2 || argc > 4) {
        return usage(workloads, count);
    }
    for (const struct workload *each = workloads; each < workloads + count; each++) {
        if (strcmp(each->name, argv[1]) == 0) {
            each->run((struct size){argc > 2 ? parse_size(argv[2]) : each->size.tasks,
                                    argc > 3 ? parse_size(argv[3]) : each->size.ops});
            puts("}");
            require(fflush(stdout) == 0, "cannot write the figures");
            _exit(0);
        }
    }
    return usage(workloads, count);
}

void sleep_until(int64_t time) {
    struct timespec until = {(time_t)(time / SECOND), (long)(time % SECOND)};
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR) {
    }
}

struct stopwatch stopwatch_start(void) {
    return (struct stopwatch){now(), read_clock(CLOCK_PROCESS_CPUTIME_ID)};
}

struct stopwatch stopwatch_stop(struct stopwatch started) {
    struct stopwatch stopped = stopwatch_start();
    return (struct stopwatch){stopped.wall - started.wall, stopped.cpu - started.cpu};
}

void report_cost(struct stopwatch spent, size_t ops) {
    require(ops > 0, "nothing ran in the timed part");
    report("ops", (double)ops);
    report("wall_ns", (double)spent.wall / (double)ops);
    report("cpu_ns", (double)spent.cpu / (double)ops);
}

static int compare_samples(const void *left, const void *right) {
    float a = *(const float *)left;
    float b = *(const float *)right;
    return (a > b) - (a < b);
}

void report_samples(float *samples, size_t count) {
    qsort(samples, count, sizeof *samples, compare_samples);
    report("median_ns", (double)samples[count / 2]);
    report("p99_ns", (double)samples[count - 1 - count / 100]);
}

int64_t resident_bytes(void) {
    char line[128];
    FILE *statm = fopen("/proc/self/statm", "r");
    require(statm && fgets(line, sizeof line, statm), "cannot read /proc/self/statm");
    fclose(statm);
    return strtoll(line + strcspn(line, " "), NULL, 10) * sysconf(_SC_PAGESIZE);
}

int64_t sleeps_so_far(void) {
    struct rusage used;
    getrusage(RUSAGE_SELF, &used);
    return used.ru_nvcsw;
}

void *allocate(size_t count, size_t size) {
    void *memory = calloc(count, size);
    require(memory != NULL, "out of memory");
    explicit_bzero(memory, count * size);
    return memory;
}
