#include "common/cli/output_file.h"

#include "common/base/path.h"
#include "common/base/text.h"
#include "common/cli/freshness.h"
#include "common/cli/naming.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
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
    return error_set(error, "cannot write: %s", strerror(errno));
}

static bool make_folders(char *path, Error *error) {
    for (char *end = path + 1;; end++) {
        const char next = *end;
        if (next != '/' && next != '\0')
            continue;
        *end = '\0';
        if (mkdir(path, 0777) != 0 && errno != EEXIST)
            return error_set(error, "cannot make the folder %s: %s", path, strerror(errno));
        *end = next;
        if (next == '\0')
            return true;
    }
}

static bool open_hidden(OutputFile *file, Error *error) {
    if (hidden_file_create(&file->hidden, file->target, error))
        return true;
    if (errno != ENOENT)
        return false;
    char folder[PATH_MAX];
    path_folder(file->target, folder);
    return make_folders(folder, error) && hidden_file_create(&file->hidden, file->target, error);
}

bool output_file_open(OutputFile *file, const char *path, Error *error) {
    (void)signal(SIGXFSZ, SIG_IGN); // a write beyond the size limit then fails like any other
    struct stat status;
    const bool exists = lstat(path, &status) == 0;
    const int named = named_descriptor(path);
    file->direct = named >= 0 || (exists && output_is_stream(path));
    if (file->direct) {
        file->descriptor = named >= 0 ? dup(named) : open(path, O_WRONLY | O_CLOEXEC);
        file->open = file->descriptor >= 0;
        return file->open || system_failure(error);
    }
    if (strlen(path) >= PATH_MAX)
        return error_set(error, "cannot write: the name is too long");
    // A link keeps pointing at the file, which is what gets replaced.
    if (!exists || !S_ISLNK(status.st_mode) || !realpath(path, file->target))
        (void)snprintf(file->target, sizeof file->target, "%s", path);
    file->open = open_hidden(file, error);
    file->descriptor = file->open ? file->hidden.descriptor : -1;
    return file->open;
}

bool output_file_write(OutputFile *file, const void *bytes, size_t count, Error *error) {
    for (size_t done = 0; done < count;) {
        const ssize_t written = write(file->descriptor, (const char *)bytes + done, count - done);
        if (written < 0 && errno == EAGAIN) { // the parent process left the pipe non-blocking
            (void)poll(&(struct pollfd){.fd = file->descriptor, .events = POLLOUT}, 1, -1);
        } else if (written < 0 && errno != EINTR) {
            hidden_files_yield_to_signal();
            return system_failure(error);
        }
        done += written > 0 ? (size_t)written : 0;
    }
    return true;
}

void output_file_set_origin(const OutputFile *file, uint64_t origin) {
    if (file->open && !file->direct)
        origin_write(file->descriptor, origin);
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
                        : hidden_file_rename(&file->hidden, file->target, error);
}

void output_file_discard(OutputFile *file) {
    if (file->open && file->direct)
        (void)close(file->descriptor);
    else if (file->open)
        hidden_file_remove(&file->hidden);
    file->open = false;
}
