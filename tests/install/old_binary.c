/* Runs a task and a loop from options that each end where memory does, so that a library that read
 * past their size would crash. Prints their sizes. */
#include <takt/takt.h>

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static void require(bool holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "old binary: %s failed\n", what);
        exit(EXIT_FAILURE);
    }
}

static void *before_a_guard(size_t size) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    require(pages != MAP_FAILED && mprotect(pages + page, page, PROT_NONE) == 0, "mapping");
    return pages + page - size;
}

static int count_once(takt_run *run, void *runs) {
    ++*(int *)runs;
    takt_finish(run);
    return 0;
}

int main(void) {
    int task_runs = 0;
    int loop_runs = 0;
    takt_config *config = before_a_guard(sizeof *config);
    takt_task *task = before_a_guard(sizeof *task);
    takt_loop *loop = before_a_guard(sizeof *loop);
    *config = (takt_config){.threads = 2};
    *task = (takt_task){.fn = count_once, .arg = &task_runs, .delay = TAKT_MS};
    *loop = (takt_loop){.step = count_once, .arg = &loop_runs};

    takt_pool *pool;
    require(takt_create(config, &pool) == TAKT_OK, "takt_create");
    require(takt_schedule(pool, task, NULL) == TAKT_OK, "takt_schedule");
    require(takt_spawn(pool, loop, NULL) == TAKT_OK, "takt_spawn");
    require(takt_await(pool, TAKT_MINUTE) == TAKT_OK, "takt_await");
    require(takt_destroy(pool) == TAKT_OK, "takt_destroy");
    require(task_runs == 1 && loop_runs == 1, "running each once");
    printf("%zu %zu %zu\n", sizeof *config, sizeof *task, sizeof *loop);
    return EXIT_SUCCESS;
}
