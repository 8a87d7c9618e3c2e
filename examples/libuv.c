/* A polled pool in a libuv loop. Tasks run on the loop's thread, so they may use libuv and need no
 * locks. Other threads may still schedule: the descriptor wakes the loop. */
#define _POSIX_C_SOURCE 200809L

#include <takt/takt.h>

#include <stdio.h>
#include <stdlib.h>
#include <uv.h>

static takt_pool *pool;
static uv_poll_t watcher;
static uv_thread_t loop_thread;
static int ticks, greetings, off_thread;

static void on_readable(uv_poll_t *handle, int status, int events) {
    (void)events;
    if (status < 0 || takt_poll(pool, NULL) != TAKT_OK)
        uv_poll_stop(handle);
}

static void count_run(int *counter) {
    uv_thread_t self = uv_thread_self();
    off_thread += !uv_thread_equal(&self, &loop_thread);
    ++*counter;
    if (ticks == 5 && greetings == 1)
        uv_poll_stop(&watcher); /* with nothing left to watch, uv_run returns */
}

static int tick(takt_run *run, void *arg) {
    count_run(arg);
    printf("tick %d\n", ticks);
    if (ticks == 5)
        takt_finish(run);
    return 0;
}

static int greet(takt_run *run, void *arg) {
    (void)run;
    count_run(arg);
    puts("hello from another thread");
    return 0;
}

static void other_thread(void *arg) {
    if (takt_after(pool, 25 * TAKT_MS, greet, arg, NULL) != TAKT_OK)
        abort();
}

int main(void) {
    uv_loop_t loop;
    uv_thread_t other;
    loop_thread = uv_thread_self();
    if (takt_create(&(takt_config){.driver = TAKT_POLLED}, &pool) != TAKT_OK ||
        takt_every(pool, 10 * TAKT_MS, tick, &ticks, NULL) != TAKT_OK || uv_loop_init(&loop) != 0 ||
        uv_poll_init(&loop, &watcher, takt_fd(pool)) != 0 ||
        uv_poll_start(&watcher, UV_READABLE, on_readable) != 0 ||
        uv_thread_create(&other, other_thread, &greetings) != 0)
        return EXIT_FAILURE;

    uv_run(&loop, UV_RUN_DEFAULT);
    uv_thread_join(&other);

    /* libuv must let go of the descriptor before the pool closes it. */
    uv_close((uv_handle_t *)&watcher, NULL);
    uv_run(&loop, UV_RUN_DEFAULT);
    uv_loop_close(&loop);
    takt_destroy(pool);
    return ticks == 5 && greetings == 1 && off_thread == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
