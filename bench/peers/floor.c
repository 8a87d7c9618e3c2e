/* The floor: a bare clock_nanosleep to an absolute time, with 1 ns of timer slack. */
#include <sys/prctl.h>

typedef char peer_timer;
#include "workloads/periodic.h"

static struct beat *only_beat;

static void peer_open(void) {
    require(prctl(PR_SET_TIMERSLACK, 1UL, 0UL, 0UL, 0UL) == 0, "cannot set the timer slack");
}

static void peer_every(struct beat *beat, int64_t period) {
    (void)period;
    require(only_beat == NULL, "the floor runs one task");
    only_beat = beat;
}

static void peer_run_until(int64_t time) {
    while (only_beat->due <= time) {
        sleep_until(only_beat->due);
        beat_ran(only_beat);
    }
}

int main(int argc, char **argv) {
    static const struct workload workloads[] = {TICK_WORKLOAD};
    return bench_main(argc, argv, workloads, COUNT_OF(workloads));
}
