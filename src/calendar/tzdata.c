#include "calendar/tzdata.h"

#include "os/memory.h"

#include <takt/calendar.h>

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define TZDATA_SYSTEM_ZONE "/etc/localtime"

/* How an attempt to load a zone ended. */
typedef struct tzdata_result {
    takt_status status;
    tk_zone *zone;
    const char *cause; /* of a failure. NULL: there is no such zone */
    int system_error;  /* the errno behind the cause, or 0 */
} tzdata_result;

static const tzdata_result tzdata_absent = {.status = TAKT_INVALID};
static const tzdata_result tzdata_no_memory = {.status = TAKT_NO_MEMORY, .cause = "out of memory"};

static bool tzdata_is_absent(tzdata_result result) {
    return result.status != TAKT_OK && !result.cause;
}

static tzdata_result tzdata_unreadable(int system_error) {
    if (system_error == ENOENT || system_error == ENOTDIR)
        return tzdata_absent;
    return (tzdata_result){TAKT_INVALID, NULL, "cannot read the zone file", system_error};
}

static const char *tzdata_directory(void) {
    const char *directory = getenv("TZDIR");
    return directory && *directory ? directory : "/usr/share/zoneinfo";
}

static tzdata_result tzdata_read(int fd) {
    struct stat file;
    if (fstat(fd, &file) != 0)
        return tzdata_unreadable(errno);
    if (!S_ISREG(file.st_mode))
        return tzdata_absent;
    if (file.st_size > TAKT_CALENDAR_MAX_ZONE_FILE)
        return (tzdata_result){TAKT_INVALID, NULL, "the zone file is larger than 256 KiB", 0};

    size_t size = (size_t)file.st_size;
    uint8_t *bytes = tk_alloc(size + 1);
    if (!bytes)
        return tzdata_no_memory;
    ssize_t got = 0;
    do
        got = read(fd, bytes, size);
    while (got < 0 && errno == EINTR);
    tzdata_result result = {0};
    if (got < 0)
        result = tzdata_unreadable(errno);
    else
        result.status = tk_zone_from_tzif(bytes, (size_t)got, &result.zone, &result.cause);
    tk_free(bytes);
    return result;
}

static tzdata_result tzdata_load_file(const char *path) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK); /* a FIFO must not block */
    if (fd < 0)
        return tzdata_unreadable(errno);
    tzdata_result result = tzdata_read(fd);
    close(fd);
    return result;
}

static tzdata_result tzdata_load_rule(tk_phrase rule) {
    tzdata_result result = {0};
    result.status = tk_zone_from_rule(rule, &result.zone);
    return result.status == TAKT_NO_MEMORY ? tzdata_no_memory : result;
}

static tzdata_result tzdata_rename(tzdata_result result, const char *name) {
    if (result.status == TAKT_OK) {
        tk_note text = tk_note_on(result.zone->name, sizeof result.zone->name);
        tk_note_add(&text, "%s", name);
    }
    return result;
}

static tzdata_result tzdata_load_utc(void) {
    return tzdata_rename(tzdata_load_rule(tk_phrase_of("UTC0")), "UTC");
}

static bool tzdata_is_utc(tk_phrase name) {
    tk_phrase_take(&name, "Etc/");
    return tk_phrase_is(name, "UTC") || tk_phrase_is(name, "GMT");
}

/* With no dot and no leading slash, a name cannot lead out of the zone directory. */
static bool tzdata_is_name(tk_phrase name) {
    if (tk_phrase_length(name) >= TK_ZONE_NAME_SIZE)
        return false;
    do {
        const char *part = name.at;
        while (tk_phrase_length(tk_phrase_take_letters(&name)) > 0 ||
               tk_phrase_take_number(&name) >= 0 || tk_phrase_take(&name, "_") ||
               tk_phrase_take(&name, "-") || tk_phrase_take(&name, "+"))
            continue;
        if (name.at == part)
            return false;
    } while (tk_phrase_take(&name, "/"));
    return name.at == name.end;
}

/* Gives each part of `path`, from `part` on, the letter case that it has on disk. */
static void tzdata_fix_case(char *path, char *part) {
    for (;;) {
        tk_phrase typed = {part, part + strcspn(part, "/")};
        part[-1] = '\0';
        DIR *directory = opendir(path);
        part[-1] = '/';
        if (!directory)
            return;
        const struct dirent *entry = readdir(directory);
        while (entry && !tk_phrase_is(typed, entry->d_name))
            entry = readdir(directory);
        if (entry)
            memcpy(part, entry->d_name, tk_phrase_length(typed));
        closedir(directory);
        if (*typed.end == '\0')
            return;
        part += tk_phrase_length(typed) + 1;
    }
}

