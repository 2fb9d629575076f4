// Whole files, and the failures that errno stands for.
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <wasi/libc-find-relpath.h>

#include "internal.h"

static sc_failure kind_of(int error) {
    switch (error) {
    case ENOENT:
        return SC_NOT_FOUND;
    case EACCES:
    case EPERM:
    case EROFS:
    case ENOTCAPABLE:
        return SC_DENIED;
    case EINVAL:
    case EISDIR:
    case ENOTDIR:
    case ENAMETOOLONG:
        return SC_INVALID_INPUT;
    case EFBIG:
    case ENOSPC:
    case EDQUOT:
    case ENOMEM:
        return SC_TOO_LARGE;
    case EBUSY:
    case ETIMEDOUT:
        return SC_UNAVAILABLE;
    default:
        return SC_FAILED;
    }
}

/// The C library calls such a path missing, without asking the host.
static bool is_outside(const char *path) {
    const char *mount = NULL, *rest = NULL;
    return path && path[0] == '/' && __wasilibc_find_abspath(path, &mount, &rest) < 0;
}

const sc_json *sc_fail_errno(const char *subject) {
    int error = errno;
    if (error == ENOENT && is_outside(subject)) {
        return sc_fail(SC_DENIED, "%s: it is outside the call's folders", subject);
    }
    return sc_fail(kind_of(error), "%s: %s", subject, strerror(error));
}

/// Closes a file, and keeps the errno of the work on it if that failed.
static bool finish(int file, bool worked) {
    int error = errno;
    bool closed = close(file) == 0;
    if (!worked) {
        errno = error;
    }
    return worked && closed;
}

char *sc_read_file(const char *path, size_t *length) {
    int file = open(path, O_RDONLY);
    if (file < 0) {
        return NULL;
    }
    sc_buffer text = {0};
    ssize_t count = 0;
    do {
        text.length += count;
        sc_reserve(&text, 1024);
        count = read(file, text.start + text.length, text.capacity - text.length - 1);
    } while (count > 0);
    // WASI has no better answer to reading a folder that is open.
    if (count < 0 && errno == EBADF) {
        errno = EISDIR;
    }
    if (!finish(file, count == 0)) {
        return NULL;
    }
    text.start[text.length] = '\0';
    if (length) {
        *length = text.length;
    }
    return text.start;
}

bool sc_write_file(const char *path, const void *bytes, size_t length) {
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0666);
    if (file < 0) {
        return false;
    }
    ssize_t count = 0;
    for (size_t done = 0; done < length && count >= 0; done += count) {
        count = write(file, (const char *)bytes + done, length - done);
    }
    return finish(file, count >= 0);
}
