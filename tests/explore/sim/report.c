#include "sim/report.h"

#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#define HANG_SECONDS 20 /* of CPU time, so that a busy machine cannot trip it */

bool report_tracing;

static sim_plan current;
static volatile sig_atomic_t progressed;

static _Noreturn void finish(void) {
    const sim_fault *fault = &current.fault;
    if (fault->nth)
        fprintf(stderr, "The fault: %s %u failed%s.\n",
                fault->resource == SIM_MEMORY ? "allocation" : "thread start", fault->nth,
                fault->lasting ? ", and all after it" : "");
    fprintf(stderr, "Replay: make %s SCENARIO=%s SEED=%" PRIu64 " TRACE=1\n", current.target,
            current.name, current.seed);
    _exit(1);
}

void sim_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "FAILED %s: ", current.name);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    finish();
}

void sim_note(const char *format, ...) {
    if (!report_tracing)
        return;
    va_list arguments;
    va_start(arguments, format);
    fputs("        ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
}

/* Not safe in a handler, but the process has one thread and is about to end. */
static void on_signal(int number) {
    if (number != SIGVTALRM)
        sim_fail("%s", strsignal(number));
    if (!progressed)
        sim_fail("a thread loops without reaching a switch point");
    progressed = 0;
}

static void catch_signals(void) {
    static const int numbers[] = {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGVTALRM};
    static char stack[1 << 17];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_ONSTACK | SA_RESTART};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        sigaction(numbers[i], &action, NULL);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){{HANG_SECONDS, 0}, {HANG_SECONDS, 0}}, NULL);
}

void report_begin(const sim_plan *plan) {
    if (!current.name)
        catch_signals();
    current = *plan;
    progressed = 1;
    report_tracing = plan->trace;
}