/* Loads a file by its path from the zone directory. */
static tzdata_result tzdata_load_relative(tk_phrase name, bool any_case) {
    if (tzdata_is_utc(name))
        return tzdata_load_utc();
    const char *directory = tzdata_directory();
    char path[PATH_MAX];
    if (strlen(directory) + 1 + tk_phrase_length(name) >= sizeof path)
        return tzdata_unreadable(ENAMETOOLONG);
    tk_note text = tk_note_on(path, sizeof path);
    tk_note_add(&text, "%s/", directory);
    char *relative = text.at;
    tk_note_add(&text, "%.*s", (int)tk_phrase_length(name), name.at);

    tzdata_result result = tzdata_load_file(path);
    if (any_case && tzdata_is_absent(result)) {
        tzdata_fix_case(path, relative);
        result = tzdata_load_file(path);
    }
    return tzdata_is_name(name) ? tzdata_rename(result, relative) : result;
}

static bool tzdata_agree(const tk_zone *a, const tk_zone *b) {
    for (int64_t instant = 0; instant < INT64_MAX / TAKT_SECOND;) {
        tk_stretch in_a = tk_zone_stretch(a, instant);
        tk_stretch in_b = tk_zone_stretch(b, instant);
        if (in_a.offset != in_b.offset)
            return false;
        instant = in_a.end < in_b.end ? in_a.end : in_b.end;
    }
    return true;
}

/* Loads a file such as /etc/localtime, under the IANA name that it links to. That name is checked:
 * mounting the host's file in a container puts its data under whatever name the image links to. */
static tzdata_result tzdata_load_absolute(const char *path) {
    tzdata_result result = tzdata_load_file(path);
    char target[PATH_MAX];
    if (result.status != TAKT_OK || !realpath(path, target))
        return result;
    const char *directory = strstr(target, "/zoneinfo/");
    tk_phrase name = tk_phrase_of(directory ? directory + strlen("/zoneinfo/") : "");
    if (!tzdata_is_name(name))
        return result;
    tzdata_result named = tzdata_load_relative(name, false);
    if (named.status == TAKT_NO_MEMORY) {
        tk_free(result.zone);
        return named;
    }
    if (named.status == TAKT_OK && tzdata_agree(result.zone, named.zone))
        tzdata_rename(result, named.zone->name);
    tk_free(named.zone);
    return result;
}

static tzdata_result tzdata_load_setting(const char *tz) {
    if (*tz == ':')
        tz++;
    if (*tz == '\0')
        return tzdata_load_utc();
    if (*tz == '/') {
        tzdata_result result = tzdata_load_absolute(tz);
        bool no_system_zone = tzdata_is_absent(result) && strcmp(tz, TZDATA_SYSTEM_ZONE) == 0;
        return no_system_zone ? tzdata_load_utc() : result;
    }
    tzdata_result result = tzdata_load_relative(tk_phrase_of(tz), false);
    return tzdata_is_absent(result) ? tzdata_load_rule(tk_phrase_of(tz)) : result;
}

static takt_status tzdata_deliver(tzdata_result result, const char *subject, tk_phrase name,
                                  tk_zone **zone, tk_note *error) {
    if (result.status == TAKT_OK) {
        *zone = result.zone;
    } else if (result.cause) {
        tk_note_blame(error, subject, name, result.cause);
        if (result.system_error)
            tk_note_add(error, " (errno %d)", result.system_error);
    } else {
        tk_note_blame(error, subject, name,
                      "unknown time zone; expected a name such as Europe/Berlin, found in ");
        tk_note_quote(error, tk_phrase_of(tzdata_directory()));
        if (access(tzdata_directory(), F_OK) != 0)
            tk_note_add(error, ", which is missing: install tzdata");
    }
    return result.status;
}

takt_status tk_tzdata_named(tk_phrase name, tk_zone **zone, tk_note *error) {
    name = tk_phrase_trim(name);
    tzdata_result result = {.status = TAKT_INVALID,
                            .cause = "expected the name of a time zone, such as Europe/Berlin or "
                                     "America/New_York, and no path or offset"};
    if (tzdata_is_name(name))
        result = tzdata_load_relative(name, true);
    return tzdata_deliver(result, "zone", name, zone, error);
}

takt_status tk_tzdata_default(tk_zone **zone, tk_note *error) {
    const char *tz = getenv("TZ");
    const char *setting = tz ? tz : TZDATA_SYSTEM_ZONE;
    return tzdata_deliver(tzdata_load_setting(setting), tz ? "TZ" : "zone", tk_phrase_of(setting),
                          zone, error);
}
