#include "support/cases.h"

#include <stdio.h>
#include <string.h>

static enrolment *first;
static enrolment **last = &first;

void cases_enrol(enrolment *entry) {
    *last = entry;
    last = &entry->next;
}

static TCase *case_of_file(const char *path) {
    static char names[64][32]; /* Check keeps the pointer */
    static size_t used;
    const char *slash = strrchr(path, '/');
    const char *base = slash ? slash + 1 : path;
    if (used == COUNT(names))
        return tcase_create(base);
    (void)snprintf(names[used], sizeof *names, "%.*s", (int)strcspn(base, "."), base);
    return tcase_create(names[used++]);
}

Suite *cases_suite(const char *name, SFun setup, SFun teardown) {
    Suite *suite = suite_create(name);
    TCase *tcase = NULL;
    const char *file = "";
    for (const enrolment *entry = first; entry; entry = entry->next) {
        if (strcmp(entry->test->file, file) != 0) {
            file = entry->test->file;
            tcase = case_of_file(file);
            tcase_add_checked_fixture(tcase, setup, teardown);
            suite_add_tcase(suite, tcase);
        }
        tcase_add_loop_test(tcase, entry->test, 0, entry->rounds);
    }
    return suite;
}
