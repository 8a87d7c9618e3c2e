/* Stacks, and switches between them that make no system call. */
#ifndef SIM_FIBER_H
#define SIM_FIBER_H

#include <stdbool.h>

#define FIBER_LIMIT 32
#define FIBER_HOST  FIBER_LIMIT /* the process's own stack */

/* Makes every fiber, once. Each calls `entry`, which never returns, when first switched to. */
void fiber_setup(void (*entry)(void));
void fiber_switch(unsigned to);

/* Whether the address is in a frame that a suspended fiber has returned from. */
bool fiber_is_dead_frame(const volatile void *address);

#endif
