#ifndef TAKT_TESTS_SUITE_H
#define TAKT_TESTS_SUITE_H

#include <check.h>

/* Each test program defines this; support/main.c runs it. */
Suite *test_suite(void);

#endif
