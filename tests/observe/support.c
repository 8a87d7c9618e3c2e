#include "support.h"

#include <stdlib.h>

takt_pool *pool;
static char *output;

static void drop_event(const takt_event *event, void *user) {
    (void)event;
    (void)user;
}

static void set_up(void) {
    takt_config config = {.name = "test", .driver = TAKT_VIRTUAL, .on_event = drop_event};
    ASSERT_OK(takt_create(&config, &pool));
}

static void tear_down(void) {
    ASSERT_OK(takt_destroy(pool));
    free(output);
    output = NULL;
}

TCase *observe_case(const char *name) {
    TCase *tests = tcase_create(name);
    tcase_add_checked_fixture(tests, set_up, tear_down);
    return tests;
}

void use_threads(unsigned threads) {
    ASSERT_OK(takt_destroy(pool));
    takt_config config = {.name = "test", .threads = threads, .on_event = drop_event};
    ASSERT_OK(takt_create(&config, &pool));
}

const char *written(writer *write) {
    free(output);
    size_t size;
    FILE *out = open_memstream(&output, &size);
    ck_assert_ptr_nonnull(out);
    ASSERT_OK(write(pool, out));
    fclose(out);
    return output;
}

size_t occurrences(const char *text, const char *part) {
    size_t count = 0;
    for (size_t length = strlen(part); *text != '\0'; text++)
        count += *text == *part && strncmp(text, part, length) == 0;
    return count;
}

int take_time(takt_run *run, void *time) {
    return time == NULL ? 0 : (int)takt_sleep(run, (intptr_t)time);
}

int fail_with(takt_run *run, void *message) {
    return takt_fail(run, 5, "%s", (const char *)message);
}

takt_id schedule(takt_task task) {
    takt_id id;
    if (task.fn == NULL)
        task.fn = take_time;
    takt_status status = takt_schedule(pool, &task, &id);
    if (status != TAKT_OK) /* a passing assertion costs a system call */
        ck_abort_msg("%s", takt_strerror(status));
    return id;
}

void schedule_numbered(takt_task task, int count) {
    for (int i = 0; i < count; i++) {
        char name[32];
        snprintf(name, sizeof name, "task-%d", i);
        task.name = name;
        schedule(task);
    }
}

Suite *test_suite(void) {
    Suite *suite = suite_create("observe");
    suite_add_tcase(suite, stats_case());
    suite_add_tcase(suite, dump_case());
    suite_add_tcase(suite, prometheus_case());
#ifdef HAVE_JANSSON
    suite_add_tcase(suite, trace_case());
    suite_add_tcase(suite, live_case());
#endif
    return suite;
}
