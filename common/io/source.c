#include "common/io/source.h"

#include "common/base/memory.h"
#include "common/base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool source_open(Source *source, const char *path, Error *error) {
    memset(source, 0, offsetof(Source, window));
    source->is_stdin = path_is_dash(path);
    source->descriptor =
        source->is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (source->descriptor < 0)
        return error_of_system(error, NULL);
    struct stat status = {0};
    source->is_regular = fstat(source->descriptor, &status) == 0 && S_ISREG(status.st_mode);
    source->awaits_writer = !source->is_stdin && S_ISFIFO(status.st_mode);
    source->inode = source->is_regular ? status.st_ino : 0;
    // A wider pipe passes a video frame in a few reads. It works as well if this is refused.
    if (!source->is_regular)
        (void)fcntl(source->descriptor, F_SETPIPE_SZ, MEBIBYTE);
    return true;
}

void source_close(Source *source) {
    if (!source->is_stdin)
        (void)close(source->descriptor);
}

static void wait_for_bytes(const Source *source) {
    struct pollfd wanted = {.fd = source->descriptor, .events = POLLIN};
    while (poll(&wanted, 1, -1) < 0 && errno == EINTR)
        ;
}

// Returns 0 only at the end of the input or after a failure.
static size_t read_some(Source *source, uint8_t *bytes, size_t most) {
    if (source->awaits_writer) // until one has come, a FIFO reads as empty
        wait_for_bytes(source);
    source->awaits_writer = false;
    while (!source->ended) {
        const ssize_t count = read(source->descriptor, bytes, most);
        if (count > 0)
            return (size_t)count;
        if (count < 0 && errno == EAGAIN) {
            wait_for_bytes(source);
        } else if (count == 0 || errno != EINTR) {
            source->failure = count < 0 ? errno : 0;
            source->ended = true;
        }
    }
    return 0;
}

size_t source_fill(Source *source, size_t count) {
    if (source->end - source->next < count) {
        memmove(source->window, source_bytes(source), source->end - source->next);
        source->end -= source->next;
        source->next = 0;
        while (source->end < count && !source->ended)
            source->end +=
                read_some(source, source->window + source->end, SOURCE_WINDOW - source->end);
    }
    return source->end - source->next;
}

bool source_starts_with(Source *source, const char *text) {
    for (size_t i = 0; text[i]; i++)
        if (source_fill(source, i + 1) <= i || source_bytes(source)[i] != (uint8_t)text[i])
            return false;
    return true;
}

// Moves up to `most` bytes out; a long run bypasses the window.
static size_t take_some(Source *source, uint8_t *bytes, size_t most) {
    if (source->next == source->end && most >= SOURCE_WINDOW) {
        const size_t count = read_some(source, bytes, most);
        source->position += count;
        return count;
    }
    const size_t held = source_fill(source, 1);
    const size_t count = held < most ? held : most;
    memcpy(bytes, source_bytes(source), count);
    source_advance(source, count);
    return count;
}

// Memory grows with the bytes that arrive, not with what a header promises.
bool source_take(Source *source, size_t count, const char *what, Buffer *bytes, Error *error) {
    while (count > 0) {
        const size_t spare = bytes->capacity - bytes->size;
        const size_t most = spare > SOURCE_WINDOW ? spare : SOURCE_WINDOW;
        const size_t step = count < most ? count : most;
        uint8_t *room = buffer_extend(bytes, step, error);
        if (!room)
            return false;
        const size_t taken = take_some(source, room, step);
        bytes->size -= step - taken;
        if (taken == 0)
            return source_ran_out(source, what, error);
        count -= taken;
    }
    return true;
}

bool source_take_samples(Source *source, size_t count, const char *what, Buffer *bytes,
                         Error *error) {
    if (!source->skips || !source->is_regular)
        return source_take(source, count, what, bytes, error);
    const uint64_t end = source->position + count;
    source_pass(source, count);
    source->skipped += count;
    return source->position == end || source_ran_out(source, what, error);
}

void source_pass(Source *source, uint64_t count) {
    const size_t held = source->end - source->next;
    uint64_t offset = 0, left = 0;
    if (count > held && source->is_regular && source_locate(source, &offset, &left)) {
        count = count < left ? count : left;
        if (lseek(source->descriptor, (off_t)(offset + count), SEEK_SET) >= 0) {
            source->next = source->end;
            source->position += count;
            return;
        }
    }
    for (size_t step; count > 0 && (step = source_fill(source, 1)) > 0; count -= step) {
        step = step < count ? step : count;
        source_advance(source, step);
    }
}

bool source_locate(Source *source, uint64_t *offset, uint64_t *left) {
    struct stat status;
    const off_t filled_to = lseek(source->descriptor, 0, SEEK_CUR);
    if (filled_to < 0 || fstat(source->descriptor, &status) != 0) {
        source->failure = errno;
        return false;
    }
    *offset = (uint64_t)filled_to - (source->end - source->next);
    *left = (uint64_t)status.st_size > *offset ? (uint64_t)status.st_size - *offset : 0;
    return true;
}

bool source_read_at(Source *source, uint64_t offset, size_t count, uint8_t *bytes) {
    for (size_t done = 0; done < count;) {
        const ssize_t step =
            pread(source->descriptor, bytes + done, count - done, (off_t)(offset + done));
        if (step < 0 && errno == EINTR)
            continue;
        if (step < 0)
            source->failure = errno;
        if (step <= 0)
            return false;
        done += (size_t)step;
    }
    return true;
}

bool source_check(const Source *source, Error *error) {
    return source->failure == 0 || error_set(error, "%s", strerror(source->failure));
}
