// The skill that the conformance set calls.
#include <assert.h>
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "skillcell.h"

SC_SKILL(.name = "conformance", .wants.write = SC_LIST("**"));

SC_TOOL(echo, .description = "Gives its value back.", SC_PARAMS({.name = "value"})) {
    return sc_get(input, "value");
}

SC_TOOL(measure, .description = "Measures a text.",
        SC_PARAMS({.name = "text", .type = SC_STRING})) {
    const sc_json *text = sc_get(input, "text");
    sc_json *result = sc_object();
    sc_put(result, "bytes", sc_integer(sc_length(text)));
    sc_put(result, "text", text);
    return result;
}

SC_TOOL(add, .description = "Adds two numbers.", .read_only = true,
        SC_PARAMS({.name = "a", .type = SC_INTEGER, .description = "The first."},
                  {.name = "b", .type = SC_INTEGER, .default_json = "1"})) {
    return sc_integer(sc_get_integer(input, "a") + sc_get_integer(input, "b"));
}

static const sc_json *fail_as(const char *name) {
    static const char *const names[] = {
        [SC_INVALID_INPUT] = "invalid-input",
        [SC_NOT_FOUND] = "not-found",
        [SC_DENIED] = "denied",
        [SC_FAILED] = "failed",
        [SC_TOO_LARGE] = "too-large",
        [SC_UNAVAILABLE] = "unavailable",
    };
    for (size_t kind = 0; kind < sizeof names / sizeof *names; kind++) {
        if (strcmp(name, names[kind]) == 0) {
            bool written = sc_write_file("lost.txt", "lost", 4);
            return written ? sc_fail(kind, "as asked") : sc_fail_errno("lost.txt");
        }
    }
    return sc_fail(SC_INVALID_INPUT, "there is no kind `%s`", name);
}

SC_TOOL(outcome, .description = "Ends in the way that is asked for.",
        SC_PARAMS({.name = "kind", .type = SC_STRING})) {
    const char *kind = sc_get_string(input, "kind");
    assert(strcmp(kind, "crash") != 0 && "boom");
    if (strcmp(kind, "partial") == 0) {
        sc_partial("half is missing");
        sc_next("echo");
    } else if (strcmp(kind, "bytes") == 0) {
        sc_attach_bytes("image/png", (uint8_t[]){0, 1, 2, 255}, 4);
    } else if (strcmp(kind, "path") == 0) {
        sc_attach_path("text/plain", "a.txt");
    } else if (strcmp(kind, "talk") == 0) {
        sc_log(SC_WARN, "careful");
        sc_progress(1, 2, "half");
        puts("hello");
    } else {
        return fail_as(kind);
    }
    return sc_integer(1);
}

SC_TOOL(read, .description = "Reads a file.", SC_PARAMS({.name = "path", .type = SC_STRING})) {
    const char *path = sc_get_string(input, "path");
    size_t length = 0;
    const char *text = sc_read_file(path, &length);
    return text ? sc_string_n(text, length) : sc_fail_errno(path);
}

SC_TOOL(write, .description = "Writes a file.",
        SC_PARAMS({.name = "path", .type = SC_STRING}, {.name = "text", .type = SC_STRING})) {
    const char *path = sc_get_string(input, "path");
    const sc_json *text = sc_get(input, "text");
    return sc_write_file(path, sc_as_string(text), sc_length(text)) ? NULL : sc_fail_errno(path);
}

static int is_entry(const struct dirent *entry) {
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

SC_TOOL(list, .description = "Lists a folder.", SC_PARAMS({.name = "path", .type = SC_STRING})) {
    const char *path = sc_get_string(input, "path");
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, is_entry, alphasort);
    if (count < 0) {
        return sc_fail_errno(path);
    }
    sc_json *names = sc_array();
    for (int i = 0; i < count; i++) {
        sc_push(names, sc_string(entries[i]->d_name));
    }
    return names;
}

SC_TOOL(spin, .description = "Loops for ever.") {
    for (;;) {
    }
}

SC_TOOL(sleep, .description = "Sleeps for an hour.") {
    sleep(60 * 60);
    return NULL;
}

SC_TOOL(hoard, .description = "Allocates for ever.") {
    for (;;) {
        sc_alloc(1 << 20);
    }
}

SC_TOOL(repeat, .description = "Gives a long string.",
        SC_PARAMS({.name = "count",
                   .type = SC_INTEGER,
                   .schema = "{\"minimum\": 0, \"maximum\": 1000000000}"})) {
    size_t count = sc_get_integer(input, "count");
    return sc_string_n(memset(sc_alloc(count), 'x', count), count);
}

SC_TOOL(random, .description = "Gives a random string.") {
    return sc_format("%d %d", rand(), rand());
}

SC_TOOL(env, .description = "Gives a variable.", SC_PARAMS({.name = "name", .type = SC_STRING})) {
    return sc_string(getenv(sc_get_string(input, "name")));
}
