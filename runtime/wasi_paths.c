/* WASI preview 1: paths, which never lead out of the folder that they start from.
 *
 * The kernel is never given a path. It gets one name at a time, with links not followed. We follow links
 * ourselves, and take ".." by going back to a folder that is still open. So nothing that happens to the
 * file system meanwhile can lead outside either.
 */
#include "wasi.h"

#include <limits.h>
#include <stdio.h>

#define DEEPEST 64
/* As many as Linux follows. */
#define MOST_LINKS 40

/* A name in an open folder. */
struct place {
    /* The way down from the start, which is the first and is not ours to close. */
    int folders[DEEPEST + 1], depth;
    int folder;
    const char *name;
    /* The path ended with a slash. */
    bool must_be_folder;
    /* It must be a folder, and something else is there. */
    bool is_misnamed_file;
    char path[PATH_MAX];
};

static void leave(struct place *place) {
    while (place->depth > 0) close(place->folders[place->depth--]);
}

/* Argument `n` is its address, and the next its length. */
static int read_path(const struct call *call, int n, char *path) {
    BYTES_AT(bytes, n, U32(n + 1));
    if (U32(n + 1) >= PATH_MAX) return ENAMETOOLONG;
    if (memchr(bytes, 0, U32(n + 1))) return EINVAL;
    memcpy(path, bytes, U32(n + 1));
    path[U32(n + 1)] = 0;
    return path[0] == 0 ? ENOENT : path[0] == '/' ? ENOTGRANTED : 0;
}

/* If `name` is a link, makes the path its target and then `rest`. Gives EINVAL if it is none. */
static int splice_link(struct place *place, const char *name, const char *rest, bool has_slash) {
    char target[PATH_MAX];
    ssize_t length = readlinkat(place->folder, name, target, sizeof target);
    if (length <= 0) return EINVAL;
    if (target[0] == '/') return ENOTGRANTED;
    if ((size_t)length + 1 + strlen(rest) >= sizeof target) return ENAMETOOLONG;
    if (has_slash) target[length++] = '/';
    strcpy(target + length, rest);
    strcpy(place->path, target);
    return 0;
}

