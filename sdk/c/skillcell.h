// Makes a skill of C functions.
//
//     SC_SKILL(.name = "greeter");
//
//     SC_TOOL(greet, .description = "Greets someone.",
//             SC_PARAMS({.name = "name", .type = SC_STRING, .default_json = "\"world\""})) {
//         return sc_format("Hello, %s", sc_get_string(input, "name"));
//     }
//
// Each call runs in a fresh instance, so nothing that this header gives you is ever freed. Its
// functions copy the text that they keep, and replace bytes that are not UTF-8 with U+FFFD.
#ifndef SKILLCELL_H
#define SKILLCELL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SC_PRINTF(at) __attribute__((format(printf, at, (at) + 1)))

// JSON

/// A JSON value. NULL is JSON's null, and also what a missing member or item reads as.
typedef struct sc_json sc_json;

typedef enum {
    SC_ANY, ///< Only for a parameter.
    SC_NULL,
    SC_BOOL,
    SC_INTEGER, ///< Only for a parameter: a whole number that fits in int64_t.
    SC_NUMBER,
    SC_STRING,
    SC_ARRAY,
    SC_OBJECT,
} sc_type;

sc_type sc_type_of(const sc_json *value);

/// The bytes of a string, which may include NUL; the items of an array; the members of an object.
size_t sc_length(const sc_json *value);

/// A member of an object. It looks at each key in turn, so walk a large object with sc_at.
const sc_json *sc_get(const sc_json *object, const char *key);
/// An item of an array, or the value of an object's member.
const sc_json *sc_at(const sc_json *value, size_t index);
const char *sc_key_at(const sc_json *object, size_t index);

// A value of another type gives NULL, 0 or false. An integer out of range gives the nearest limit.
const char *sc_as_string(const sc_json *value);
int64_t sc_as_integer(const sc_json *value);
double sc_as_number(const sc_json *value);
bool sc_as_bool(const sc_json *value);

#define sc_get_string(object, key) sc_as_string(sc_get(object, key))
#define sc_get_integer(object, key) sc_as_integer(sc_get(object, key))
#define sc_get_number(object, key) sc_as_number(sc_get(object, key))
#define sc_get_bool(object, key) sc_as_bool(sc_get(object, key))

/// NULL gives null.
const sc_json *sc_string(const char *text);
const sc_json *sc_string_n(const char *text, size_t length);
SC_PRINTF(1) const sc_json *sc_format(const char *format, ...);
const sc_json *sc_integer(int64_t value);
/// Infinity and NaN give null.
const sc_json *sc_number(double value);
const sc_json *sc_bool(bool value);
sc_json *sc_array(void);
sc_json *sc_object(void);
void sc_push(sc_json *array, const sc_json *item);
/// Adds a member. If a key is repeated, the last one counts.
void sc_put(sc_json *object, const char *key, const sc_json *value);

/// Reads JSON into `*value`. False if it is malformed or nested more than 1,000 deep.
bool sc_parse(const char *text, size_t length, const sc_json **value);
const char *sc_print(const sc_json *value);

// Skills and tools

/// A field of a tool's input. It is required unless it is `optional` or has a default.
typedef struct {
    const char *name;
    sc_type type;
    const char *description;
    bool optional;
    /// Its value when left out, as JSON.
    const char *default_json;
    /// More of its JSON Schema, such as "{\"minimum\": 1}".
    const char *schema;
} sc_param;

typedef struct sc_tool {
    const char *description;
    /// Set with SC_PARAMS.
    const sc_param *params;
    /// The whole JSON Schema of the input, in place of the one that comes from the parameters.
    const char *input_schema;
    const char *output_schema;
    bool read_only, destructive, idempotent;

    // SC_TOOL sets these.
    const char *name;
    const sc_json *(*run)(const sc_json *input);
    struct sc_tool *next;
} sc_tool;

typedef struct {
    const char *name, *version, *description;
    /// What the user should grant, each set with SC_LIST. It grants nothing.
    struct {
        const char *const *read, *const *write, *const *env, *const *secrets;
    } wants;
} sc_skill;

/// Describes the skill with the fields of sc_skill, in at most one file.
#define SC_SKILL(...) const sc_skill sc_this_skill = {__VA_ARGS__}
#define SC_LIST(...) ((const char *const[]){__VA_ARGS__, NULL})
#define SC_PARAMS(...) .params = ((const sc_param[]){__VA_ARGS__, {0}})

/// Defines a tool, in any file, with the fields of sc_tool. The body that follows gets the object
/// `input`, which has passed the schema and has its defaults, and returns the result.
#define SC_TOOL(id, ...)                                                                           \
    static const sc_json *sc_run_##id(const sc_json *input);                                       \
    static sc_tool sc_tool_##id = {.name = #id, .run = sc_run_##id, __VA_ARGS__};                  \
    __attribute__((constructor)) static void sc_register_##id(void) {                              \
        sc_register(&sc_tool_##id);                                                                \
    }                                                                                              \
    static const sc_json *sc_run_##id(const sc_json *input __attribute__((unused)))

void sc_register(sc_tool *tool);

// Outcomes

typedef enum {
    SC_INVALID_INPUT, ///< The caller should change the input.
    SC_NOT_FOUND,     ///< Something that the input names does not exist.
    SC_DENIED,        ///< The skill lacks a grant.
    SC_FAILED,        ///< No other kind fits.
    SC_TOO_LARGE,     ///< The job passes a limit.
    SC_UNAVAILABLE,   ///< A later try may work.
} sc_failure;

/// Fails the call, whatever the tool then returns, and so drops its writes. The first failure
/// counts. It gives NULL, so that a tool can `return sc_fail(...)`.
SC_PRINTF(2) const sc_json *sc_fail(sc_failure kind, const char *format, ...);
/// Fails with the kind and the words that fit errno, after `subject`, which is usually a path.
const sc_json *sc_fail_errno(const char *subject);

/// Says that the result is useful but something is missing, and what.
SC_PRINTF(1) void sc_partial(const char *format, ...);
/// Sets a sentence for the caller.
SC_PRINTF(1) void sc_message(const char *format, ...);
/// Suggests a tool to call next: this skill's by bare name, another's as SKILL__TOOL.
void sc_next(const char *tool);
void sc_attach_bytes(const char *media_type, const void *bytes, size_t length);
/// Attaches a workspace file that the skill may read.
void sc_attach_path(const char *media_type, const char *path);

// While a tool runs

typedef enum { SC_DEBUG, SC_INFO, SC_WARN, SC_ERROR } sc_level;

SC_PRINTF(2) void sc_log(sc_level level, const char *format, ...);
/// Says how far the call has come: `done` units of `total`, which is 0 if it is not known.
void sc_progress(uint64_t done, uint64_t total, const char *message);

/// Zeroed memory that lasts for the call. It is never NULL: a call that runs out ends there.
__attribute__((returns_nonnull)) void *sc_alloc(size_t size);

/// A whole file with a NUL after it, or NULL with errno set. `length` may be NULL.
char *sc_read_file(const char *path, size_t *length);
/// Creates or replaces a file, or gives false with errno set.
bool sc_write_file(const char *path, const void *bytes, size_t length);

#endif
