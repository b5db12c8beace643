#include "common/base/temporary_file.h"

#include "common/base/hash.h"
#include "common/base/path.h"
#include "common/base/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_KEPT_NAME = 200, NAME_ATTEMPTS = 100 };

// Threads make and rename files side by side, and a signal waits for those that are at it.
static pthread_rwlock_t gate = PTHREAD_RWLOCK_INITIALIZER;
static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static TemporaryFile *open_files;
static bool watching;
static atomic_int signal_caught;
static sem_t signal_came;

void temporary_files_yield_to_signal(void) {
    while (signal_caught)
        pause();
}

static void note_signal(int number) {
    const int saved = errno;
    signal_caught = number;
    sem_post(&signal_came);
    errno = saved;
}

// A thread of its own does what a handler may not.
static void *watch(void *unused) {
    while (sem_wait(&signal_came) != 0)
        ;
    const int number = signal_caught;
    pthread_rwlock_wrlock(&gate);
    for (const TemporaryFile *file = open_files; file; file = file->next)
        unlink(file->path);
    (void)signal(number, SIG_DFL);
    (void)raise(number);
    _exit(128 + number); // a container's first process is not ended by the default action
    return unused;
}

static bool start_watching(Error *error) {
    static const int fatal[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGPIPE,
                                SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU};
    pthread_t thread;
    if (sem_init(&signal_came, 0, 0) != 0)
        return error_of_system(error, "cannot watch for signals");
    if (!thread_start(&thread, STACK_SMALL, watch, NULL, error))
        return false;
    pthread_detach(thread);
    for (size_t i = 0; i < COUNT_OF(fatal); i++) {
        struct sigaction action;
        if (sigaction(fatal[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaction(fatal[i],
                      &(struct sigaction){.sa_handler = note_signal, .sa_flags = SA_RESTART}, NULL);
    }
    return true;
}

static void enter_gate(void) {
    temporary_files_yield_to_signal();
    pthread_rwlock_rdlock(&gate);
}

static void enlist(TemporaryFile *file) {
    pthread_mutex_lock(&list_lock);
    file->previous = NULL;
    file->next = open_files;
    if (open_files)
        open_files->previous = file;
    open_files = file;
    pthread_mutex_unlock(&list_lock);
}

static void delist(const TemporaryFile *file) {
    pthread_mutex_lock(&list_lock);
    *(file->previous ? &file->previous->next : &open_files) = file->next;
    if (file->next)
        file->next->previous = file->previous;
    pthread_mutex_unlock(&list_lock);
}

// Attempts after the first are for an output that another process is writing too.
static void name_file(TemporaryFile *file, const char *target, int attempt) {
    const char *name = path_file_name(target);
    char tag[48] = "";
    if (attempt > 0 || strlen(name) > LONGEST_KEPT_NAME)
        (void)snprintf(tag, sizeof tag, ".%016" PRIx64 "-%d", hash_text(0, name), attempt);
    (void)snprintf(file->path, sizeof file->path, "%.*s.%.*s%s.part", (int)(name - target), target,
                   LONGEST_KEPT_NAME, name, tag);
}

// Whether the name still leads to the open file, which no one else holds. Where a file system has
// no locks, no one does.
static bool take_hold(int descriptor, const char *path) {
    struct stat held, named;
    return (flock(descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) &&
           fstat(descriptor, &held) == 0 && lstat(path, &named) == 0 && held.st_ino == named.st_ino;
}

static bool remove_if_abandoned(const char *path) {
    const int descriptor = open(path, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    const bool removed = take_hold(descriptor, path) && unlink(path) == 0;
    (void)close(descriptor);
    return removed;
}

void temporary_file_remove_abandoned(const char *target) {
    TemporaryFile file;
    name_file(&file, target, 0);
    remove_if_abandoned(file.path);
}

// Returns 0, or errno.
static int open_new(TemporaryFile *file, const char *target, mode_t mode) {
    const int flags = O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC;
    for (int attempt = 0; attempt < NAME_ATTEMPTS; attempt++) {
        name_file(file, target, attempt);
        file->descriptor = open(file->path, flags, mode);
        if (file->descriptor < 0 && errno != EEXIST)
            return errno;
        if (file->descriptor < 0 && remove_if_abandoned(file->path))
            file->descriptor = open(file->path, flags, mode);
        if (file->descriptor < 0)
            continue;
        if (take_hold(file->descriptor, file->path))
            return 0;
        (void)close(file->descriptor);
    }
    return EEXIST;
}

static bool check_written(int failure, Error *error) {
    errno = failure;
    return failure == 0 || error_of_system(error, "cannot write");
}

bool temporary_file_create(TemporaryFile *file, const char *target, mode_t mode, Error *error) {
    pthread_mutex_lock(&list_lock);
    const bool watched = watching = watching || start_watching(error);
    pthread_mutex_unlock(&list_lock);
    errno = EAGAIN;
    if (!watched)
        return false;
    enter_gate();
    const int failure = open_new(file, target, mode);
    if (failure == 0)
        enlist(file);
    pthread_rwlock_unlock(&gate);
    return check_written(failure, error);
}

// `target` is NULL to remove the file. Returns 0, or errno.
static int finish(TemporaryFile *file, const char *target) {
    enter_gate();
    const int failure = target && rename(file->path, target) != 0 ? errno : 0;
    if (!target || failure != 0)
        unlink(file->path);
    delist(file);
    pthread_rwlock_unlock(&gate);
    if (fstat(file->descriptor, &file->status) != 0)
        file->status = (struct stat){0};
    (void)close(file->descriptor);
    return failure;
}

// A network file system tells of a failed write on closing, but the lock has to last until the
// file has its name. So a copy of the descriptor is closed first.
bool temporary_file_rename(TemporaryFile *file, const char *target, Error *error) {
    const int copy = dup(file->descriptor);
    const int unwritten = copy < 0 || close(copy) != 0 ? errno : 0;
    const int unnamed = finish(file, unwritten == 0 ? target : NULL);
    return check_written(unwritten != 0 ? unwritten : unnamed, error);
}

void temporary_file_remove(TemporaryFile *file) {
    finish(file, NULL);
}
