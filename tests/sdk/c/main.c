// What the C SDK promises beyond the conformance set.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "skillcell.h"

SC_SKILL(.wants.write = SC_LIST("**"));

SC_TOOL(reprint, .description = "Reads each text and writes it again, or gives null for it.",
        SC_PARAMS({.name = "texts", .type = SC_ARRAY})) {
    const sc_json *texts = sc_get(input, "texts");
    sc_json *printed = sc_array();
    for (size_t i = 0; i < sc_length(texts); i++) {
        const sc_json *text = sc_at(texts, i), *value = NULL;
        bool parsed = sc_parse(sc_as_string(text), sc_length(text), &value);
        sc_push(printed, parsed ? sc_string(sc_print(value)) : NULL);
    }
    return printed;
}

SC_TOOL(nest, .description = "Says whether so many arrays can be read inside each other.",
        SC_PARAMS({.name = "depth", .type = SC_INTEGER})) {
    size_t depth = sc_get_integer(input, "depth");
    char *text = memset(sc_alloc(2 * depth), ']', 2 * depth);
    const sc_json *value = NULL;
    return sc_bool(sc_parse(memset(text, '[', depth), 2 * depth, &value));
}

SC_TOOL(numbers, .description = "Writes numbers at the edges.") {
    const double reals[] = {0.1, 0.1 + 0.2, 1e300, NAN};
    sc_json *numbers = sc_array();
    for (size_t i = 0; i < sizeof reals / sizeof *reals; i++) {
        sc_push(numbers, sc_number(reals[i]));
    }
    sc_push(numbers, sc_integer(sc_as_integer(sc_integer(INT64_MIN))));
    sc_push(numbers, sc_integer(sc_as_integer(sc_number(1e300))));
    return sc_string(sc_print(numbers));
}

SC_TOOL(mangle, .description = "Hands over text that is not UTF-8.") {
    // A stray byte, an overlong form, a surrogate, and a character that is cut short.
    const char *text = "\xFF|\xC0\x80|\xED\xA0\x80|\xE2\x82";
    sc_log(SC_INFO, "%s", text);
    sc_progress(1, 0, text);
    sc_message("%s", text);
    return sc_string(text);
}

SC_TOOL(leave_open, .description = "Writes through stdio, and closes nothing.") {
    static FILE *file;
    file = fopen("data/out.txt", "w");
    if (!file || fputs("kept", file) < 0) {
        return sc_fail_errno("data/out.txt");
    }
    printf("no newline");
    return NULL;
}

static int64_t descend(int64_t depth) {
    char room[1 << 20];
    // The compiler cannot see through this, so it keeps the whole array.
    char *volatile frame = room;
    frame[0] = 1;
    return depth > 1 ? descend(depth - 1) + frame[0] : frame[0];
}

SC_TOOL(descend, .description = "Uses so many MiB of stack.",
        .input_schema = "{\"type\": \"object\", \"required\": [\"depth\"]}") {
    return sc_integer(descend(sc_get_integer(input, "depth")));
}

SC_TOOL(reseed, .description = "Says whether a seed repeats its numbers.",
        SC_PARAMS({.name = "seed", .type = SC_INTEGER})) {
    unsigned seed = sc_get_integer(input, "seed");
    srand(seed);
    int first = rand();
    srand(seed);
    return sc_bool(rand() == first);
}

SC_TOOL(read, .description = "Reads a file.", SC_PARAMS({.name = "path", .type = SC_STRING})) {
    const char *path = sc_get_string(input, "path"), *text = sc_read_file(path, NULL);
    return text ? sc_string(text) : sc_fail_errno(path);
}
