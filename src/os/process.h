#ifndef TK_OS_PROCESS_H
#define TK_OS_PROCESS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

/* Goes up in a forked child, once tk_process_count_forks has succeeded. Written only while the
 * child has one thread. */
extern __attribute__((visibility("hidden"))) unsigned tk_process_forks;
bool tk_process_count_forks(void);

/* The CPUs that the process may use; at least 1. */
unsigned tk_process_cpus(void);

/* Writes to stderr without stdio, whose lock a hung task may hold. */
void tk_process_log(const char *text, size_t length);

_Noreturn void tk_process_halt(void);

#endif
