// Reads JSON in one pass. The NUL after the text matches no rule, so nothing reads past it.
#include <ctype.h>
#include <string.h>

#include "internal.h"

enum { MAX_DEPTH = 1000 };

/// Steps over `word` if it comes next.
static bool take(char **at, const char *word) {
    size_t i = 0;
    for (; word[i]; i++) {
        if ((*at)[i] != word[i]) {
            return false;
        }
    }
    *at += i;
    return true;
}

static void skip_space(char **at) {
    while (**at == ' ' || **at == '\n' || **at == '\r' || **at == '\t') {
        ++*at;
    }
}

static bool take_digits(char **at) {
    const char *start = *at;
    while (isdigit((unsigned char)**at)) {
        ++*at;
    }
    return *at > start;
}

static sc_json *parse_number(char **at) {
    const char *start = *at;
    take(at, "-");
    if (!(take(at, "0") || take_digits(at)) || (take(at, ".") && !take_digits(at))) {
        return NULL;
    }
    if (take(at, "e") || take(at, "E")) {
        (void)(take(at, "+") || take(at, "-"));
        if (!take_digits(at)) {
            return NULL;
        }
    }
    return sc_node(SC_NUMBER, start, *at - start);
}

/// Steps over an escape of four hex digits, if one comes next.
static bool take_unit(char **at, uint32_t *unit) {
    char *next = *at;
    if (!take(&next, "\\u")) {
        return false;
    }
    *unit = 0;
    for (int i = 0; i < 4; i++) {
        int digit = (unsigned char)*next++;
        if (!isxdigit(digit)) {
            return false;
        }
        *unit = *unit << 4 | (isdigit(digit) ? digit - '0' : tolower(digit) - 'a' + 10);
    }
    *at = next;
    return true;
}

/// The character that starts with `unit`. Half of a surrogate pair is U+FFFD.
static uint32_t finish_character(char **at, uint32_t unit) {
    if (unit < 0xD800 || unit > 0xDFFF) {
        return unit;
    }
    char *next = *at;
    uint32_t low = 0;
    if (unit >= 0xDC00 || !take_unit(&next, &low) || low < 0xDC00 || low > 0xDFFF) {
        return 0xFFFD;
    }
    *at = next;
    return 0x10000 + ((unit - 0xD800) << 10) + (low - 0xDC00);
}

static char *put_character(char *out, uint32_t code) {
    static const unsigned char leads[] = {0x00, 0xC0, 0xE0, 0xF0};
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = (char)(leads[more] | code >> 6 * more);
    while (more--) {
        *out++ = (char)(0x80 | (code >> 6 * more & 0x3F));
    }
    return out;
}

/// No escape is shorter than what it stands for, so the string is written over its own text.
static sc_json *parse_string(char **at) {
    static const char escapes[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    if (!take(at, "\"")) {
        return NULL;
    }
    char *start = *at, *out = start;
    for (;;) {
        char *in = *at;
        while ((unsigned char)*in >= ' ' && *in != '"' && *in != '\\') {
            *out++ = *in++;
        }
        *at = in;
        if (take(at, "\"")) {
            *out = '\0';
            return sc_node(SC_STRING, start, out - start);
        }
        uint32_t unit = 0;
        if (take_unit(at, &unit)) {
            out = put_character(out, finish_character(at, unit));
            continue;
        }
        const char *escape = take(at, "\\") && **at ? strchr(escapes, *(*at)++) : NULL;
        if (!escape) {
            return NULL;
        }
        *out++ = meanings[escape - escapes];
    }
}

static bool parse_value(char **at, int depth, sc_json **value);

static bool parse_items(char **at, int depth, sc_json *container, const char *close) {
    skip_space(at);
    if (take(at, close)) {
        return true;
    }
    do {
        sc_json *item = NULL;
        if (container->type == SC_OBJECT) {
            if (!parse_value(at, depth, &item) || sc_type_of(item) != SC_STRING || !take(at, ":")) {
                return false;
            }
            sc_add_item(container, item);
        }
        if (!parse_value(at, depth, &item)) {
            return false;
        }
        sc_add_item(container, item);
    } while (take(at, ","));
    return take(at, close);
}

/// Reads a value and the space around it.
static bool parse_value(char **at, int depth, sc_json **value) {
    skip_space(at);
    bool parsed = true;
    if (take(at, "{")) {
        *value = sc_object();
        parsed = depth < MAX_DEPTH && parse_items(at, depth + 1, *value, "}");
    } else if (take(at, "[")) {
        *value = sc_array();
        parsed = depth < MAX_DEPTH && parse_items(at, depth + 1, *value, "]");
    } else if (take(at, "null")) {
        *value = NULL;
    } else if (take(at, "true")) {
        *value = sc_node(SC_BOOL, NULL, true);
    } else if (take(at, "false")) {
        *value = sc_node(SC_BOOL, NULL, false);
    } else {
        *value = **at == '"' ? parse_string(at) : parse_number(at);
        parsed = *value != NULL;
    }
    skip_space(at);
    return parsed;
}

bool sc_parse_in_place(char *text, size_t length, sc_json **value) {
    char *at = text;
    return parse_value(&at, 0, value) && at == text + length;
}

bool sc_parse(const char *text, size_t length, const sc_json **value) {
    sc_json *parsed = NULL;
    bool whole = sc_parse_in_place(sc_copy(text, length), length, &parsed);
    *value = whole ? parsed : NULL;
    return whole;
}
