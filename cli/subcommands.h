/* Each takes the arguments from its own name on, and returns the status to exit with. */
#ifndef TAKT_CLI_SUBCOMMANDS_H
#define TAKT_CLI_SUBCOMMANDS_H

int jobs_main(int argc, char **argv);
int next_main(int argc, char **argv);
int run_main(int argc, char **argv);

#endif
