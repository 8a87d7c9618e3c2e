#include "report.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void report(const char *format, ...) {
    char line[2048];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    for (char *c = line; *c; c++)
        if (iscntrl((unsigned char)*c))
            *c = '?';
    (void)fprintf(stderr, "takt: %s\n", line);
}

int exit_status_for(takt_status status) {
    if (status == TAKT_OK)
        return EXIT_SUCCESS;
    return status == TAKT_INVALID ? EXIT_BAD_INPUT : EXIT_SYSTEM;
}

int finish_output(void) {
    if (fflush(stdout) == 0 && !ferror(stdout))
        return EXIT_SUCCESS;
    report("cannot write the output: %s", strerror(errno));
    return EXIT_SYSTEM;
}
