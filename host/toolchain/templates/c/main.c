#include <string.h>

#include "skillcell.h"

SC_SKILL(.name = "{{name}}", .version = "0.1.0", .description = "Counts words",
         .wants.read = SC_LIST("**"));

// Every byte of UTF-8 starts a character, but for those of the form 10xxxxxx.
static int64_t characters(const char *text) {
    int64_t count = 0;
    for (; *text; text++) {
        count += (*text & 0xC0) != 0x80;
    }
    return count;
}

SC_TOOL(count, .description = "Counts the words in a file.", .read_only = true,
        SC_PARAMS({.name = "path", .type = SC_STRING, .description = "The file to read."},
                  {.name = "min_length",
                   .type = SC_INTEGER,
                   .description = "Leave out words shorter than this.",
                   .default_json = "1"})) {
    const char *path = sc_get_string(input, "path");
    int64_t min_length = sc_get_integer(input, "min_length");
    char *text = sc_read_file(path, NULL);
    if (!text) {
        return sc_fail_errno(path);
    }
    const char *space = " \t\r\n";
    int64_t words = 0;
    for (char *word = strtok(text, space); word; word = strtok(NULL, space)) {
        words += characters(word) >= min_length;
    }
    return sc_integer(words);
}
