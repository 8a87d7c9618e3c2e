/* Memory for one schedule. No address is used twice, so a stale pointer always finds freed memory.
 */
#ifndef SIM_HEAP_H
#define SIM_HEAP_H

#include <stdbool.h>
#include <stddef.h>

void *heap_take(size_t size, bool mapping);
/* `mapped` is the size of a mapping, and 0 for an allocation. */
void heap_give_back(void *memory, size_t mapped);

/* Whether the address is in the heap, but in no live block. */
bool heap_is_freed(const volatile void *address);

/* Fails on a leak or a write to freed memory, and empties the heap. */
void heap_finish(void);

#endif
