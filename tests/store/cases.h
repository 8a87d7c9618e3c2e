/* Each adds the tests of one file that suit the database under test. */
#ifndef TAKT_TESTS_STORE_CASES_H
#define TAKT_TESTS_STORE_CASES_H

#include <check.h>

void add_opening_tests(TCase *tests);
void add_run_tests(TCase *tests);
void add_lifetime_tests(TCase *tests);
void add_fault_tests(TCase *tests);
void add_replica_tests(TCase *tests);
void add_soak_tests(TCase *tests);

#endif
