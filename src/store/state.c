#include "store/state.h"

#include "store/database.h"

#include <takt/hooks.h>

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static void state_name_owner(takt_store *store) {
    if (store->config.owner) {
        (void)snprintf(store->owner, sizeof store->owner, "%s", store->config.owner);
    } else {
        char host[200] = "";
        gethostname(host, sizeof host - 1);
        (void)snprintf(store->owner, sizeof store->owner, "%s:%ld", host, (long)store->process);
        tk_store_mend(store->owner);
    }
    store->config.owner = store->owner;
}

takt_store *tk_store_new(takt_pool *pool, const takt_store_config *config) {
    takt_store *store = malloc(sizeof *store);
    if (!store)
        return NULL;
    takt_ns now = takt_now(NULL);
    *store = (takt_store){
        .pool = pool,
        .process = getpid(),
        .config = *config,
        .poll_at = now + config->poll_interval,
        .seed = {(unsigned short)getpid(), (unsigned short)(now >> 16), (unsigned short)now},
        .owners = 1};
    state_name_owner(store);
    pthread_mutex_init(&store->lock, NULL);
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&store->keeper_wake, &monotonic);
    pthread_cond_init(&store->guard_wake, &monotonic);
    pthread_condattr_destroy(&monotonic);
    return store;
}

static void state_free(takt_store *store) {
    while (store->jobs) {
        store_job *job = store->jobs;
        store->jobs = job->next;
        tk_job_free(job);
    }
    tk_db_destroy(&store->db);
    pthread_cond_destroy(&store->guard_wake);
    pthread_cond_destroy(&store->keeper_wake);
    pthread_mutex_destroy(&store->lock);
    free(store);
}

void tk_store_lock(takt_store *store) {
    pthread_mutex_lock(&store->lock);
}

void tk_store_unlock(takt_store *store) {
    pthread_mutex_unlock(&store->lock);
}

void tk_store_leave(takt_store *store) {
    bool last = --store->owners == 0;
    pthread_cond_signal(&store->keeper_wake);
    tk_store_unlock(store);
    if (last)
        state_free(store);
}

void tk_store_wait(takt_store *store, pthread_cond_t *wake, takt_ns until) {
    /* The cap keeps the time within a 32-bit time_t. */
    until = store_earlier(until, takt_now(NULL) + TAKT_STORE_MAX_TIME);
    struct timespec time = {.tv_sec = (time_t)(until / TAKT_SECOND),
                            .tv_nsec = (long)(until % TAKT_SECOND)};
    pthread_cond_timedwait(wake, &store->lock, &time);
}

void tk_job_free(store_job *job) {
    takt_calendar_release(job->calendar);
    free(job->spec);
    free(job);
}

int tk_job_compare(const void *left, const void *right) {
    return strcmp(left, right);
}

void tk_job_raise(const store_job *job, takt_event_kind kind, uint64_t count, const char *format,
                  ...) {
    char message[TAKT_STORE_ERROR_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    takt_store *store = job->store;
    takt_id id = job->id;
    char name[sizeof job->name];
    memcpy(name, job->name, sizeof name);
    tk_store_unlock(store);
    takt_raise(store->pool, kind, id, name, 0, message, count);
    tk_store_lock(store);
}
