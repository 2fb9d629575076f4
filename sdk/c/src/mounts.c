// Takes the place of the C library's table of mounts, which zig fills before every call at the cost
// of two new pages of memory. This one is filled when a path is first used.
// NOLINTBEGIN(bugprone-reserved-identifier): the names are the library's
#include <errno.h>
#include <stdbool.h>
#include <string.h>
#include <wasi/api.h>
#include <wasi/libc-find-relpath.h>
#include <wasi/libc.h>

enum { FIRST_MOUNT = 3, MOST_MOUNTS = 8, NAME_SIZE = 32 };

/// Each is `/` and one name.
static char names[MOST_MOUNTS][NAME_SIZE];

void __wasilibc_populate_preopens(void) {
    static bool is_filled;
    for (int i = 0; !is_filled && i < MOST_MOUNTS; i++) {
        if (__wasi_fd_prestat_dir_name(FIRST_MOUNT + i, (uint8_t *)names[i], NAME_SIZE - 1) != 0) {
            break;
        }
    }
    is_filled = true;
}

int __wasilibc_find_abspath(const char *path, const char **mount, const char **within) {
    __wasilibc_populate_preopens();
    path += strspn(path, "/");
    size_t length = strcspn(path, "/");
    for (int i = 0; i < MOST_MOUNTS && names[i][0]; i++) {
        const char *name = names[i] + 1;
        if (strlen(name) == length && memcmp(name, path, length) == 0) {
            const char *rest = path + length + strspn(path + length, "/");
            *mount = name;
            *within = *rest ? rest : ".";
            return FIRST_MOUNT + i;
        }
    }
    errno = ENOENT;
    return -1;
}

int __wasilibc_find_relpath(const char *path, const char **mount, char **within, size_t size) {
    return __wasilibc_find_relpath_alloc(path, mount, within, &size, false);
}
// NOLINTEND(bugprone-reserved-identifier)
