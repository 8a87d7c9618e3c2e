/* swapcontext sets the signal mask with a system call, so it only enters each fiber once. After
 * that, jumps do the switching; the fortified longjmp would refuse to change stacks. */
#undef _FORTIFY_SOURCE

#include "sim/fiber.h"

#include <sanitizer/asan_interface.h>
#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

#define STACK_SIZE ((size_t)256 << 10)
#define GUARD_SIZE ((size_t)64 << 10)
/* The odd part keeps the tops of the stacks out of each other's cache sets. */
#define STAGGER ((size_t)1088)

typedef struct fiber {
    sigjmp_buf resume;
    const void *bottom;
    size_t size;
    uintptr_t frame; /* the deepest live one, while it is suspended */
} fiber;

static fiber fibers[FIBER_LIMIT + 1];
static unsigned running = FIBER_HOST;
static char *stacks;
static void (*fiber_entry)(void);

#if __has_feature(address_sanitizer) || defined(__SANITIZE_ADDRESS__)
static fiber *left;

static void announce_departure(void **saved, unsigned to) {
    left = &fibers[running];
    __sanitizer_start_switch_fiber(saved, fibers[to].bottom, fibers[to].size);
}

static void announce_arrival(void *saved) {
    __sanitizer_finish_switch_fiber(saved, &left->bottom, &left->size);
}
#else
#define announce_departure(saved, to) (void)(saved)
#define announce_arrival(saved)       (void)(saved)
#endif

static void leave(unsigned to, const ucontext_t *first_entry) {
    void *saved = NULL;
    fibers[running].frame = (uintptr_t)__builtin_frame_address(0);
    if (sigsetjmp(fibers[running].resume, 0) == 0) {
        announce_departure(&saved, to);
        running = to;
        if (first_entry)
            setcontext(first_entry);
        siglongjmp(fibers[to].resume, 1);
    }
    announce_arrival(saved);
}

void fiber_switch(unsigned to) {
    leave(to, NULL);
}

static void begin(void) {
    announce_arrival(NULL);
    fiber_switch(FIBER_HOST);
    fiber_entry();
}

static void make(unsigned index) {
    char *bottom = stacks + index * STACK_SIZE + GUARD_SIZE;
    ucontext_t context;
    if (mprotect(bottom, STACK_SIZE - GUARD_SIZE, PROT_READ | PROT_WRITE) || getcontext(&context)) {
        perror("cannot make a stack");
        abort();
    }
    fibers[index].bottom = context.uc_stack.ss_sp = bottom;
    fibers[index].size = context.uc_stack.ss_size = STACK_SIZE - GUARD_SIZE - index * STAGGER;
    context.uc_link = NULL;
    makecontext(&context, begin, 0);
    leave(index, &context);
}

void fiber_setup(void (*entry)(void)) {
    fiber_entry = entry;
    stacks = mmap(NULL, FIBER_LIMIT * STACK_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANON, -1, 0);
    for (unsigned i = 0; i < FIBER_LIMIT; i++)
        make(i);
}

bool fiber_is_dead_frame(const volatile void *address) {
    uintptr_t owner = ((uintptr_t)address - (uintptr_t)stacks) / STACK_SIZE;
    return owner < FIBER_LIMIT && owner != running && (uintptr_t)address < fibers[owner].frame;
}
