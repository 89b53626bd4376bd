/* What the parts of the WASI layer share. Numbers and layouts are those of wasi_snapshot_preview1. */
#ifndef ARMLET_WASI_H
#define ARMLET_WASI_H

#include "private.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#pragma GCC visibility push(hidden)

/* A guest cannot use up the host's file descriptors. */
#define MOST_FILES 256
#define NANOSECONDS 1000000000u
/* Not one of the host's errors: a path would leave its folder. */
#define ENOTGRANTED 1000

enum { RIGHT_READ = 1 << 1, RIGHT_SEEK = 1 << 2, RIGHT_TELL = 1 << 5, RIGHT_WRITE = 1 << 6, ALL_RIGHTS = (1 << 30) - 1 };
enum { FLAG_APPEND = 1, FLAG_DSYNC = 2, FLAG_NONBLOCK = 4, FLAG_RSYNC = 8, FLAG_SYNC = 16 };

struct file {
    /* -1 if the entry is free. */
    int fd;
    /* Only such a file can be the start of a path. */
    bool is_folder;
    /* It shares its offset and flags with the host. */
    bool is_stream;
    /* The guest's name for a folder that was granted. */
    char *granted_as;
    /* A folder's entries, once the guest has asked for them. */
    uint8_t *listing;
    size_t listing_size;
};

/* Strings back to back, each with its NUL. */
struct strings {
    char *bytes;
    uint32_t count, size;
};

struct armlet_wasi {
    struct file files[MOST_FILES];
    struct strings arguments, variables;
    uint32_t exit_code;
    struct binding *bindings;
};

/* One call from a guest. Its handler gives 0 or one of the host's errors. */
struct call {
    armlet_wasi *wasi;
    armlet_wasm_memory *memory;
    const armlet_wasm_value *values;
};
typedef int wasi_handler(const struct call *call);

#define U32(n) ((uint32_t)call->values[n].i32)
#define U64(n) ((uint64_t)call->values[n].i64)

/* Each declares `name` from argument `n`, or ends the handler with an error. */
#define BYTES_AT(name, n, size) \
    uint8_t *name = (size) <= (uint64_t)UINT32_MAX ? armlet_wasm_memory_at(call->memory, U32(n), (uint32_t)(size)) : NULL; \
    if (!name) return EFAULT
#define FILE_AT(name, n) \
    struct file *name = armlet_wasi_file(call->wasi, U32(n)); \
    if (!name) return EBADF

static inline int outcome(long long result) { return result < 0 ? errno : 0; }

/* A signal that the host has handled is none of a guest's business, unless the guest is to stop. */
static inline bool is_worth_repeating(const struct call *call, long long result) {
    return result < 0 && errno == EINTR && !call->memory->store->is_interrupted;
}

/* A guest's addresses need not be aligned. */
static inline void put32(uint8_t *at, uint32_t number) { memcpy(at, &number, 4); }
static inline void put64(uint8_t *at, uint64_t number) { memcpy(at, &number, 8); }
static inline uint32_t get32(const uint8_t *at) {
    uint32_t number;
    memcpy(&number, at, 4);
    return number;
}
static inline uint64_t get64(const uint8_t *at) { return get32(at) | (uint64_t)get32(at + 4) << 32; }

static inline uint64_t nanoseconds(struct timespec time) {
    return (uint64_t)time.tv_sec * NANOSECONDS + (uint64_t)time.tv_nsec;
}
static inline struct timespec as_timespec(uint64_t count) {
    return (struct timespec){.tv_sec = (time_t)(count / NANOSECONDS), .tv_nsec = (long)(count % NANOSECONDS)};
}

struct file *armlet_wasi_file(armlet_wasi *wasi, uint32_t number);
/* Gives the lowest free number from 3 on to `fd`. If there is none, it closes `fd` and gives -1. */
int armlet_wasi_add_file(armlet_wasi *wasi, int fd);
int armlet_wasi_close(struct file *file);
void armlet_wasi_put_status(uint8_t *at, const struct stat *status);
int armlet_wasi_read_times(struct timespec times[2], const armlet_wasm_value *arguments);

/* Each function with its parameters. All of them give an error number. */
#define FILE_FUNCTIONS(each) \
    each(fd_advise, "iIIi") each(fd_allocate, "iII") each(fd_close, "i") each(fd_datasync, "i") \
    each(fd_fdstat_get, "ii") each(fd_fdstat_set_flags, "ii") each(fd_fdstat_set_rights, "iII") \
    each(fd_filestat_get, "ii") each(fd_filestat_set_size, "iI") each(fd_filestat_set_times, "iIIi") \
    each(fd_pread, "iiiIi") each(fd_prestat_dir_name, "iii") each(fd_prestat_get, "ii") \
    each(fd_pwrite, "iiiIi") each(fd_read, "iiii") each(fd_readdir, "iiiIi") each(fd_renumber, "ii") \
    each(fd_seek, "iIii") each(fd_sync, "i") each(fd_tell, "ii") each(fd_write, "iiii") \
    each(path_create_directory, "iii") each(path_filestat_get, "iiiii") \
    each(path_filestat_set_times, "iiiiIIi") each(path_link, "iiiiiii") each(path_open, "iiiiiIIii") \
    each(path_readlink, "iiiiii") each(path_remove_directory, "iii") each(path_rename, "iiiiii") \
    each(path_symlink, "iiiii") each(path_unlink_file, "iii")

#define HANDLER(name) int armlet_wasi_##name(const struct call *call)
#define DECLARE_HANDLER(name, parameters) HANDLER(name);
FILE_FUNCTIONS(DECLARE_HANDLER)

#pragma GCC visibility pop

#endif
