/* What `takt run` does at one firing: run the command, retry it, and log each attempt. */
#ifndef TAKT_CLI_JOB_H
#define TAKT_CLI_JOB_H

#include <takt/takt.h>

enum {
    JOB_MAX_NAME = 255
};

typedef struct job {
    const char *name;
    char *const *argv;
    uint64_t retries;
    takt_ns timeout; /* of each attempt, or TAKT_FOREVER */
} job;

/* The body of a task, for the firing at the wall-clock instant `due`. Returns as a takt_fn does.
 * It retries by itself, so that each firing gets every retry and they all see one TAKT_DUE. */
int job_run(const job *work, takt_run *run, takt_ns due);

#endif
