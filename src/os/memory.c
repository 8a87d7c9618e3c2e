#include "os/memory.h"

#include "os/platform.h"

#include <stdlib.h>
#include <sys/mman.h>

/* A table this large misses the TLB on most touches, and one part-used huge page is little of it.
 */
#define MEMORY_HUGE_FROM ((size_t)16 << 20)

void *tk_alloc(size_t size) {
    return calloc(1, size);
}

void tk_free(void *memory) {
    free(memory);
}

void *tk_map(size_t size) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
#if TK_LINUX
    madvise(memory, size, size >= MEMORY_HUGE_FROM ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
#endif
    return memory;
}

void tk_unmap(void *memory, size_t size) {
    munmap(memory, size);
}