static int walk(struct place *place, bool follows) {
    int links = 0;
    for (char *name = place->path, *rest;; name = rest) {
        size_t length = strcspn(name, "/");
        bool has_slash = name[length] == '/';
        rest = name + length + strspn(name + length, "/");
        name[length] = 0;
        bool is_last = *rest == 0, goes_up = strcmp(name, "..") == 0;
        if (goes_up && place->depth == 0) return ENOTGRANTED;
        if (goes_up) close(place->folders[place->depth--]);
        place->folder = place->folders[place->depth];
        place->name = goes_up ? "." : name;
        place->must_be_folder = has_slash;
        bool stays = strcmp(place->name, ".") == 0;

        int error = !stays && (!is_last || follows) ? splice_link(place, name, rest, has_slash) : EINVAL;
        if (error == 0) {
            if (++links > MOST_LINKS) return ELOOP;
            rest = place->path;
        } else if (error != EINVAL) {
            return error;
        } else if (is_last) {
            return 0;
        } else if (!stays) {
            if (place->depth == DEEPEST) return ENAMETOOLONG;
            int fd = openat(place->folder, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
            if (fd < 0) return errno;
            place->folders[++place->depth] = fd;
        }
    }
}

enum last_link { KEEP_LINK, FOLLOW_IF_SLASH, FOLLOW_LINK };

/* Finds the path at argument `path` from the folder at argument `start`. Call `leave` in any case. */
static int find(const struct call *call, int start, int path, enum last_link last_link, struct place *place) {
    place->depth = 0;
    place->is_misnamed_file = false;
    FILE_AT(folder, start);
    place->folders[0] = folder->fd;
    int error = folder->is_folder ? read_path(call, path, place->path) : ENOTDIR;
    if (error) return error;
    bool has_slash = place->path[strlen(place->path) - 1] == '/';
    error = walk(place, last_link == FOLLOW_LINK || (last_link == FOLLOW_IF_SLASH && has_slash));
    struct stat status;
    if (!error && place->must_be_folder && fstatat(place->folder, place->name, &status, AT_SYMLINK_NOFOLLOW) == 0)
        place->is_misnamed_file = !S_ISDIR(status.st_mode);
    return place->is_misnamed_file ? ENOTDIR : error;
}

static enum last_link by_flags(uint32_t lookup_flags) { return lookup_flags & 1 ? FOLLOW_LINK : FOLLOW_IF_SLASH; }

HANDLER(path_open) {
    enum { CREATE = 1, FOLDER = 2, EXCLUSIVE = 4, TRUNCATE = 8 };
    BYTES_AT(out, 8, 4);
    uint32_t how = U32(4), modes = U32(7);
    bool reads = U64(5) & RIGHT_READ, writes = U64(5) & RIGHT_WRITE && !(how & FOLDER);
    int flags = (!writes ? O_RDONLY : reads ? O_RDWR : O_WRONLY) | O_NOFOLLOW | O_NOCTTY | O_CLOEXEC;
    flags |= (how & CREATE ? O_CREAT : 0) | (how & FOLDER ? O_DIRECTORY : 0);
    flags |= (how & EXCLUSIVE ? O_EXCL : 0) | (how & TRUNCATE ? O_TRUNC : 0);
    flags |= (modes & FLAG_APPEND ? O_APPEND : 0) | (modes & FLAG_NONBLOCK ? O_NONBLOCK : 0);
    flags |= (modes & FLAG_DSYNC ? O_DSYNC : 0) | (modes & (FLAG_RSYNC | FLAG_SYNC) ? O_SYNC : 0);
    if (how & CREATE && how & FOLDER) return EINVAL;

    struct place place;
    int error = find(call, 0, 2, how & CREATE && how & EXCLUSIVE ? KEEP_LINK : by_flags(U32(1)), &place);
    if (!error && place.must_be_folder && how & CREATE) error = EISDIR;
    if (!error) {
        int fd;
        do fd = openat(place.folder, place.name, flags, 0666);
        while (is_worth_repeating(call, fd));
        int number = fd < 0 ? -1 : armlet_wasi_add_file(call->wasi, fd);
        error = outcome(number);
        if (!error) put32(out, (uint32_t)number);
    }
    leave(&place);
    return error;
}

HANDLER(path_filestat_get) {
    BYTES_AT(out, 4, 64);
    struct place place;
    struct stat status;
    int error = find(call, 0, 2, by_flags(U32(1)), &place);
    if (!error) error = outcome(fstatat(place.folder, place.name, &status, AT_SYMLINK_NOFOLLOW));
    if (!error) armlet_wasi_put_status(out, &status);
    leave(&place);
    return error;
}

HANDLER(path_filestat_set_times) {
    struct place place;
    struct timespec times[2];
    int error = find(call, 0, 2, by_flags(U32(1)), &place);
    if (!error) error = armlet_wasi_read_times(times, call->values + 4);
    if (!error) error = outcome(utimensat(place.folder, place.name, times, AT_SYMLINK_NOFOLLOW));
    leave(&place);
    return error;
}

HANDLER(path_readlink) {
    BYTES_AT(buffer, 3, U32(4));
    BYTES_AT(out, 5, 4);
    struct place place;
    int error = find(call, 0, 1, FOLLOW_IF_SLASH, &place);
    if (!error) {
        ssize_t length = readlinkat(place.folder, place.name, (char *)buffer, U32(4));
        error = outcome(length);
        if (!error) put32(out, (uint32_t)length);
    }
    leave(&place);
    return error;
}

HANDLER(path_create_directory) {
    struct place place;
    int error = find(call, 0, 1, KEEP_LINK, &place);
    if (place.is_misnamed_file) error = EEXIST;
    if (!error) error = outcome(mkdirat(place.folder, place.name, 0777));
    leave(&place);
    return error;
}

static int remove_name(const struct call *call, int flags) {
    struct place place;
    int error = find(call, 0, 1, KEEP_LINK, &place);
    if (!error) error = outcome(unlinkat(place.folder, place.name, flags));
    leave(&place);
    return error;
}

HANDLER(path_remove_directory) { return remove_name(call, AT_REMOVEDIR); }
HANDLER(path_unlink_file) { return remove_name(call, 0); }

/* The target is only text. If it points outside, following it fails. */
HANDLER(path_symlink) {
    char target[PATH_MAX];
    struct place place;
    int error = find(call, 2, 3, KEEP_LINK, &place);
    if (!error) error = place.must_be_folder ? ENOENT : read_path(call, 0, target);
    if (!error) error = outcome(symlinkat(target, place.folder, place.name));
    leave(&place);
    return error;
}

HANDLER(path_link) {
    struct place from, to;
    int error = find(call, 0, 2, by_flags(U32(1)), &from), other = find(call, 4, 5, KEEP_LINK, &to);
    if (!error) error = other ? other : to.must_be_folder ? ENOENT : 0;
    if (!error) error = outcome(linkat(from.folder, from.name, to.folder, to.name, 0));
    leave(&from);
    leave(&to);
    return error;
}

HANDLER(path_rename) {
    struct place from, to;
    int error = find(call, 0, 1, KEEP_LINK, &from), other = find(call, 3, 4, KEEP_LINK, &to);
    struct stat status;
    if (!error) error = other;
    if (!error && to.must_be_folder && fstatat(from.folder, from.name, &status, AT_SYMLINK_NOFOLLOW) == 0)
        error = S_ISDIR(status.st_mode) ? 0 : ENOTDIR;
    if (!error) error = outcome(renameat(from.folder, from.name, to.folder, to.name));
    leave(&from);
    leave(&to);
    return error;
}
