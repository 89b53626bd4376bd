/* WASI preview 1: a guest's open files. */
#include "wasi.h"

#include <pthread.h>
#include <signal.h>
#include <sys/uio.h>

/* Buffers beyond these wait for the next call, as a short read or write lets them. */
#define MOST_BUFFERS 64
/* The bytes that the entries of all open folders may take. */
#define MOST_LISTING (16u << 20)
#define ENTRY_HEADER 24

struct file *armlet_wasi_file(armlet_wasi *wasi, uint32_t number) {
    return number < MOST_FILES && wasi->files[number].fd >= 0 ? &wasi->files[number] : NULL;
}

int armlet_wasi_add_file(armlet_wasi *wasi, int fd) {
    struct stat status;
    for (int n = 3; n < MOST_FILES; n++) {
        if (wasi->files[n].fd >= 0) continue;
        wasi->files[n] = (struct file){.fd = fd, .is_folder = fstat(fd, &status) == 0 && S_ISDIR(status.st_mode)};
        return n;
    }
    close(fd);
    errno = EMFILE;
    return -1;
}

int armlet_wasi_close(struct file *file) {
    free(file->listing);
    free(file->granted_as);
    int error = outcome(close(file->fd));
    *file = (struct file){.fd = -1};
    return error;
}

bool armlet_wasi_grant_stream(armlet_wasi *wasi, uint32_t number, int host_fd) {
    errno = EINVAL;
    int fd = number < 3 ? fcntl(host_fd, F_DUPFD_CLOEXEC, 3) : -1;
    if (fd < 0) return false;
    if (wasi->files[number].fd >= 0) armlet_wasi_close(&wasi->files[number]);
    wasi->files[number] = (struct file){.fd = fd, .is_stream = true};
    return true;
}

