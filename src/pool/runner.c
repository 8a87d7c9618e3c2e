#include "pool/runner.h"

#include "os/memory.h"
#include "pool/pool.h"

bool tk_frame_within(const takt_pool *pool) {
    for (const tk_frame *frame = tk_self()->frame; frame; frame = frame->outer)
        if (frame->pool == pool)
            return true;
    return false;
}

void tk_runner_init(tk_runner *runner, takt_pool *pool) {
    runner->run.pool = pool;
    atomic_init(&runner->run.stall_at, TAKT_FOREVER);
}

static void runner_announce(tk_birth *birth, bool started) {
    if (birth) {
        birth->started = started;
        tk_unpark(&birth->parker);
    }
}

int tk_runner_start(tk_runner *runner) {
    takt_pool *pool = runner->run.pool;
    tk_roster *roster = &pool->roster;
    /* Under the lock, so that the thread cannot end and be joined before its handle is written. */
    tk_mutex_lock(&roster->lock);
    runner->number = ++roster->numbers;
    int error = tk_thread_start(&runner->thread, pool->config.stack_size, runner->entry, runner);
    if (!error)
        tk_link_insert(&roster->live, &runner->link);
    tk_mutex_unlock(&roster->lock);
    if (error) {
        runner_announce(runner->birth, false);
        tk_free(runner);
    }
    return error;
}

bool tk_runner_start_and_wait(tk_runner *runner, bool by_watch) {
    takt_pool *pool = runner->run.pool;
    tk_birth birth = {0};
    runner->birth = &birth;
    if (by_watch) {
        tk_mutex_lock(&pool->roster.lock);
        tk_link_insert(&pool->roster.queued, &runner->link);
        tk_mutex_unlock(&pool->roster.lock);
        tk_watch_now(pool);
    } else {
        tk_runner_start(runner);
    }
    tk_park(&birth.parker, NULL, TAKT_FOREVER);
    return birth.started;
}

int tk_runner_begin(tk_runner *runner, tk_frame *frame) {
    takt_pool *pool = runner->run.pool;
    tk_frame_enter(frame, pool, runner);
    tk_thread_set_name(runner->name);
    tk_thread_wake_precisely();
    if (runner->nice)
        tk_thread_set_nice(pool->nice + runner->nice);
    int error = pool->config.on_thread_start ? pool->config.on_thread_start(pool->config.user) : 0;
    runner_announce(runner->birth, error == 0);
    return error;
}

void tk_runner_end(tk_runner *runner, const tk_frame *frame, bool started) {
    takt_pool *pool = runner->run.pool;
    if (started && pool->config.on_thread_stop)
        pool->config.on_thread_stop(pool->config.user);
    tk_frame_leave(frame);
    tk_mutex_lock(&pool->roster.lock);
    tk_link_remove(&runner->link);
    tk_link_insert(&pool->roster.dead, &runner->link);
    tk_mutex_unlock(&pool->roster.lock);
    /* The pool lasts until the watch has joined this thread. */
    tk_watch_now(pool);
}

static tk_runner *roster_pop(tk_roster *roster, tk_link **list) {
    tk_mutex_lock(&roster->lock);
    tk_link *link = *list;
    if (link)
        tk_link_remove(link);
    tk_mutex_unlock(&roster->lock);
    return link ? TK_OWNER(link, tk_runner, link) : NULL;
}

bool tk_roster_tend(takt_pool *pool) {
    tk_roster *roster = &pool->roster;
    for (tk_runner *runner; (runner = roster_pop(roster, &roster->queued));)
        tk_runner_start(runner);
    for (tk_runner *runner; (runner = roster_pop(roster, &roster->dead));) {
        tk_thread_join(&runner->thread);
        tk_free(runner);
    }
    tk_mutex_lock(&roster->lock);
    bool any = roster->live || roster->dead;
    tk_mutex_unlock(&roster->lock);
    return any;
}
