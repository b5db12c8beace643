#include "common/io/tiff/library.h"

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
        handle->failed = true;                                                                     \
        return error_set(handle->error, "this build does not read TIFF compression %d (%s)",       \
                         scheme, #codec);                                                          \
    }
LEAVE_OUT(JBIG)
LEAVE_OUT(LERC)
LEAVE_OUT(WebP)
#endif

// libtiff goes on after odd tags, but not after running out of memory for one. The JPEG and fax
// codecs only warn of missing or stray data, and make up the pixels.
__attribute__((format(printf, 3, 0))) static void
note_complaint(thandle_t context, const char *module, const char *format, va_list arguments) {
    static const char *const harmless[] = {"Old-style LZW", "progressive", "exceeds expected",
                                           "Discarding", "sampling factors"};
    (void)module;
    TiffHandle *handle = context;
    if (!handle || handle->failed)
        return;
    char text[COMPLAINT_SIZE];
    (void)vsnprintf(text, sizeof text, format, arguments);
    text[strcspn(text, "\r\n")] = '\0';
    handle->guessed_sizes |= strstr(text, "from imagelength") && !strstr(text, "Wrong");
    handle->guessed_extras |= strstr(text, "channels as ExtraSamples") != NULL;
    for (size_t i = 0; i < COUNT_OF(harmless); i++)
        if (strstr(text, harmless[i]))
            return;
    const bool starved =
        strstr(text, "No space") || strstr(text, "memory") || strstr(text, "allocate");
    error_format(handle->error, "%s TIFF: %s", starved ? "cannot decode the" : "damaged", text);
    handle->error->kind = starved ? ERROR_MEMORY : ERROR_FAILURE;
    handle->complained = true;
    handle->failed = starved || handle->in_samples;
}

static void install_handlers(void) {
    TIFFSetErrorHandler(NULL);
    TIFFSetWarningHandler(NULL);
    TIFFSetErrorHandlerExt(note_complaint);
    TIFFSetWarningHandlerExt(note_complaint);
}

static tmsize_t read_bytes(thandle_t context, void *bytes, tmsize_t count) {
    TiffHandle *handle = context;
    if (!handle->failed && count > 0)
        handle->failed = !handle->read(handle, handle->position, (size_t)count, bytes);
    handle->position += (size_t)count;
    return handle->failed ? 0 : count;
}

static tmsize_t write_nothing(thandle_t context, void *bytes, tmsize_t count) {
    (void)context, (void)bytes, (void)count;
    return -1;
}

// A pipe cannot tell its size. A read beyond the end shows it soon enough.
static toff_t any_size(thandle_t context) {
    (void)context;
    return INT64_MAX;
}

static toff_t seek(thandle_t context, toff_t offset, int whence) {
    TiffHandle *handle = context;
    handle->position = whence == SEEK_SET ? offset : handle->position + offset;
    return handle->position;
}

static int close_nothing(thandle_t context) {
    (void)context;
    return 0;
}

bool tiff_open(TiffHandle *handle, const char *mode) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_handlers);
    handle->tiff = TIFFClientOpen("page", mode, handle, read_bytes, write_nothing, seek,
                                  close_nothing, any_size, NULL, NULL);
    if (tiff_check(handle, handle->tiff != NULL))
        return true;
    if (handle->tiff)
        TIFFClose(handle->tiff);
    handle->tiff = NULL;
    return false;
}

bool tiff_check(TiffHandle *handle, bool succeeded) {
    if (!succeeded && !handle->failed && !handle->complained)
        error_format(handle->error, "damaged TIFF: %s",
                     handle->in_samples ? "its samples cannot be decoded"
                                        : "it has no directory, or its pages form a loop");
    handle->complained = false;
    return succeeded && !handle->failed;
}

unsigned tiff_short(TIFF *tiff, uint32_t tag) {
    uint16_t value = 0;
    TIFFGetFieldDefaulted(tiff, tag, &value);
    return value;
}

uint32_t tiff_long(TIFF *tiff, uint32_t tag) {
    uint32_t value = 0;
    TIFFGetFieldDefaulted(tiff, tag, &value);
    return value;
}

// Text that libtiff knows comes with no count.
const void *tiff_private_tag(TIFF *tiff, uint32_t tag, TIFFDataType type, uint32_t *count) {
    const TIFFField *field = TIFFFindField(tiff, tag, type);
    const void *values = NULL;
    *count = 0;
    if (field && TIFFFieldPassCount(field))
        TIFFGetField(tiff, tag, count, &values);
    else if (field && TIFFGetField(tiff, tag, &values))
        *count = (uint32_t)strlen(values);
    return values;
}
