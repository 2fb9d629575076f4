// Memory that is never freed.
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

enum { ALIGNMENT = alignof(max_align_t), CHUNK = 256 << 10 };

// The WASI adapter takes half of this, and a small call fits in the rest without growing the
// memory.
static alignas(ALIGNMENT) char first_chunk[CHUNK];
static char *next = first_chunk;
static size_t left = CHUNK;

void *sc_checked(void *memory) {
    if (!memory) {
        abort();
    }
    return memory;
}

void *sc_alloc(size_t size) {
    if (size > CHUNK / 4) {
        return sc_checked(calloc(1, size));
    }
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (size > left) {
        // A little under a power of two, to which malloc rounds up after adding its header.
        left = CHUNK - 4 * ALIGNMENT;
        next = sc_checked(calloc(1, left));
    }
    left -= size;
    next += size;
    return next - size;
}

char *sc_copy(const void *bytes, size_t length) {
    char *copy = sc_alloc(length + 1);
    return length ? memcpy(copy, bytes, length) : copy;
}

void sc_reserve(sc_buffer *buffer, size_t more) {
    enum { SMALL = 4096 };
    if (more < buffer->capacity - buffer->length) {
        return;
    }
    if (more > SIZE_MAX / 4 || buffer->length > SIZE_MAX / 4) {
        abort();
    }
    size_t capacity = buffer->length + buffer->length / 2 + more + 64;
    // A large buffer is malloc's, so that the room which it outgrows can be used again.
    if (buffer->capacity > SMALL) {
        buffer->start = sc_checked(realloc(buffer->start, capacity));
    } else {
        char *start = capacity > SMALL ? sc_checked(malloc(capacity)) : sc_alloc(capacity);
        buffer->start = buffer->length ? memcpy(start, buffer->start, buffer->length) : start;
    }
    buffer->capacity = capacity;
}

void sc_append(sc_buffer *buffer, const void *bytes, size_t length) {
    sc_reserve(buffer, length);
    memcpy(buffer->start + buffer->length, bytes, length);
    buffer->length += length;
    buffer->start[buffer->length] = '\0';
}
