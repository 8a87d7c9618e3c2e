/* The default handler's lines, and how a flood of them is folded. It allocates nothing. */
#ifndef TK_POOL_LOG_H
#define TK_POOL_LOG_H

#include "os/mutex.h"

#define TK_LOG_TOPICS    TK_TUNED(16, 2)
#define TK_LOG_LINE_SIZE 1024

/* Like events: those of one name and kind that are all news, or all more of the same. */
typedef struct tk_topic {
    uint64_t name_hash;
    unsigned kind;
    bool news;
    unsigned printed;
    uint64_t folded;
    uint64_t order; /* of the last event that was folded */
    takt_ns until;  /* the end of its window; 0: unused */
    char last[TK_LOG_LINE_SIZE];
} tk_topic;

typedef struct tk_log {
    tk_mutex lock; /* guards the rest, and keeps lines in order */
    uint64_t events;
    tk_topic topics[TK_LOG_TOPICS];
} tk_log;

/* Prints or folds an event. Returns when tk_log_flush is needed, or TAKT_FOREVER. */
takt_ns tk_log_add(tk_log *log, const char *pool_name, const takt_event *event, takt_ns now);

/* Prints the counts of the windows that have ended by `now`. Returns when it is needed next.
 * Only for TAKT_FOREVER does it wait for a thread that is printing. */
takt_ns tk_log_flush(tk_log *log, takt_ns now);

#endif
