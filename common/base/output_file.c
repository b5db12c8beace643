#include "common/base/output_file.h"

#include "common/base/path.h"
#include "common/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// The descriptor that a path stands for, or -1. Opening the path would replace a file that the
// shell is appending to.
static int named_descriptor(const char *path) {
    static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
    size_t number = 0;
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (strncmp(path, folders[i], strlen(folders[i])) == 0 &&
            text_parse_count(path + strlen(folders[i]), &number) && number <= INT_MAX)
            return (int)number;
    if (strcmp(path, "/dev/stderr") == 0)
        return STDERR_FILENO;
    return path_is_dash(path) || strcmp(path, "/dev/stdout") == 0 ? STDOUT_FILENO : -1;
}

static bool is_stdout(const char *path) {
    return named_descriptor(path) == STDOUT_FILENO;
}

bool output_is_stream(const char *path) {
    struct stat status;
    return named_descriptor(path) >= 0 ||
           (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

// A descriptor that closes on exec was not inherited, but is one of this process's own files.
bool output_check_descriptor(const char *path, Error *error) {
    const int descriptor = named_descriptor(path);
    const int flags = descriptor < 0 ? 0 : fcntl(descriptor, F_GETFD);
    return (flags >= 0 && !(flags & FD_CLOEXEC)) ||
           error_set(error, "cannot write: this descriptor is not open");
}

void output_resolve(const char *path, char resolved[2 * PATH_MAX]) {
    if (is_stdout(path) || strlen(path) >= PATH_MAX) {
        (void)snprintf(resolved, 2 * PATH_MAX, "%s", is_stdout(path) ? "-" : path);
        return;
    }
    char existing[PATH_MAX];
    size_t length = strlen(path);
    for (;;) {
        (void)snprintf(existing, sizeof existing, "%.*s", length > 0 ? (int)length : 1,
                       length > 0 || *path == '/' ? path : ".");
        *resolved = '\0';
        if (realpath(existing, resolved) || length == 0)
            break;
        while (--length > 0 && path[length] != '/')
            ;
    }
    const char *rest = path + length + strspn(path + length, "/");
    if (*rest)
        (void)snprintf(strchr(resolved, '\0'), PATH_MAX, "/%s", rest);
}

bool outputs_clash(const char *first, const char *second) {
    char a[2 * PATH_MAX], b[2 * PATH_MAX];
    output_resolve(first, a);
    output_resolve(second, b);
    return strcmp(a, b) == 0 && strcmp(first, "/dev/null") != 0;
}

static bool system_failure(Error *error) {
    return error_of_system(error, "cannot write");
}

static bool make_folders(const char *path, Error *error) {
    char folder[PATH_MAX];
    path_folder(path, folder);
    for (char *end = folder + 1;; end++) {
        const char next = *end;
        if (next != '/' && next != '\0')
            continue;
        *end = '\0';
        if (mkdir(folder, 0777) != 0 && errno != EEXIST)
            return error_set(error, "cannot make the folder %s: %s", folder, strerror(errno));
        *end = next;
        if (next == '\0')
            return true;
    }
}

static bool create_temporary(OutputFile *file, mode_t mode, Error *error) {
    file->open = temporary_file_create(&file->temporary, file->target, mode, error) ||
                 (errno == ENOENT && make_folders(file->target, error) &&
                  temporary_file_create(&file->temporary, file->target, mode, error));
    file->descriptor = file->temporary.descriptor;
    return file->open;
}

// A rename asks only the folder for permission, and root is refused nothing. The new file starts
// out private. What its group may do is not handed to another group.
static bool create_replacement(OutputFile *file, const struct stat *old, Error *error) {
    if (!(old->st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) ||
        (access(file->target, W_OK) != 0 && errno == EACCES))
        return error_set(error, "cannot write: the file is write-protected");
    if (!create_temporary(file, S_IRUSR | S_IWUSR, error))
        return false;
    const bool same_group = fchown(file->descriptor, old->st_uid, old->st_gid) == 0 ||
                            fchown(file->descriptor, (uid_t)-1, old->st_gid) == 0;
    // A file system without modes refuses this, and gives all its files the same.
    (void)fchmod(file->descriptor, old->st_mode & (S_IRWXU | S_IRWXO | (same_group ? S_IRWXG : 0)));
    return true;
}

bool output_file_open(OutputFile *file, const char *path, Error *error) {
    struct stat status;
    const bool exists = stat(path, &status) == 0;
    const int named = named_descriptor(path);
    file->open = false;
    file->direct = named >= 0 || (exists && !S_ISREG(status.st_mode));
    if (file->direct) {
        file->descriptor =
            named >= 0 ? fcntl(named, F_DUPFD_CLOEXEC, 0) : open(path, O_WRONLY | O_CLOEXEC);
        file->open = file->descriptor >= 0;
        return file->open || system_failure(error);
    }
    if (strlen(path) >= PATH_MAX)
        return error_set(error, "cannot write: the name is too long");
    // A link keeps pointing at the file, which is what gets replaced.
    if (!exists || !realpath(path, file->target))
        (void)snprintf(file->target, sizeof file->target, "%s", path);
    return exists ? create_replacement(file, &status, error) : create_temporary(file, 0666, error);
}

bool output_write(int descriptor, const void *bytes, size_t count, Error *error) {
    for (size_t done = 0; done < count;) {
        const ssize_t written = write(descriptor, (const char *)bytes + done, count - done);
        if (written < 0 && errno == EAGAIN) { // the parent process left the pipe non-blocking
            (void)poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        } else if (written < 0 && errno != EINTR) {
            temporary_files_yield_to_signal();
            return system_failure(error);
        }
        done += written > 0 ? (size_t)written : 0;
    }
    return true;
}

bool output_file_backdate(OutputFile *file, Error *error) {
    const struct timespec times[2] = {{0}};
    return !file->open || file->direct || futimens(file->descriptor, times) == 0 ||
           system_failure(error);
}

bool output_file_commit(OutputFile *file, Error *error) {
    if (!file->open)
        return true;
    file->open = false;
    return file->direct ? close(file->descriptor) == 0 || system_failure(error)
                        : temporary_file_rename(&file->temporary, file->target, error);
}

void output_file_discard(OutputFile *file) {
    if (file->open && file->direct)
        (void)close(file->descriptor);
    else if (file->open)
        temporary_file_remove(&file->temporary);
    file->open = false;
}
