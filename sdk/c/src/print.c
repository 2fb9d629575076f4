// Writes JSON, which is UTF-8 whatever bytes its strings hold.
#include <string.h>

#include "internal.h"

static void put(sc_buffer *out, const char *text) { sc_append(out, text, strlen(text)); }

/// How many bytes at the start can be written as they are.
static size_t plain_length(const char *text, size_t length) {
    size_t i = 0;
    while (i < length) {
        unsigned char byte = text[i];
        size_t size = byte >= 0x80 ? sc_character_length(text + i, length - i)
                                   : byte >= ' ' && byte != '"' && byte != '\\';
        if (!size) {
            break;
        }
        i += size;
    }
    return i;
}

static void print_escape(sc_buffer *out, unsigned char byte) {
    static const char meanings[] = "\"\\\n\r\t", escapes[] = "\"\\nrt", hex[] = "0123456789abcdef";
    const char *meaning = byte ? strchr(meanings, byte) : NULL;
    if (meaning) {
        put(out, (char[]){'\\', escapes[meaning - meanings], '\0'});
    } else if (byte < ' ') {
        put(out, (char[]){'\\', 'u', '0', '0', hex[byte >> 4], hex[byte & 15], '\0'});
    } else {
        put(out, SC_REPLACEMENT);
    }
}

static void print_string(sc_buffer *out, const char *text, size_t length) {
    put(out, "\"");
    for (const char *end = text + length; text < end;) {
        size_t plain = plain_length(text, end - text);
        sc_append(out, text, plain);
        text += plain;
        if (text < end) {
            print_escape(out, *text++);
        }
    }
    put(out, "\"");
}

static void print_value(sc_buffer *out, const sc_json *value) {
    sc_type type = sc_type_of(value);
    if (type == SC_ARRAY || type == SC_OBJECT) {
        put(out, type == SC_ARRAY ? "[" : "{");
        for (size_t i = 0; i < value->length; i++) {
            if (i) {
                put(out, type == SC_OBJECT && i % 2 ? ":" : ",");
            }
            print_value(out, value->items[i]);
        }
        put(out, type == SC_ARRAY ? "]" : "}");
    } else if (type == SC_STRING) {
        print_string(out, value->text, value->length);
    } else if (type == SC_NUMBER) {
        sc_append(out, value->text, value->length);
    } else {
        put(out, type == SC_NULL ? "null" : sc_as_bool(value) ? "true" : "false");
    }
}

const char *sc_print(const sc_json *value) {
    sc_buffer out = {0};
    print_value(&out, value);
    return out.start;
}
