// What the SDK's files share.
#ifndef SKILLCELL_INTERNAL_H
#define SKILLCELL_INTERNAL_H

#include <stdarg.h>

#include "../skillcell.h"

/// Bytes that something else owns, laid out like a string of the canonical ABI.
typedef struct {
    const char *start;
    size_t length;
} sc_text;

/// Bytes that grow. All zeros is an empty one.
typedef struct {
    char *start;
    size_t length, capacity;
} sc_buffer;

struct sc_json {
    sc_type type;
    /// Of `text` or of `items`; for a bool, its value.
    size_t length;
    union {
        /// A string, with a NUL after it; or a number as it was written, so that none loses digits.
        const char *text;
        /// An object has each key, and then its value.
        const sc_json **items;
    };
};

// memory.c
/// Ends the call if an allocation failed.
__attribute__((returns_nonnull)) void *sc_checked(void *memory);
/// Makes room for so many more bytes, and a NUL after them.
void sc_reserve(sc_buffer *buffer, size_t more);
void sc_append(sc_buffer *buffer, const void *bytes, size_t length);
char *sc_copy(const void *bytes, size_t length);

// text.c
/// The length of the UTF-8 character at the start, or 0 if there is none.
size_t sc_character_length(const char *text, size_t length);
/// A copy that is UTF-8. Anything else would trap on its way to the host.
sc_text sc_valid(const char *text);
sc_text sc_vformat(const char *format, va_list args);
#define SC_REPLACEMENT "\xEF\xBF\xBD"

/// Declares `name`, the text that the function's `format` and further arguments make.
#define SC_FORMATTED(name)                                                                         \
    va_list args;                                                                                  \
    va_start(args, format);                                                                        \
    const sc_text name = sc_vformat(format, args);                                                 \
    va_end(args)

// json.c
sc_json *sc_node(sc_type type, const char *text, size_t length);
void sc_add_item(sc_json *container, const sc_json *item);
/// The place of a member's value, which tells a null from a missing member.
const sc_json **sc_find(const sc_json *object, const char *key);
bool sc_to_integer(const sc_json *number, int64_t *integer);

// parse.c
/// The values point into `text`, which is changed, and must have a NUL after it.
bool sc_parse_in_place(char *text, size_t length, sc_json **value);

// tools.c
const sc_json *sc_manifest(void);
const sc_json *sc_run(const char *name, char *input, size_t length);

// libc.c
void sc_enter_workspace(void);

#endif
