#include "common/cli/output_file.h"

#include "common/cli/naming.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_OPEN_FILES = 4, NAME_ATTEMPTS = 100 };

// Static, so that a signal handler can remove them.
static char hidden_names[MAX_OPEN_FILES][PATH_MAX + 48];
static atomic_bool hidden_name_in_use[MAX_OPEN_FILES];

static void remove_hidden_files(int signal_number) {
    for (int slot = 0; slot < MAX_OPEN_FILES; slot++)
        if (hidden_name_in_use[slot])
            unlink(hidden_names[slot]);
    (void)raise(signal_number); // the handler was reset, so this ends the process
}

static void catch_fatal_signals(void) {
    static const int fatal[] = {SIGHUP, SIGINT, SIGTERM, SIGPIPE, SIGXFSZ};
    static bool caught;
    for (size_t i = 0; !caught && i < COUNT_OF(fatal); i++) {
        struct sigaction action;
        if (sigaction(fatal[i], NULL, &action) != 0 || action.sa_handler == SIG_IGN)
            continue;
        action = (struct sigaction){.sa_handler = remove_hidden_files, .sa_flags = SA_RESETHAND};
        sigaction(fatal[i], &action, NULL);
    }
    caught = true;
}

static bool is_stdout(const char *path) {
    return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

bool output_is_stream(const char *path) {
    struct stat status;
    return is_stdout(path) ||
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
    struct stat status;
    if (stat(path, &status) == 0)
        return true;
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

static bool open_hidden(OutputFile *file, const char *folder, Error *error) {
    static unsigned serial;
    int slot = 0;
    while (slot < MAX_OPEN_FILES && hidden_name_in_use[slot])
        slot++;
    if (slot == MAX_OPEN_FILES)
        return error_set(error, "too many outputs are open");
    catch_fatal_signals();
    // Processes on two hosts can share a folder and a pid, hence O_EXCL and further attempts.
    for (int attempt = 0; attempt < NAME_ATTEMPTS; attempt++) {
        (void)snprintf(hidden_names[slot], sizeof hidden_names[slot], "%s/.cv-%ld-%u.part", folder,
                       (long)getpid(), serial++);
        hidden_name_in_use[slot] = true;
        file->descriptor = open(hidden_names[slot], O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (file->descriptor >= 0) {
            file->slot = slot;
            return true;
        }
        hidden_name_in_use[slot] = false;
        if (errno != EEXIST)
            break;
    }
    return system_failure(error);
}

bool output_file_open(OutputFile *file, const char *path, Error *error) {
    file->slot = -1;
    if (output_is_stream(path)) {
        file->descriptor = is_stdout(path) ? dup(STDOUT_FILENO) : open(path, O_WRONLY | O_CLOEXEC);
        file->open = file->descriptor >= 0;
        return file->open || system_failure(error);
    }
    if (strlen(path) >= PATH_MAX)
        return error_set(error, "cannot write: the name is too long");
    // A link keeps pointing at the file, which is what gets replaced.
    if (!realpath(path, file->target))
        (void)snprintf(file->target, sizeof file->target, "%s", path);
    char folder[PATH_MAX];
    naming_parent(file->target, folder);
    file->open = make_folders(folder, error) && open_hidden(file, folder, error);
    return file->open;
}

bool output_file_write(OutputFile *file, const void *bytes, size_t count, Error *error) {
    for (size_t done = 0; done < count;) {
        const ssize_t written = write(file->descriptor, (const char *)bytes + done, count - done);
        if (written < 0 && errno != EINTR)
            return system_failure(error);
        done += written > 0 ? (size_t)written : 0;
    }
    return true;
}

static bool finish(OutputFile *file, bool keep, Error *error) {
    if (!file->open)
        return true;
    file->open = false;
    bool ok = close(file->descriptor) == 0 || system_failure(error);
    if (file->slot < 0)
        return ok;
    if (ok && keep)
        ok = rename(hidden_names[file->slot], file->target) == 0 || system_failure(error);
    if (!ok || !keep)
        unlink(hidden_names[file->slot]);
    hidden_name_in_use[file->slot] = false;
    return ok;
}

bool output_file_commit(OutputFile *file, Error *error) {
    return finish(file, true, error);
}

void output_file_discard(OutputFile *file) {
    Error ignored;
    (void)finish(file, false, &ignored);
}
