// The little of EXIF and MPF metadata that decides what a picture shows.
#include "common/io/codecs.h"

enum { TAG_ORIENTATION = 0x0112, TAG_PICTURE_LIST = 0xb002, TYPE_LONG = 4 };
enum { ENTRY_BYTES = 12, ENTRY_TYPE = 2, ENTRY_COUNT = 4, ENTRY_VALUE = 8 };
enum { PICTURE_BYTES = 16, PICTURE_SIZE = 4, PICTURE_OFFSET = 8, CLASS_VIEW = 2 };

typedef struct {
    const uint8_t *bytes;
    size_t size;
} Tiff;

// 0 outside the data.
static size_t field(Tiff tiff, size_t offset, size_t size) {
    if (offset > tiff.size || size > tiff.size - offset)
        return 0;
    return (size_t)unsigned_value(tiff.bytes + offset, size, tiff.bytes[0] == 'M');
}

// The offset of a tag's entry in the first directory, or 0.
static size_t find_entry(Tiff tiff, size_t tag) {
    if (field(tiff, 2, 2) != 42)
        return 0;
    const size_t directory = field(tiff, 4, 4), count = field(tiff, directory, 2);
    for (size_t i = 0; i < count && i * ENTRY_BYTES < tiff.size; i++)
        if (field(tiff, directory + 2 + i * ENTRY_BYTES, 2) == tag)
            return directory + 2 + i * ENTRY_BYTES;
    return 0;
}

int exif_orientation(const uint8_t *tiff, size_t size) {
    const Tiff data = {tiff, size};
    const size_t entry = find_entry(data, TAG_ORIENTATION);
    if (entry == 0)
        return 1;
    const size_t value_size = field(data, entry + ENTRY_TYPE, 2) == TYPE_LONG ? 4 : 2;
    const size_t value = field(data, entry + ENTRY_VALUE, value_size);
    return value >= 1 && value <= 8 ? (int)value : 1;
}

// `position` is that of `tiff` in the source.
void exif_find_appended(const uint8_t *tiff, size_t size, uint64_t position, JpegExtras *extras) {
    const Tiff data = {tiff, size};
    const size_t entry = find_entry(data, TAG_PICTURE_LIST);
    if (entry == 0)
        return;
    const size_t list = field(data, entry + ENTRY_VALUE, 4);
    const size_t list_end = list + field(data, entry + ENTRY_COUNT, 4);
    *extras = (JpegExtras){.start = UINT64_MAX};
    for (size_t at = list; at + PICTURE_BYTES <= list_end && at < size; at += PICTURE_BYTES) {
        const uint64_t start = position + field(data, at + PICTURE_OFFSET, 4);
        const uint64_t end = start + field(data, at + PICTURE_SIZE, 4);
        if (start == position) // the main picture
            continue;
        if ((uint8_t)(field(data, at, 4) >> 16) == CLASS_VIEW) {
            extras->has_views = true;
            continue;
        }
        extras->start = start < extras->start ? start : extras->start;
        extras->end = end > extras->end ? end : extras->end;
    }
}
