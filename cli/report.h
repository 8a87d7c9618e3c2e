/* What takt itself says, on stderr, and how it exits. */
#ifndef TAKT_CLI_REPORT_H
#define TAKT_CLI_REPORT_H

#include <takt/takt.h>

enum {
    EXIT_NEVER_FIRES = 1,
    EXIT_BAD_INPUT = 2,
    EXIT_SYSTEM = 3
};

/* Writes "takt: " and the message as one line, whatever characters a user's text brings. */
__attribute__((format(printf, 1, 2))) void report(const char *format, ...);

int exit_status_for(takt_status status);

/* Flushes stdout. Returns EXIT_SUCCESS, or reports why not and returns EXIT_SYSTEM. */
int finish_output(void);

#endif