bool armlet_wasi_grant_folder(armlet_wasi *wasi, const char *host_path, const char *guest_path) {
    char *name = strdup(guest_path);
    int fd = name ? open(host_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    int number = fd < 0 ? -1 : armlet_wasi_add_file(wasi, fd);
    if (number < 0) free(name);
    else wasi->files[number].granted_as = name;
    return number >= 0;
}

/* The table */

HANDLER(fd_close) {
    FILE_AT(file, 0);
    return armlet_wasi_close(file);
}

HANDLER(fd_renumber) {
    FILE_AT(from, 0);
    FILE_AT(to, 1);
    if (from != to) {
        armlet_wasi_close(to);
        *to = *from;
        *from = (struct file){.fd = -1};
    }
    return 0;
}

HANDLER(fd_prestat_get) {
    FILE_AT(file, 0);
    BYTES_AT(out, 1, 8);
    if (!file->granted_as) return EBADF;
    put32(out, 0);
    put32(out + 4, strlen(file->granted_as));
    return 0;
}

HANDLER(fd_prestat_dir_name) {
    FILE_AT(file, 0);
    BYTES_AT(out, 1, U32(2));
    if (!file->granted_as) return EBADF;
    if (strlen(file->granted_as) > U32(2)) return ENAMETOOLONG;
    memcpy(out, file->granted_as, strlen(file->granted_as));
    return 0;
}

/* Reading and writing */

/* A closed pipe or a limit on file size is an error for the guest, and no signal for the host. */
static ssize_t write_quietly(int fd, const struct iovec *buffers, int count, const off_t *offset) {
    sigset_t held, before;
    sigemptyset(&held);
    sigaddset(&held, SIGPIPE);
    sigaddset(&held, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &held, &before);
    ssize_t done = offset ? pwritev(fd, buffers, count, *offset) : writev(fd, buffers, count);
    int error = errno;
    /* A write that was cut short may have raised one too. */
    if (sigismember(&before, SIGPIPE)) sigdelset(&held, SIGPIPE);
    if (sigismember(&before, SIGXFSZ)) sigdelset(&held, SIGXFSZ);
    size_t wanted = 0;
    for (int n = 0; n < count; n++) wanted += buffers[n].iov_len;
    if ((size_t)done != wanted) sigtimedwait(&held, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = error;
    return done;
}

/* The count goes to argument `result`. With none but the usual four, the file's own offset is used. */
static int transfer(const struct call *call, bool writes, int result) {
    FILE_AT(file, 0);
    BYTES_AT(pairs, 1, 8ull * U32(2));
    BYTES_AT(out, result, 4);
    struct iovec buffers[MOST_BUFFERS];
    int count = 0;
    for (uint32_t n = 0; n < U32(2) && count < MOST_BUFFERS; n++) {
        uint32_t size = get32(pairs + 8 * n + 4);
        buffers[count] = (struct iovec){armlet_wasm_memory_at(call->memory, get32(pairs + 8 * n), size), size};
        if (!buffers[count].iov_base) return EFAULT;
        count += size > 0;
    }
    ssize_t done;
    off_t place = result == 3 ? 0 : (off_t)U64(3);
    do {
        if (writes) done = write_quietly(file->fd, buffers, count, result == 3 ? NULL : &place);
        else done = result == 3 ? readv(file->fd, buffers, count) : preadv(file->fd, buffers, count, place);
    } while (is_worth_repeating(call, done));
    if (done >= 0) put32(out, (uint32_t)done);
    return outcome(done);
}

HANDLER(fd_read) { return transfer(call, false, 3); }
HANDLER(fd_write) { return transfer(call, true, 3); }
HANDLER(fd_pread) { return transfer(call, false, 4); }
HANDLER(fd_pwrite) { return transfer(call, true, 4); }

static int seek(const struct call *call, off_t offset, uint32_t whence, int result) {
    static const int origins[] = {SEEK_SET, SEEK_CUR, SEEK_END};
    FILE_AT(file, 0);
    BYTES_AT(out, result, 8);
    if (file->is_folder) return EBADF;
    if (whence > 2) return EINVAL;
    off_t reached = lseek(file->fd, offset, origins[whence]);
    if (reached >= 0) put64(out, (uint64_t)reached);
    return outcome(reached);
}

HANDLER(fd_seek) { return seek(call, (off_t)U64(1), U32(2), 3); }
HANDLER(fd_tell) { return seek(call, 0, 1, 1); }

HANDLER(fd_sync) {
    FILE_AT(file, 0);
    return outcome(fsync(file->fd));
}

HANDLER(fd_datasync) {
    FILE_AT(file, 0);
    return outcome(fdatasync(file->fd));
}

/* Advice need not be taken. */
HANDLER(fd_advise) {
    FILE_AT(file, 0);
    return U32(3) > 5 ? EINVAL : 0;
}

HANDLER(fd_allocate) {
    FILE_AT(file, 0);
    return posix_fallocate(file->fd, (off_t)U64(1), (off_t)U64(2));
}

/* Status */

static uint8_t file_type(mode_t mode) {
    return S_ISBLK(mode) ? 1 : S_ISCHR(mode) ? 2 : S_ISDIR(mode) ? 3 : S_ISREG(mode) ? 4 : S_ISLNK(mode) ? 7 : 0;
}

void armlet_wasi_put_status(uint8_t *at, const struct stat *status) {
    const uint64_t fields[] = {
        status->st_dev, status->st_ino, file_type(status->st_mode), status->st_nlink, (uint64_t)status->st_size,
        nanoseconds(status->st_atim), nanoseconds(status->st_mtim), nanoseconds(status->st_ctim),
    };
    memcpy(at, fields, sizeof fields);
}

/* The arguments are the two times, and flags that say for each whether to set it to that or to now. */
int armlet_wasi_read_times(struct timespec times[2], const armlet_wasm_value *arguments) {
    for (int n = 0; n < 2; n++) {
        int choice = arguments[2].i32 >> 2 * n & 3;
        if (choice == 3) return EINVAL;
        times[n] = as_timespec((uint64_t)arguments[n].i64);
        if (choice != 1) times[n].tv_nsec = choice == 2 ? UTIME_NOW : UTIME_OMIT;
    }
    return 0;
}

HANDLER(fd_fdstat_get) {
    FILE_AT(file, 0);
    BYTES_AT(out, 1, 24);
    struct stat status;
    int flags = fcntl(file->fd, F_GETFL);
    if (flags < 0 || fstat(file->fd, &status) != 0) return errno;
    uint32_t rights = ALL_RIGHTS;
    if ((flags & O_ACCMODE) == O_RDONLY) rights &= ~(uint32_t)RIGHT_WRITE;
    if ((flags & O_ACCMODE) == O_WRONLY) rights &= ~(uint32_t)RIGHT_READ;
    /* That is how a guest tells a terminal. */
    if (file->is_folder || (S_ISCHR(status.st_mode) && isatty(file->fd))) rights &= ~(uint32_t)(RIGHT_SEEK | RIGHT_TELL);
    put64(out, file_type(status.st_mode));
    out[2] = (flags & O_APPEND ? FLAG_APPEND : 0) | (flags & O_DSYNC ? FLAG_DSYNC : 0) |
             (flags & O_NONBLOCK ? FLAG_NONBLOCK : 0) | ((flags & O_SYNC) == O_SYNC ? FLAG_SYNC : 0);
    put64(out + 8, rights);
    put64(out + 16, file->is_folder ? ALL_RIGHTS : 0);
    return 0;
}

HANDLER(fd_fdstat_set_flags) {
    FILE_AT(file, 0);
    if (file->is_stream) return ENOTSUP;
    return outcome(fcntl(file->fd, F_SETFL, (U32(1) & FLAG_APPEND ? O_APPEND : 0) | (U32(1) & FLAG_NONBLOCK ? O_NONBLOCK : 0)));
}

/* A file's rights are those of the mode that it was opened with. */
HANDLER(fd_fdstat_set_rights) {
    FILE_AT(file, 0);
    return ENOTSUP;
}

HANDLER(fd_filestat_get) {
    FILE_AT(file, 0);
    BYTES_AT(out, 1, 64);
    struct stat status;
    if (fstat(file->fd, &status) != 0) return errno;
    armlet_wasi_put_status(out, &status);
    return 0;
}

HANDLER(fd_filestat_set_size) {
    FILE_AT(file, 0);
    return file->is_stream ? EBADF : outcome(ftruncate(file->fd, (off_t)U64(1)));
}

HANDLER(fd_filestat_set_times) {
    FILE_AT(file, 0);
    struct timespec times[2];
    int error = file->is_stream ? EBADF : armlet_wasi_read_times(times, call->values + 1);
    return error ? error : outcome(futimens(file->fd, times));
}

/* Listing a folder */

static void forget_listing(struct file *file) {
    free(file->listing);
    file->listing = NULL;
    file->listing_size = 0;
}

/* Takes a copy of the folder's entries in WASI's form, so that cookies stay valid while the guest changes
 * it. The cookie of an entry is its offset in the copy. */
static int list_folder(const armlet_wasi *wasi, struct file *file) {
    int fd = openat(file->fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0) return errno;
    DIR *folder = fdopendir(fd);
    if (!folder) return close(fd), ENOMEM;
    size_t room = 0, allowed = MOST_LISTING;
    for (int n = 0; n < MOST_FILES; n++) allowed -= wasi->files[n].listing_size;
    for (const struct dirent *entry; errno = 0, entry = readdir(folder);) {
        size_t length = strlen(entry->d_name), end = file->listing_size + ENTRY_HEADER + length;
        if (end > room) {
            room = 2 * end < allowed ? 2 * end : allowed;
            uint8_t *larger = end <= room ? realloc(file->listing, room) : NULL;
            if (!larger) return closedir(folder), ENOMEM;
            file->listing = larger;
        }
        uint8_t *at = file->listing + file->listing_size;
        put64(at, end);
        put64(at + 8, entry->d_ino);
        put32(at + 16, length);
        put32(at + 20, file_type(DTTOIF(entry->d_type)));
        memcpy(at + ENTRY_HEADER, entry->d_name, length);
        file->listing_size = end;
    }
    int error = errno;
    closedir(folder);
    return error;
}

HANDLER(fd_readdir) {
    FILE_AT(file, 0);
    BYTES_AT(buffer, 1, U32(2));
    BYTES_AT(out, 4, 4);
    uint64_t cookie = U64(3);
    if (!file->is_folder) return ENOTDIR;
    if (cookie == 0) forget_listing(file);
    int error = file->listing ? 0 : list_folder(call->wasi, file);
    if (error) return forget_listing(file), error;
    size_t left = cookie < file->listing_size ? file->listing_size - (size_t)cookie : 0;
    size_t count = left < U32(2) ? left : U32(2);
    if (count) memcpy(buffer, file->listing + cookie, count);
    put32(out, count);
    return 0;
}
