/* Runs each scenario with its first allocation failing, then its second, and so on until one run
 * makes no such request; likewise for thread starts. Each request fails once alone, and once with
 * all that follow it. LENGTH is the number of schedules that each scenario gets this for. */
#include "scenario.h"

#include <inttypes.h>
#include <stdio.h>

static uint64_t fail_each_request(sim_plan plan, sim_resource resource) {
    uint64_t injected = 0;
    for (unsigned nth = 1;; nth++)
        for (int lasting = 0; lasting < 2; lasting++) {
            plan.fault = (sim_fault){resource, nth, lasting};
            sim_run(&plan);
            if (sim_refusals(resource) == 0)
                return injected;
            injected++;
        }
}

int main(int argc, char **argv) {
    static scenario_batch batch;
    scenario_choose(&batch, "faults", argc, argv);
    uint64_t all[SIM_RESOURCES] = {0};
    printf("%-44s %12s %12s\n", "scenario", "allocation", "thread start");
    for (sim_plan *plan = batch.plans; plan < batch.plans + batch.count; plan++) {
        uint64_t memory = 0, threads = 0;
        for (uint64_t i = 0; i < batch.length; i++, plan->seed++) {
            memory += fail_each_request(*plan, SIM_MEMORY);
            threads += fail_each_request(*plan, SIM_THREADS);
        }
        if (memory + threads)
            printf("%-44s %12" PRIu64 " %12" PRIu64 "\n", plan->name, memory, threads);
        all[SIM_MEMORY] += memory;
        all[SIM_THREADS] += threads;
    }
    printf("faults: %" PRIu64 " runs with a failed allocation and %" PRIu64
           " with a failed thread start lost and leaked nothing\n",
           all[SIM_MEMORY], all[SIM_THREADS]);
    return all[SIM_MEMORY] + all[SIM_THREADS] == 0;
}
