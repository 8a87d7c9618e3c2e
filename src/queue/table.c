#include "queue/table.h"

#include "os/memory.h"

bool tk_table_reserve(tk_table *table, uint32_t size) {
    while (table->size < size) {
        uint32_t more = table->size + TK_TABLE_FIRST;
        char *segment = tk_map(more);
        if (!segment)
            return false;
        table->segments[__builtin_ctz(more) - TK_TABLE_FIRST_BITS] = segment;
        table->size += more;
    }
    return true;
}

void tk_table_free(tk_table *table) {
    for (unsigned i = 0; i < TK_TABLE_SEGMENTS && table->segments[i]; i++)
        tk_unmap(table->segments[i], (size_t)TK_TABLE_FIRST << i);
}
