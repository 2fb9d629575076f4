// The world of skill.wit: its imports, its exports, and the outcome that a call builds up.
#include <stdio.h>
#include <string.h>

#include "internal.h"

#define HOST(name) __attribute__((import_module("skillcell:skill/host@0.1.0"), import_name(name)))
#define TOOLS(name) __attribute__((export_name("skillcell:skill/tools@0.1.0#" name)))

HOST("log") void sc_host_log(sc_level level, const char *message, size_t length);
HOST("progress")
void sc_host_progress(uint64_t done, bool has_total, uint64_t total, const char *message,
                      size_t length);

// These are laid out as the canonical ABI asks, where a list is like a string that counts items.
typedef struct {
    sc_text media_type;
    uint32_t is_path;
    sc_text content;
} attachment;

static struct {
    uint32_t failed, is_partial;
    sc_text data, message, next, attachments;
} outcome;

static struct {
    uint32_t failed, kind;
    sc_text message;
} failure;

static sc_buffer next_tools, attachments;

void sc_log(sc_level level, const char *format, ...) {
    SC_FORMATTED(text);
    sc_text message = sc_valid(text.start);
    sc_host_log(level, message.start, message.length);
}

void sc_progress(uint64_t done, uint64_t total, const char *message) {
    sc_text text = sc_valid(message);
    sc_host_progress(done, total > 0, total, text.start, text.length);
}

const sc_json *sc_fail(sc_failure kind, const char *format, ...) {
    if (!failure.failed) {
        SC_FORMATTED(text);
        failure.failed = true;
        failure.kind = kind;
        failure.message = sc_valid(text.start);
    }
    return NULL;
}

void sc_message(const char *format, ...) {
    SC_FORMATTED(text);
    outcome.message = sc_valid(text.start);
}

void sc_partial(const char *format, ...) {
    SC_FORMATTED(text);
    outcome.message = sc_valid(text.start);
    outcome.is_partial = true;
}

void sc_next(const char *tool) {
    sc_text name = sc_valid(tool);
    sc_append(&next_tools, &name, sizeof name);
}

void sc_attach_bytes(const char *media_type, const void *bytes, size_t length) {
    attachment item = {sc_valid(media_type), false, {sc_copy(bytes, length), length}};
    sc_append(&attachments, &item, sizeof item);
}

void sc_attach_path(const char *media_type, const char *path) {
    attachment item = {sc_valid(media_type), true, sc_valid(path)};
    sc_append(&attachments, &item, sizeof item);
}

/// Nothing is ever resized, since the host's strings are UTF-8 already. Each gets a NUL after it.
__attribute__((export_name("cabi_realloc"))) void *sc_realloc(void *old, size_t old_size,
                                                              size_t alignment, size_t size) {
    (void)old, (void)old_size, (void)alignment;
    return sc_alloc(size + 1);
}

/// The WASI adapter's stack and state.
__attribute__((export_name("cabi_realloc_adapter"))) void *
sc_realloc_adapter(void *old, size_t old_size, size_t alignment, size_t size) {
    (void)old, (void)old_size, (void)alignment;
    return sc_alloc(size);
}

static sc_text printed(const sc_json *value) {
    const char *text = sc_print(value);
    return (sc_text){text, strlen(text)};
}

TOOLS("describe") const sc_text *sc_describe(void) {
    static sc_text manifest;
    manifest = printed(sc_manifest());
    return &manifest;
}

TOOLS("call")
const void *sc_call(const char *tool, size_t tool_length, char *input, size_t input_length) {
    (void)tool_length;
    sc_enter_workspace();
    const sc_json *data = sc_run(tool, input, input_length);
    // No `exit` follows to write out the streams that the tool left open.
    if (fflush(NULL) != 0) {
        sc_fail_errno("a file that was left open");
    }
    if (failure.failed) {
        return &failure;
    }
    outcome.data = printed(data);
    outcome.next = (sc_text){next_tools.start, next_tools.length / sizeof(sc_text)};
    outcome.attachments = (sc_text){attachments.start, attachments.length / sizeof(attachment)};
    return &outcome;
}
