#include "sim/heap.h"

#include "sim/sim.h"

#include <sanitizer/asan_interface.h>
#include <string.h>

#define HEAP_SIZE   ((size_t)64 << 20)
#define GRAIN       ((size_t)64)
#define BLOCK_LIMIT 8192
#define POISON      0xdb /* as a pointer it faults, and as a count or a state it is absurd */
#define POISON_MOST ((size_t)16 << 10) /* of one block: more would be most of a schedule's cost */

typedef struct block {
    unsigned char *start;
    size_t size;
    bool mapping;
} block;

static _Alignas(4096) unsigned char heap[HEAP_SIZE];
static bool live[HEAP_SIZE / GRAIN];
static block blocks[BLOCK_LIMIT];
static size_t block_count, used;

static size_t grains(size_t size) {
    return (size + GRAIN - 1) / GRAIN;
}

/* The block and the guard that follows it. */
static size_t extent(size_t size) {
    return (grains(size) + 1) * GRAIN;
}

static size_t poisoned_part(size_t size) {
    return size < POISON_MOST ? size : POISON_MOST;
}

static bool is_poison(const unsigned char *bytes, size_t size) {
    return size == 0 || (bytes[0] == POISON && memcmp(bytes, bytes + 1, size - 1) == 0);
}

static bool *liveness(const block *b) {
    return &live[(size_t)(b->start - heap) / GRAIN];
}

void *heap_take(size_t size, bool mapping) {
    if (block_count == BLOCK_LIMIT || size == 0 || size > HEAP_SIZE ||
        extent(size) > HEAP_SIZE - used)
        sim_fail("the simulated heap cannot give %zu bytes", size);
    block *b = &blocks[block_count++];
    *b = (block){.start = heap + used, .size = size, .mapping = mapping};
    used += extent(size);
    memset(b->start, 0, size);
    memset(b->start + size, POISON, extent(size) - size);
    memset(liveness(b), true, grains(size));
    ASAN_POISON_MEMORY_REGION(b->start + size, extent(size) - size);
    return b->start;
}

void heap_give_back(void *memory, size_t mapped) {
    block *b = blocks + block_count;
    do {
        if (b == blocks)
            sim_fail("freed %p, which was never allocated", memory);
    } while ((--b)->start != memory);
    if (!*liveness(b))
        sim_fail("freed a block of %zu bytes twice", b->size);
    if (mapped != (b->mapping ? b->size : 0))
        sim_fail("freed a block of %zu bytes with the wrong call or size", b->size);
    memset(b->start, POISON, poisoned_part(b->size));
    memset(liveness(b), false, grains(b->size));
    ASAN_POISON_MEMORY_REGION(b->start, b->size);
}

bool heap_is_freed(const volatile void *address) {
    uintptr_t offset = (uintptr_t)address - (uintptr_t)heap;
    return offset < HEAP_SIZE && !live[offset / GRAIN];
}

void heap_finish(void) {
    ASAN_UNPOISON_MEMORY_REGION(heap, used);
    for (const block *b = blocks; b < blocks + block_count; b++) {
        if (*liveness(b))
            sim_fail("leaked block %td, of %zu bytes", b - blocks + 1, b->size);
        if (!is_poison(b->start, poisoned_part(b->size)))
            sim_fail("wrote to a block of %zu bytes after freeing it", b->size);
        if (!is_poison(b->start + b->size, extent(b->size) - b->size))
            sim_fail("wrote past the end of a block of %zu bytes", b->size);
    }
    block_count = used = 0;
}
