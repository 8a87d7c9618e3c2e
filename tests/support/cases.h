/* Tests that enrol themselves, so that none can be written and then left out of the suite. Each
 * file is one case, which CK_RUN_CASE=name selects. */
#ifndef TAKT_TESTS_CASES_H
#define TAKT_TESTS_CASES_H

#include "support/suite.h"

typedef struct enrolment {
    const TTest *test;
    int rounds;
    struct enrolment *next;
} enrolment;

void cases_enrol(enrolment *entry);

/* Every enrolled test, between `setup` and `teardown`, which may be NULL. */
Suite *cases_suite(const char *name, SFun setup, SFun teardown);

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* Runs once for each `_i` below `count`. */
#define TEST_EACH(name, count)                                                                     \
    static const TTest *name;                                                                      \
    __attribute__((constructor)) static void name##_enrol(void) {                                  \
        static enrolment entry;                                                                    \
        entry = (enrolment){.test = (name), .rounds = (int)(count)};                               \
        cases_enrol(&entry);                                                                       \
    }                                                                                              \
    START_TEST(name)

#define TEST(name) TEST_EACH(name, 1)

#endif
