#ifndef TAKT_CLI_HELP_H
#define TAKT_CLI_HELP_H

/* Prints the usage of every subcommand. Returns the status to exit with. */
int help_print(void);

#endif
