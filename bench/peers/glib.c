/* GLib's thread pool, with exclusive threads. */
#include "workloads/pool.h"

#include <glib.h>

static GThreadPool *pool;
static GAsyncQueue *replies;

/* GLib takes no null task, so one that wants no reply carries this address. */
static char no_reply;

static void run_task(gpointer reply_to, gpointer unused) {
    (void)unused;
    tally_add();
    if (reply_to != &no_reply) {
        g_async_queue_push(reply_to, reply_to);
    }
}

static void peer_open_pool(size_t tasks) {
    (void)tasks;
    replies = g_async_queue_new();
    pool = g_thread_pool_new(run_task, NULL, WORKERS, TRUE, NULL);
    require(pool != NULL, "cannot create the pool");
}

static inline void peer_submit(size_t index) {
    (void)index;
    require(g_thread_pool_push(pool, &no_reply, NULL), "a task was refused");
}

static inline void peer_submit_and_wait(void) {
    require(g_thread_pool_push(pool, replies, NULL), "a task was refused");
    g_async_queue_pop(replies);
}

static void peer_drain(size_t goal, int64_t since) {
    tally_await(goal, since);
}

int main(int argc, char **argv) {
    static const struct workload workloads[] = {POOL_WORKLOADS};
    return bench_main(argc, argv, workloads, COUNT_OF(workloads));
}
