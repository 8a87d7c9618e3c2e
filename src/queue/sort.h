#ifndef TK_QUEUE_SORT_H
#define TK_QUEUE_SORT_H

#include <stdint.h>

/* A node of one tick: the 18 bits of its due time within the tick, above its index in a batch. */
typedef uint32_t tk_key;

#define TK_KEY_INDEX_BITS 14
#define TK_KEY_INDEX_MASK ((1U << TK_KEY_INDEX_BITS) - 1)

/* Sorts keys that come in the order of their indexes. `spare` has room for as many. */
void tk_sort(tk_key *keys, tk_key *spare, uint32_t count);

#endif
