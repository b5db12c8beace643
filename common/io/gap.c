#include "common/io/gap.h"

#include <ctype.h>
#include <string.h>

enum { PICTURE_MARK_BYTES = 18, MOST_SPARE_BYTES = 64, LEAST_JPEG_MARKER = 0xc0 };

Format gap_sniff(Source *source, size_t *size) {
    for (size_t wanted = 1;; wanted = *size + 1) {
        *size = source_fill(source, wanted);
        if (*size > FORMAT_SNIFF_BYTES)
            *size = FORMAT_SNIFF_BYTES;
        const Format format = format_sniff(source_bytes(source), *size);
        if (format != FORMAT_UNKNOWN || *size < wanted || *size == FORMAT_SNIFF_BYTES)
            return format;
    }
}

void gap_skip_padding(Source *source) {
    for (int byte; (byte = source_peek(source)) == 0 || (byte > 0 && isspace(byte));)
        source_advance(source, 1);
}

// Looks for a picture by a mark too long to turn up by chance. EXIF data starts like a TIFF, so
// that is sought only after another.
static bool find_picture(Source *source, Format last) {
    for (; source_fill(source, PICTURE_MARK_BYTES) >= PICTURE_MARK_BYTES;
         source_advance(source, 1)) {
        const uint8_t *bytes = source_bytes(source);
        if (bytes[0] != 0x89 && bytes[0] != 0xff && bytes[0] != 'B' && last != FORMAT_TIFF)
            continue;
        const Format format = format_sniff(bytes, PICTURE_MARK_BYTES);
        // A JPEG's first segment is EXIF, or else short.
        const bool opens_segment =
            memcmp(bytes + 6, "Exif", 4) == 0 || (bytes[3] >= LEAST_JPEG_MARKER && bytes[4] == 0);
        if (format == FORMAT_PNG || (format == FORMAT_JPEG && opens_segment) ||
            ((format == FORMAT_BMP || format == FORMAT_TIFF) && format == last))
            return true;
    }
    return false;
}

// Some writers end a TIFF with a few bytes that nothing points to: too few to be a damaged frame.
static bool skip_to_near_tiff(Source *source) {
    const size_t filled = source_fill(source, MOST_SPARE_BYTES);
    const size_t held = filled < MOST_SPARE_BYTES ? filled : MOST_SPARE_BYTES; // as on any pipe
    for (size_t spare = 0; spare < held; spare++) {
        if (format_sniff(source_bytes(source) + spare, held - spare) == FORMAT_TIFF) {
            source_advance(source, spare);
            return true;
        }
    }
    return false;
}

bool gap_is_cut_signature(const uint8_t *start, size_t size) {
    return (size == 2 && memcmp(start, "\xff\xd8", size) == 0) ||
           (size < 8 && memcmp(start, "\x89PNG\r\n\x1a", size) == 0) ||
           (size < 4 && (memcmp(start, "II*", size) == 0 || memcmp(start, "MM\0", size) == 0)) ||
           (size < PICTURE_MARK_BYTES && memcmp(start, "BM", size < 2 ? size : 2) == 0);
}

GapEnd gap_skip_appendix(Demuxer *demuxer, Format last, bool first) {
    Source *source = &demuxer->source;
    const JpegExtras extras = demuxer->jpeg;
    if (extras.end > source->position && source->position == extras.start) {
        source_pass(source, extras.end - source->position);
        gap_skip_padding(source);
    }
    size_t size = 0;
    if (gap_sniff(source, &size) != FORMAT_UNKNOWN ||
        gap_is_cut_signature(source_bytes(source), size) ||
        format_is_foreign_picture(source_bytes(source), size) ||
        (last == FORMAT_TIFF && skip_to_near_tiff(source)))
        return GAP_GOES_ON;
    // A lone file ends here, whatever its appendix holds. A stream must not lose frames unseen.
    if ((!source->is_regular || !first || extras.has_views) && find_picture(source, last))
        return GAP_DAMAGED;
    return source->failure == 0 ? GAP_LAST : GAP_GOES_ON;
}
