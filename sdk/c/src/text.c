// UTF-8, and formatted text.
#include <stdio.h>
#include <string.h>

#include "internal.h"

size_t sc_character_length(const char *text, size_t length) {
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] < 0x80) {
        return 1;
    }
    size_t size = bytes[0] < 0xE0 ? 2 : bytes[0] < 0xF0 ? 3 : 4;
    if (bytes[0] < 0xC2 || bytes[0] > 0xF4 || size > length) {
        return 0;
    }
    uint32_t code = bytes[0] & (0x7FU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xC0) != 0x80) {
            return 0;
        }
        code = code << 6 | (bytes[i] & 0x3F);
    }
    bool overlong = (size == 3 && code < 0x800) || (size == 4 && code < 0x10000);
    bool surrogate = code >= 0xD800 && code <= 0xDFFF;
    return overlong || surrogate || code > 0x10FFFF ? 0 : size;
}

sc_text sc_valid(const char *text) {
    sc_buffer out = {0};
    for (size_t left = text ? strlen(text) : 0; left;) {
        size_t size = sc_character_length(text, left);
        if (size) {
            sc_append(&out, text, size);
        } else {
            sc_append(&out, SC_REPLACEMENT, strlen(SC_REPLACEMENT));
            size = 1;
        }
        text += size;
        left -= size;
    }
    return (sc_text){out.start, out.length};
}

sc_text sc_vformat(const char *format, va_list args) {
    va_list again;
    va_copy(again, args);
    int needed = vsnprintf(NULL, 0, format, again);
    va_end(again);
    size_t length = needed < 0 ? 0 : (size_t)needed;
    char *text = sc_alloc(length + 1);
    (void)vsnprintf(text, length + 1, format, args);
    return (sc_text){text, length};
}
