/* takt next: prints when an expression fires. */
#include "instant.h"
#include "options.h"
#include "report.h"
#include "subcommands.h"

#include <stdio.h>
#include <stdlib.h>

static int print_firings(const takt_calendar *calendar, const char *after, uint64_t count) {
    takt_ns at = takt_wall_now(NULL);
    const char *cause = after ? instant_parse(after, calendar, &at) : NULL;
    if (cause) {
        report("--after \"%s\": %s", after, cause);
        return EXIT_BAD_INPUT;
    }
    at = takt_calendar_next(calendar, at);
    if (at == TAKT_FOREVER) {
        report("\"%s\" never fires", takt_calendar_text(calendar));
        return EXIT_NEVER_FIRES;
    }
    for (; count > 0 && at != TAKT_FOREVER && !ferror(stdout); count--) {
        puts(instant_format(at, takt_calendar_offset(calendar, at)).text);
        at = takt_calendar_next(calendar, at);
    }
    int status = finish_output();
    if (count > 0 && at == TAKT_FOREVER)
        report("there is no further firing before takt's calendar ends in April 2262");
    return status;
}

int next_main(int argc, char **argv) {
    const char *zone = NULL;
    const char *after = NULL;
    const char *count_text = NULL;
    const option_spec specs[] = {{.name = "zone", .value = &zone},
                                 {.name = "after", .value = &after},
                                 {.name = "count", .letter = 'n', .value = &count_text},
                                 {0}};
    int status = EXIT_SUCCESS;
    char **operands = options_read(argc, argv, specs, OPTIONS_ANYWHERE, &status);
    if (!operands)
        return status;
    if (!operands[0] || operands[1]) {
        report("expected one expression, in quotes, as in: takt next '30 2 * * *'");
        return EXIT_BAD_INPUT;
    }
    uint64_t count = 1;
    if (!options_count("-n", count_text, 1, &count))
        return EXIT_BAD_INPUT;

    takt_calendar *calendar = NULL;
    status = options_cron(operands[0], zone, &calendar);
    if (status == EXIT_SUCCESS)
        status = print_firings(calendar, after, count);
    takt_calendar_release(calendar);
    return status;
}
