// The file formats, told apart by their first bytes.
#pragma once

#include "common/base/error.h"

typedef enum {
    FORMAT_UNKNOWN,
    FORMAT_PNG,
    FORMAT_JPEG,
    FORMAT_TIFF,
    FORMAT_BMP,
    FORMAT_PNM, // written as PGM or PPM, by the image's channels
    FORMAT_PFM,
    FORMAT_Y4M,
    FORMAT_FLO,
    FORMAT_NPY,
    FORMAT_PLY,
    FORMAT_TSV,
    FORMAT_CSV,
    FORMAT_COLMAP, // the text that COLMAP imports keypoints and matches from
} Format;

enum { FORMAT_SNIFF_BYTES = 32 };

// Text, and any format that is not read, is FORMAT_UNKNOWN.
Format format_sniff(const uint8_t *start, size_t size);

// Fails for the first bytes of a known format that is not read, saying what they are.
bool format_check_foreign(const uint8_t *start, size_t size, Error *error) MUST_CHECK;

// The name of the video format that starts like this, or NULL.
const char *format_video_title(const uint8_t *start, size_t size);

bool format_is_foreign_picture(const uint8_t *start, size_t size);
bool format_is_text(const uint8_t *start, size_t size);

// The format that a word of -f or an extension (no dot, any case) stands for.
Format format_from_name(const char *name);

// Likewise for the extension of a path.
Format format_from_path(const char *path);

// Whether such a word or extension promises a format that no tool writes, as "mp4" and "pcd" do.
bool format_is_never_written(const char *name);
bool format_names_video(const char *name);

static inline bool format_is_table(Format format) {
    return format == FORMAT_TSV || format == FORMAT_CSV;
}

static inline bool format_is_textual(Format format) {
    return format_is_table(format) || format == FORMAT_COLMAP;
}

// The word for -f, such as "png".
const char *format_name(Format format);

// The name for messages, such as "PNG".
const char *format_title(Format format);

// Whether a file found in a folder is an input: by a picture's or field's extension, so that a
// damaged or unsupported one is reported instead of skipped, or else by its first bytes.
bool format_is_raster_file(const char *path);
