#include "help.h"

#include "report.h"

#include <stdio.h>

int help_print(void) {
    (void)fputs("Usage: takt next EXPR [--zone ZONE] [--after ISO8601] [-n N]\n"
                "       takt run (--cron EXPR [--zone ZONE] | --every DURATION) [--name NAME]\n"
                "                [--retry N] [--timeout DURATION]\n"
                "                [--store STORE [--lease DURATION]] -- COMMAND [ARG...]\n"
                "       takt jobs --store STORE [--json]\n"
                "       takt --help | --version\n"
                "\n"
                "takt next prints when a cron expression fires.\n"
                "  --zone ZONE         an IANA zone such as Europe/Berlin (default: the system's)\n"
                "  --after ISO8601     start after this time (default: now)\n"
                "  -n, --count N       how many firings to print (default: 1)\n"
                "\n"
                "takt run stays in the foreground and runs a command on schedule, with no shell.\n"
                "  --cron EXPR         run when this expression fires, in --zone\n"
                "  --every DURATION    run at each multiple since 1970, so 1h runs on the hour\n"
                "  --name NAME         for the log and TAKT_JOB (default: the command's name)\n"
                "  --retry N           try a failed run up to N more times (default: 0)\n"
                "  --timeout DURATION  send a longer run SIGTERM, and SIGKILL 10 s later\n"
                "  --store STORE       run once across replicas and catch up; needs --name\n"
                "  --lease DURATION    how long a dead replica keeps the job (default: 30s)\n"
                "On SIGTERM or SIGINT it lets the current run finish; a second signal ends it.\n"
                "\n"
                "takt jobs lists each job's schedule, next run, holder and last outcome.\n"
                "\n"
                "STORE is the path of an SQLite file, or a postgres:// URL.\n"
                "EXPR is 'minute hour day month weekday' in quotes, as in '30 2 * * mon-fri',\n"
                "with an optional seconds field first, or a macro such as @daily.\n"
                "DURATION reads like 90s, 1h30m or 250ms.\n"
                "\n"
                "Exit status: 0 success, 1 the schedule never fires, 2 bad input, 3 system error.\n"
                "The manual is takt(1).\n",
                stdout);
    return finish_output();
}
