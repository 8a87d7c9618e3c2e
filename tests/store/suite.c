#include "support/suite.h"

#include "cases.h"
#include "database.h"

static void add_case(Suite *suite, const char *name, void (*add_tests)(TCase *)) {
    TCase *tests = tcase_create(name);
    tcase_add_unchecked_fixture(tests, scratch_create, scratch_remove);
    tcase_add_checked_fixture(tests, database_setup, database_teardown);
    add_tests(tests);
    suite_add_tcase(suite, tests);
}

Suite *test_suite(void) {
    Suite *suite = suite_create(on_postgres() ? "store on PostgreSQL" : "store on SQLite");
    add_case(suite, "opening", add_opening_tests);
    add_case(suite, "runs", add_run_tests);
    add_case(suite, "lifetime", add_lifetime_tests);
    add_case(suite, "faults", add_fault_tests);
    add_case(suite, "replicas", add_replica_tests);
    add_case(suite, "soak", add_soak_tests);
    return suite;
}
