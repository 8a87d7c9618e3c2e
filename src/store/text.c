#include "store/text.h"

#include <iconv.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

takt_status tk_store_fail(store_cause *cause, takt_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause->text, sizeof cause->text, format, arguments);
    va_end(arguments);
    /* libpq spreads a message over indented lines. */
    char *end = cause->text;
    for (const char *c = cause->text; *c; c++)
        if ((unsigned char)*c > ' ')
            *end++ = *c;
        else if ((unsigned char)c[1] > ' ')
            *end++ = ' ';
    *end = '\0';
    return status;
}

takt_status tk_store_report(takt_status status, const store_cause *cause, char *error,
                            size_t size) {
    if (error && status != TAKT_OK)
        (void)snprintf(error, size, "%s", *cause->text ? cause->text : takt_strerror(status));
    return status;
}

void tk_store_mend(char *text) {
    iconv_t decoder = iconv_open("UTF-32LE", "UTF-8");
    if ((intptr_t)decoder == -1)
        return;
    char decoded[4 * TAKT_STORE_MAX_NAME];
    char *out = decoded;
    size_t room = sizeof decoded;
    size_t left = strlen(text);
    while (iconv(decoder, &text, &left, &out, &room) == (size_t)-1)
        *text = '?';
    iconv_close(decoder);
}

bool tk_store_is_name(const char *text) {
    char mended[TAKT_STORE_MAX_NAME + 1];
    if (!text || !*text)
        return false;
    (void)snprintf(mended, sizeof mended, "%s", text);
    tk_store_mend(mended);
    return strcmp(mended, text) == 0;
}
