// Where the C library's own behaviour does not suit a call. prelude.h lists what this replaces.
#include <assert.h>
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "internal.h"

extern char *__wasilibc_cwd; // NOLINT(bugprone-reserved-identifier): it is the library's

// The library starts in `/`, where `data/x` would name the /data mount. chdir would open every
// mount just to check the path, so this sets the variable that it would set.
void sc_enter_workspace(void) {
    // The library heeds that variable only in a program that links chdir.
    int (*volatile linked)(const char *) = chdir;
    (void)linked;
    __wasilibc_cwd = "/workspace";
}

// This gives the place in the form that editors follow, and keeps what was printed before.
_Noreturn void __assert_fail(const char *condition, const char *file, int line,
                             const char *function) {
    (void)fflush(stdout);
    (void)fprintf(stderr, "%s:%d: %s: assertion failed: %s\n", file, line, function, condition);
    abort();
}

// The library's looks up `..`, and so is denied at the top of the workspace. readdir does not.
int scandir(const char *path, struct dirent ***entries, int (*select)(const struct dirent *),
            int (*compare)(const struct dirent **, const struct dirent **)) {
    DIR *folder = opendir(path);
    if (!folder) {
        return -1;
    }
    sc_buffer found = {0};
    const struct dirent *entry = NULL;
    while (errno = 0, (entry = readdir(folder)) != NULL) {
        if (!select || select(entry)) {
            size_t size = offsetof(struct dirent, d_name) + strlen(entry->d_name) + 1;
            void *copy = memcpy(sc_checked(malloc(size)), entry, size);
            sc_append(&found, (const void *)&copy, sizeof copy);
        }
    }
    int error = errno;
    closedir(folder);
    if (error) {
        errno = error;
        return -1;
    }
    size_t count = found.length / sizeof(void *);
    // The caller may free the list and each entry.
    void *list =
        memcpy(sc_checked(malloc(found.length + 1)), count ? found.start : "", found.length);
    if (compare) {
        qsort(list, count, sizeof(void *), (int (*)(const void *, const void *))compare);
    }
    *entries = (struct dirent **)list;
    return (int)count;
}

// The library's generator would give the same numbers in every call. This one, SplitMix64, seeds
// itself on first use, so that only a call that wants random numbers pays for them.
static uint64_t state;
static bool seeded;

void srandom(unsigned seed) {
    state = seed;
    seeded = true;
}

long random(void) {
    if (!seeded && getentropy(&state, sizeof state) != 0) {
        abort();
    }
    seeded = true;
    uint64_t bits = state += 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return (long)((bits ^ bits >> 31) & RAND_MAX);
}

void srand(unsigned seed) { srandom(seed); }

int rand(void) { return (int)random(); }
