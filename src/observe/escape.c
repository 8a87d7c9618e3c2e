#include "observe/escape.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>

/* The length of the character at `text`, or 0 if it is not well formed (RFC 3629). */
static size_t escape_decode(const char *text, uint32_t *code) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    *code = (unsigned char)*text;
    if (*code < 0x80)
        return 1;
    if (*code < 0xC0 || *code > 0xF4)
        return 0;
    size_t length = 2U + (*code >= 0xE0) + (*code >= 0xF0);
    *code &= 0x7FU >> length;
    for (size_t i = 1; i < length; i++) {
        if (!tk_utf8_continues(text[i]))
            return 0;
        *code = *code << 6 | ((unsigned char)text[i] & 0x3FU);
    }
    bool surrogate = *code >= 0xD800 && *code <= 0xDFFF;
    return *code < least[length] || *code > 0x10FFFF || surrogate ? 0 : length;
}

const char *tk_escape_invalid(const char *text, char buffer[TK_ESCAPE_SIZE]) {
    size_t ascii = 0;
    while (ascii < TK_ESCAPE_LIMIT && text[ascii] != '\0' && (unsigned char)text[ascii] < 0x80)
        ascii++;
    if (text[ascii] == '\0')
        return text;

    char cut[TK_ESCAPE_LIMIT + 1];
    tk_text_copy(cut, sizeof cut, text);
    char *to = buffer;
    for (const char *from = cut; *from != '\0';) {
        uint32_t code;
        size_t length = escape_decode(from, &code);
        if (length == 0) {
            to += snprintf(to, sizeof "\\xNN", "\\x%02x", (unsigned char)*from++);
        } else {
            memcpy(to, from, length);
            to += length;
            from += length;
        }
    }
    *to = '\0';
    return buffer;
}

void tk_escape_json(FILE *out, const char *text) {
    for (; *text != '\0'; text++) {
        if (*text == '"' || *text == '\\')
            fprintf(out, "\\%c", *text);
        else if ((unsigned char)*text < ' ')
            fprintf(out, "\\u%04x", (unsigned char)*text);
        else
            fputc(*text, out);
    }
}

void tk_escape_label(FILE *out, const char *text) {
    for (; *text != '\0'; text++) {
        if (*text == '"' || *text == '\\')
            fprintf(out, "\\%c", *text);
        else if (*text == '\n')
            fputs("\\n", out);
        else
            fputc(*text, out);
    }
}

/* Beyond ASCII: the C1 controls, and what breaks a line or reverses its direction. */
static bool escape_upsets_terminal(uint32_t code) {
    return (code >= 0x80 && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069);
}

size_t tk_escape_plain(FILE *out, const char *text) {
    size_t width = 0;
    while (*text != '\0') {
        char shown[16] = "";
        uint32_t code;
        size_t length = escape_decode(text, &code);
        assert(length > 0);
        if (code == '\n' || code == '\t')
            snprintf(shown, sizeof shown, "\\%c", code == '\n' ? 'n' : 't');
        else if (code < ' ' || code == 0x7F)
            snprintf(shown, sizeof shown, "\\x%02" PRIx32, code);
        else if (escape_upsets_terminal(code))
            snprintf(shown, sizeof shown, "\\u%04" PRIx32, code);
        else
            memcpy(shown, text, length);
        width += shown[0] == '\\' ? strlen(shown) : 1;
        if (out != NULL)
            fputs(shown, out);
        text += length;
    }
    return width;
}

takt_status tk_flush_report(FILE *out) {
    return fflush(out) == 0 && !ferror(out) ? TAKT_OK : TAKT_IO;
}
