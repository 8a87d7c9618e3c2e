#ifndef TK_POOL_TEXT_H
#define TK_POOL_TEXT_H

#include "os/utf8.h"

/* `name`, shortened so that `suffix` fits whole after it. */
void tk_text_name_thread(char *to, size_t size, const char *name, const char *suffix);

/* tk_text_copy with control characters and backslashes escaped, so that it stays on one line and
 * cannot drive a terminal. Text that does not fit ends in "...". `size` is at least 16. */
size_t tk_text_escape(char *to, size_t size, const char *text);

#endif
