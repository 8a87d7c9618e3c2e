/* Says what went wrong, and how to see it again. */
#ifndef SIM_REPORT_H
#define SIM_REPORT_H

#include "sim/sim.h"

extern bool report_tracing;

/* From now on failures, crashes and hangs belong to this plan. */
void report_begin(const sim_plan *plan);

#endif
