#include "common/base/buffer.h"

#include "common/base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LEAST_CAPACITY = 256 };

void *buffer_extend(Buffer *buffer, size_t count, Error *error) {
    if (count > SIZE_MAX / 2 - buffer->size) {
        memory_exhausted(count, error);
        return NULL;
    }
    const size_t size = buffer->size + count;
    if (size > buffer->capacity || !buffer->data) {
        size_t capacity = buffer->capacity + buffer->capacity / 2 + LEAST_CAPACITY;
        if (capacity < size)
            capacity = size;
        if (!memory_check_room(capacity - buffer->capacity, error))
            return NULL;
        uint8_t *data = realloc(buffer->data, capacity);
        if (!data) {
            memory_exhausted(capacity, error);
            return NULL;
        }
        buffer->data = data;
        buffer->capacity = capacity;
    }
    buffer->size = size;
    return buffer->data + size - count;
}

bool buffer_append(Buffer *buffer, const void *bytes, size_t count, Error *error) {
    void *room = buffer_extend(buffer, count, error);
    if (room && count > 0)
        memcpy(room, bytes, count);
    return room != NULL;
}

bool buffer_printf(Buffer *buffer, Error *error, const char *format, ...) {
    size_t room = LEAST_CAPACITY;
    for (;;) {
        char *text = buffer_extend(buffer, room, error);
        if (!text)
            return false;
        buffer->size -= room;
        va_list arguments;
        va_start(arguments, format);
        const int length = vsnprintf(text, room, format, arguments);
        va_end(arguments);
        if (length < 0)
            return error_set(error, "text cannot be formatted");
        if ((size_t)length < room) {
            buffer->size += (size_t)length;
            return true;
        }
        room = (size_t)length + 1;
    }
}

char **buffer_index_texts(const Buffer *buffer, size_t count, Error *error) {
    char **texts = memory_allocate(count, sizeof(char *), error), *next = (char *)buffer->data;
    for (size_t i = 0; texts && i < count; i++, next += strlen(next) + 1)
        texts[i] = next;
    return texts;
}

void buffer_free(Buffer *buffer) {
    free(buffer->data);
    *buffer = (Buffer){0};
}
