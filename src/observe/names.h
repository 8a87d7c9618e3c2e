/* A table of things by task name, which only grows. Finding takes no lock, and may overlap adding;
 * its owner keeps two threads from adding at once. Valid when zeroed. */
#ifndef TK_OBSERVE_NAMES_H
#define TK_OBSERVE_NAMES_H

#include "observe/escape.h"

#include <takt/observe.h>

#include <stdatomic.h>

#define TK_NAME_NONE     "(unnamed)"
#define TK_NAME_OTHER    "(other)"
#define TK_NAME_CAPACITY (2 * TAKT_NAME_LIMIT + 2)
#define TK_NAME_SLOTS    4096 /* a power of two, so at most half are used */

/* The first member of whatever a table holds. */
typedef struct tk_name {
    const char *text;
    uint32_t hash;
} tk_name;

typedef struct tk_names {
    _Atomic(tk_name *) slots[TK_NAME_SLOTS];
    tk_name *items[TK_NAME_CAPACITY]; /* in order of arrival; published by count */
    atomic_size_t count;
} tk_names;

/* The name that reports show. Tables are keyed by it, so no two rows or series look alike. */
const char *tk_name_shown(const char *name, char buffer[TK_ESCAPE_SIZE]);

/* The item called `shown`, or NULL. */
void *tk_names_find(const tk_names *names, const char *shown);

/* Adds a zeroed item of `size` bytes under a new name. NULL without memory. */
void *tk_names_add(tk_names *names, const char *shown, size_t size);

static inline size_t tk_names_count(const tk_names *names) {
    /* Pairs with the release in tk_names_add. */
    return atomic_load_explicit(&names->count, memory_order_acquire);
}

void tk_names_free_items(tk_names *names);

#endif
