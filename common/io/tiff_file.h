// The structure of a TIFF or BigTIFF: directories of tagged fields, which point anywhere in the
// file. A regular file is read in place; of a pipe, all that has been passed is kept.
#pragma once

#include "common/io/source.h"

typedef enum {
    TAG_SUBFILE_FLAGS = 254,
    TAG_OLD_SUBFILE_TYPE = 255,
    TAG_WIDTH = 256,
    TAG_HEIGHT = 257,
    TAG_BITS_PER_SAMPLE = 258,
    TAG_COMPRESSION = 259,
    TAG_PHOTOMETRIC = 262,
    TAG_FILL_ORDER = 266,
    TAG_DESCRIPTION = 270,
    TAG_STRIP_OFFSETS = 273,
    TAG_ORIENTATION = 274,
    TAG_SAMPLES_PER_PIXEL = 277,
    TAG_ROWS_PER_STRIP = 278,
    TAG_STRIP_SIZES = 279,
    TAG_PLANAR = 284,
    TAG_FAX3_OPTIONS = 292,
    TAG_FAX4_OPTIONS = 293,
    TAG_PREDICTOR = 317,
    TAG_PALETTE = 320,
    TAG_TILE_WIDTH = 322,
    TAG_TILE_HEIGHT = 323,
    TAG_TILE_OFFSETS = 324,
    TAG_TILE_SIZES = 325,
    TAG_SUBDIRECTORIES = 330,
    TAG_INK_SET = 332,
    TAG_EXTRA_SAMPLES = 338,
    TAG_SAMPLE_FORMAT = 339,
    TAG_JPEG_TABLES = 347,
    TAG_YCBCR_WEIGHTS = 529,
    TAG_YCBCR_SUBSAMPLING = 530,
    TAG_BLACK_AND_WHITE = 532,
    TAG_VOLUME_DEPTH = 32997,
    TAG_METAMORPH_PLANES = 33629,
    TAG_NO_DATA = 42113,
    TAG_LERC_PARAMETERS = 50674,
} TiffTag;

enum { TYPE_SHORT = 3, TYPE_LONG = 4, TYPE_LONG8 = 16 };
enum { TIFF_UNCOMPRESSED = 1, TIFF_OLD_JPEG = 6 };
enum { TIFF_VERSION = 42, BIGTIFF_VERSION = 43 };

// Of one value; 0 for an unknown type.
size_t tiff_type_size(unsigned type);

typedef struct {
    unsigned tag, type;
    uint64_t count;
    uint64_t size;   // of all values, in bytes
    uint64_t offset; // of the values, unless they fit into `held`
    bool is_held;
    uint8_t held[8];
} TiffField;

typedef struct {
    uint64_t offset, next; // `next` is 0 in the last
    Buffer fields;         // TiffFields
} TiffDirectory;

typedef struct {
    Source *source;
    bool big, big_endian;
    uint64_t origin, size; // of a regular file: where the TIFF starts, and the bytes from there on
    Buffer passed;         // of a pipe
    uint64_t reach;        // the end of the last part that is known
    Buffer scratch;
} TiffFile;

// Starts at the signature, and gives the offset of the first directory. `file` is zeroed or holds
// an earlier file, whose storage is reused.
bool tiff_file_start(TiffFile *file, Source *source, uint64_t *first, Error *error) MUST_CHECK;

// Moves the source past all parts that are known.
void tiff_file_leave(TiffFile *file);
void tiff_file_free(TiffFile *file);

// Makes a part of the file known. Fails if the file ends before it does.
bool tiff_file_claim(TiffFile *file, uint64_t offset, uint64_t size, Error *error) MUST_CHECK;
bool tiff_file_read(TiffFile *file, uint64_t offset, size_t size, uint8_t *bytes,
                    Error *error) MUST_CHECK;

// Whether the input ends, or another TIFF starts, at `offset`: the end of a part that is known.
bool tiff_file_ends_at(TiffFile *file, uint64_t offset);

// Also claims the directory and its values.
bool tiff_read_directory(TiffFile *file, uint64_t offset, TiffDirectory *directory,
                         Error *error) MUST_CHECK;

// NULL where the directory has no such field.
const TiffField *tiff_find(const TiffDirectory *directory, TiffTag tag);

// The value of a field that holds one whole number; for any other, `otherwise`.
uint64_t tiff_number(const TiffFile *file, const TiffDirectory *directory, TiffTag tag,
                     uint64_t otherwise);

// Copies the `size` bytes of a field's values.
bool tiff_read_values(TiffFile *file, const TiffField *field, uint8_t *bytes,
                      Error *error) MUST_CHECK;

// Replaces `numbers` with a uint64_t for each value; with none if `field` is NULL.
bool tiff_read_numbers(TiffFile *file, const TiffField *field, Buffer *numbers,
                       Error *error) MUST_CHECK;

static inline size_t tiff_number_count(const Buffer *numbers) {
    return numbers->size / sizeof(uint64_t);
}

static inline uint64_t tiff_number_at(const Buffer *numbers, size_t index) {
    return ((const uint64_t *)numbers->data)[index];
}

static inline bool tiff_is_tiled(const TiffDirectory *directory) {
    return tiff_find(directory, TAG_TILE_OFFSETS) != NULL;
}

// The start of a text field, or "" if `field` is NULL. It lasts until the file is next used.
const char *tiff_read_text(TiffFile *file, const TiffField *field, Error *error) MUST_CHECK;
