#ifndef TAKT_TESTS_OBSERVE_AWKWARD_H
#define TAKT_TESTS_OBSERVE_AWKWARD_H

/* Quotes, a backslash, a newline, a terminal escape, a conversion, good UTF-8 and bad. */
#define AWKWARD "a\"b\\c\nd\033[2J%s{é}\xff\xc0\xaf\xed\xa0\x80\xe2\x82"

/* Its last eight bytes, as every report shows them. */
#define AWKWARD_TAIL "\\xff\\xc0\\xaf\\xed\\xa0\\x80\\xe2\\x82"

#endif
