/* A zeroed array that grows without moving or copying: each segment is twice the one before. Items
 * are a power of two in size and no larger than the first, so none straddles two segments. */
#ifndef TK_QUEUE_TABLE_H
#define TK_QUEUE_TABLE_H

#include "os/platform.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TK_TABLE_FIRST_BITS TK_TUNED(12, 9)
#define TK_TABLE_FIRST      ((uint32_t)1 << TK_TABLE_FIRST_BITS)
#define TK_TABLE_SEGMENTS   (32 - TK_TABLE_FIRST_BITS)
#define TK_TABLE_LIMIT      (UINT32_MAX - TK_TABLE_FIRST + 1) /* bytes */

typedef struct tk_table {
    uint32_t size;                        /* bytes */
    uintptr_t origins[TK_TABLE_SEGMENTS]; /* each segment's address, less its first offset */
} tk_table;

/* Grows it to at least `size` bytes. False if memory runs out; it is still whole then. */
bool tk_table_reserve(tk_table *table, uint32_t size);
void tk_table_free(tk_table *table);

static inline void *tk_table_at(const tk_table *table, uint32_t offset) {
    size_t top = 63U ^ (unsigned)__builtin_clzll((uint64_t)offset + TK_TABLE_FIRST);
    return (void *)(table->origins[top - TK_TABLE_FIRST_BITS] + offset);
}

#endif
