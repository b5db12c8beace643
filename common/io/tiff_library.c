#include "common/io/tiff_library.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum { COMPLAINT_SIZE = 256 };

#if TIFF_IS_STATIC
// Defined here, these keep three rare codecs out of a static link: JBIG's library is under the GPL,
// LERC's needs the C++ runtime, and WebP's is large.
#define LEAVE_OUT(codec)                                                                           \
    int TIFFInit##codec(TIFF *tiff, int scheme);                                                   \
    int TIFFInit##codec(TIFF *tiff, int scheme) {                                                  \
        TiffHandle *handle = TIFFClientdata(tiff);                                                 \
        handle->complained = true;                                                                 \
        return error_set(handle->error, "this build does not read TIFF compression %d (%s)",       \
                         scheme, #codec);                                                          \
    }
LEAVE_OUT(JBIG)
LEAVE_OUT(LERC)
LEAVE_OUT(WebP)
#endif

__attribute__((format(printf, 3, 0))) static void
note_error(thandle_t context, const char *module, const char *format, va_list arguments) {
    (void)module;
    TiffHandle *handle = context;
    if (!handle || handle->complained)
        return;
    char text[COMPLAINT_SIZE];
    (void)vsnprintf(text, sizeof text, format, arguments);
    text[strcspn(text, "\r\n")] = '\0';
    const bool starved = strstr(text, "No space") || strstr(text, "memory");
    error_format(handle->error, "%s TIFF: %s", starved ? "cannot decode the" : "damaged", text);
    handle->error->kind = starved ? ERROR_MEMORY : ERROR_FAILURE;
    handle->complained = true;
}

// The JPEG and fax codecs only warn of missing data, and make up the pixels.
__attribute__((format(printf, 3, 0))) static void
judge_warning(thandle_t context, const char *module, const char *format, va_list arguments) {
    static const char *const harmless[] = {"Old-style LZW", "extraneous bytes",
                                           "progressive",   "exceeds expected",
                                           "Discarding",    "sampling factors"};
    const TiffHandle *handle = context;
    if (!handle || !handle->tiff)
        return;
    char text[COMPLAINT_SIZE];
    va_list copy;
    va_copy(copy, arguments);
    (void)vsnprintf(text, sizeof text, format, copy);
    va_end(copy);
    for (size_t i = 0; i < COUNT_OF(harmless); i++)
        if (strstr(text, harmless[i]))
            return;
    note_error(context, module, format, arguments);
}

static void install_handlers(void) {
    TIFFSetErrorHandler(NULL);
    TIFFSetWarningHandler(NULL);
    TIFFSetErrorHandlerExt(note_error);
    TIFFSetWarningHandlerExt(judge_warning);
}

static tmsize_t read_bytes(thandle_t context, void *bytes, tmsize_t wanted) {
    TiffHandle *handle = context;
    if (handle->position >= handle->file->size)
        return 0;
    const size_t left = handle->file->size - handle->position;
    const size_t count = (size_t)wanted < left ? (size_t)wanted : left;
    memcpy(bytes, handle->file->data + handle->position, count);
    handle->position += count;
    return (tmsize_t)count;
}

static tmsize_t write_nothing(thandle_t context, void *bytes, tmsize_t count) {
    (void)context, (void)bytes, (void)count;
    return -1;
}

static toff_t file_size(thandle_t context) {
    return ((const TiffHandle *)context)->file->size;
}

static toff_t seek(thandle_t context, toff_t offset, int whence) {
    TiffHandle *handle = context;
    const toff_t base = whence == SEEK_END ? file_size(context) : handle->position;
    handle->position = whence == SEEK_SET ? offset : base + offset;
    return handle->position;
}

static int close_nothing(thandle_t context) {
    (void)context;
    return 0;
}

static int map_file(thandle_t context, void **bytes, toff_t *size) {
    *bytes = ((const TiffHandle *)context)->file->data;
    *size = file_size(context);
    return 1;
}

static void unmap_nothing(thandle_t context, void *bytes, toff_t size) {
    (void)context, (void)bytes, (void)size;
}

bool tiff_library_open(TiffHandle *handle, const Buffer *file, Error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_handlers);
    *handle = (TiffHandle){.file = file, .error = error};
    TIFF *tiff = TIFFClientOpen("page", "r", handle, read_bytes, write_nothing, seek, close_nothing,
                                file_size, map_file, unmap_nothing);
    if (!tiff_library_check(handle, tiff != NULL)) {
        if (tiff)
            TIFFClose(tiff);
        return false;
    }
    handle->tiff = tiff;
    return true;
}

bool tiff_library_check(TiffHandle *handle, bool succeeded) {
    return !handle->complained &&
           (succeeded || error_set(handle->error, "damaged TIFF: its samples cannot be decoded"));
}
