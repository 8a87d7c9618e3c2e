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

/* A scaled table has one byte for every `scale` bytes of another, and takes that one's sizes and
 * offsets, so that one search for the segment serves both. `scale` divides TK_TABLE_FIRST. */
bool tk_table_reserve_scaled(tk_table *table, uint32_t size, uint32_t scale);
void tk_table_free_scaled(tk_table *table, uint32_t scale);

static inline void *tk_table_at_scaled(const tk_table *table, uint32_t offset, uint32_t scale) {
    size_t top = 63U ^ (unsigned)__builtin_clzll((uint64_t)offset + TK_TABLE_FIRST);
    return (void *)(table->origins[top - TK_TABLE_FIRST_BITS] + offset / scale);
}

/* Grows it to at least `size` bytes. False if memory runs out; it is still whole then. */
static inline bool tk_table_reserve(tk_table *table, uint32_t size) {
    return tk_table_reserve_scaled(table, size, 1);
}

static inline void tk_table_free(tk_table *table) {
    tk_table_free_scaled(table, 1);
}

static inline void *tk_table_at(const tk_table *table, uint32_t offset) {
    return tk_table_at_scaled(table, offset, 1);
}

#endif
