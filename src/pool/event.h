/* Telling the program what has happened. No lock may be held. */
#ifndef TK_POOL_EVENT_H
#define TK_POOL_EVENT_H

#include "pool/shard.h"

typedef struct tk_observer {
    _Atomic(struct tk_observer *) next;
    void (*on_run)(const takt_record *record, void *context);
    void (*release)(void *context);
    void *context;
} tk_observer;

void tk_raise(takt_pool *pool, takt_event event);

/* Raises an event about a run's task, on the run's thread or with the run pinned. */
void tk_raise_for(const takt_run *run, takt_event_kind kind, int error, const char *message,
                  uint64_t count);
void tk_raise_stalled(const takt_run *run, takt_ns now);

/* Tells the observers of a run that has just ended. */
void tk_observe(const tk_runner *runner);
void tk_release_observers(takt_pool *pool);

#endif
