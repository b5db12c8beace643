// The described points of cv-features' tables, a frame at a time. Errors give the cause alone.
#pragma once

#include "common/io/text/points.h"
#include "common/io/text/table.h"

// One frame, as it lies at the start of a Buffer. Its Points follow, and then its descriptors.
typedef struct {
    size_t count;
    size_t descriptor_size; // in bytes, which tells the type
    size_t number;          // in its table
    size_t is_whole_table;  // 1 or 0; as wide as the rest, so that no byte is left unset
} Keypoints;

static inline const Point *keypoints_places(const Keypoints *points) {
    return (const Point *)(points + 1);
}

static inline const uint8_t *keypoints_descriptors(const Keypoints *points) {
    return (const uint8_t *)(keypoints_places(points) + points->count);
}

// The name of the descriptors' column.
const char *keypoints_type(const Keypoints *points);

// A table with one frame number, or none, is one frame. Any other counts from 0. A frame without
// points has a blank row, or is left out.
typedef struct KeypointReader KeypointReader;

// Reads the header. `source` must outlast the reader.
KeypointReader *keypoints_open(Source *source, Error *error) MUST_CHECK;
void keypoints_close(KeypointReader *reader);

bool keypoints_at_end(const KeypointReader *reader);

// Replaces the bytes of `frame` with the next Keypoints. If it is NULL, they are passed unparsed.
bool keypoints_next(KeypointReader *reader, Buffer *frame, Error *error) MUST_CHECK;

// Whether a file found in a folder is an input: by its extension, or else by its first bytes.
bool keypoints_is_table_file(const char *path);
