// YUV4MPEG2: a header line, then for each frame a FRAME line and the planes Y, Cb, Cr.
#include "common/base/text.h"
#include "common/io/codecs.h"
#include "common/io/gap.h"

#include <string.h>

static const struct {
    const char *name;
    const char *depth_prefix; // what stands between the name and a bit depth, if one may follow
    Chroma chroma;
} LAYOUTS[] = {
    {"420", "p", {.planes = 2, .shift_x = 1, .shift_y = 1}},
    {"420jpeg", NULL, {.planes = 2, .shift_x = 1, .shift_y = 1}},
    {"420mpeg2", NULL, {.planes = 2, .shift_x = 1, .shift_y = 1}},
    {"420paldv", NULL, {.planes = 2, .shift_x = 1, .shift_y = 1}},
    {"411", NULL, {.planes = 2, .shift_x = 2}},
    {"422", "p", {.planes = 2, .shift_x = 1}},
    {"444", "p", {.planes = 2}},
    {"444alpha", NULL, {.planes = 3}},
    {"mono", "", {.planes = 0}},
};

static bool read_line(Source *source, char line[Y4M_LINE_SIZE], Error *error) {
    for (size_t length = 0; length < Y4M_LINE_SIZE; length++) {
        const int byte = source_get(source);
        if (byte == SOURCE_END)
            return source_ran_out(source, "Y4M", error);
        if (byte == '\0') // it would hide the tags after it
            return error_set(error, "damaged Y4M: a header line is not text");
        line[length] = (char)(byte == '\n' ? '\0' : byte);
        if (byte == '\n')
            return true;
    }
    return error_set(error, "damaged Y4M: a header line has no end");
}

static bool parse_layout(const char *tag, Chroma *chroma, size_t *depth) {
    for (size_t i = 0; i < COUNT_OF(LAYOUTS); i++) {
        const char *prefix = LAYOUTS[i].depth_prefix;
        if (strncmp(tag, LAYOUTS[i].name, strlen(LAYOUTS[i].name)) != 0)
            continue;
        const char *rest = tag + strlen(LAYOUTS[i].name);
        *chroma = LAYOUTS[i].chroma;
        *depth = 8;
        if (*rest == '\0' || (prefix && strncmp(rest, prefix, strlen(prefix)) == 0 &&
                              text_parse_count(rest + strlen(prefix), depth)))
            return *depth >= 8 && *depth <= 16;
    }
    return false;
}

static bool read_header(Source *source, Packet *video, Error *error) {
    *video = (Packet){.format = FORMAT_Y4M};
    if (!read_line(source, video->y4m_header, error))
        return false;
    char line[Y4M_LINE_SIZE], *rest = NULL;
    memcpy(line, video->y4m_header, sizeof line);
    const char *width_text = "", *height_text = "", *layout = "420";
    bool full_range = false;
    for (char *tag = strtok_r(line, " \r", &rest); tag; tag = strtok_r(NULL, " \r", &rest)) {
        width_text = *tag == 'W' ? tag + 1 : width_text;
        height_text = *tag == 'H' ? tag + 1 : height_text;
        layout = *tag == 'C' ? tag + 1 : layout;
        full_range |= strcmp(tag, "XCOLORRANGE=FULL") == 0;
        if (*tag == 'I' && tag[1] != '\0' && strchr("tbm", tag[1]))
            video->notice = "the video is interlaced, so each frame mixes two moments and moving "
                            "edges are combed; pass it through ffmpeg -vf yadif";
    }
    size_t width = 0, height = 0, depth = 0;
    if (!text_parse_count(width_text, &width) || !text_parse_count(height_text, &height))
        return error_set(error, "damaged Y4M: its header gives no width or height");
    if (!image_check_size(width, height, error))
        return false;
    Chroma *chroma = &video->chroma;
    if (!parse_layout(layout, chroma, &depth))
        return error_set(error, "the Y4M layout C%s is not read; give ffmpeg -pix_fmt gray",
                         layout);
    const NumberType number = {NUMBER_UNSIGNED, depth > 8 ? 2 : 1, false};
    video->raster = raster_packed(width, height, 1, number);
    video->raster.white = (1U << depth) - 1;
    chroma->row_step = chroma_side(width, chroma->shift_x) * number.size;
    chroma->full_range = full_range;
    if (source_peek(source) == SOURCE_END)
        return source_check(source, error) && error_set(error, "the Y4M is empty: it has no frame");
    return true;
}

bool y4m_has_more(Demuxer *demuxer) {
    gap_skip_padding(&demuxer->source);
    return source_peek(&demuxer->source) == 'F';
}

bool y4m_demux(Demuxer *demuxer, Packet *packet, Error *error) {
    static const char mark[] = "FRAME";
    Source *source = &demuxer->source;
    Packet *video = &demuxer->y4m;
    if (!demuxer->within_file && !read_header(source, video, error))
        return false;
    if (!source_starts_with(source, mark) && source_fill(source, sizeof mark) >= sizeof mark)
        return error_set(error, "damaged Y4M: a frame does not start with FRAME");
    if (!read_line(source, video->y4m_frame, error))
        return false;
    Chroma *chroma = &video->chroma;
    const size_t rows = chroma->planes * chroma_side(video->raster.height, chroma->shift_y);
    const size_t size = raster_byte_count(&video->raster) + rows * chroma->row_step;
    // At odd widths ffmpeg 5 leaves the last byte off each row of two-byte chroma.
    const size_t width = video->raster.width;
    const bool may_be_short =
        video->raster.number.size == 2 && chroma->shift_x == 1 && width % 2 == 1 && width > 1;
    const size_t doubtful = may_be_short && !demuxer->within_file ? rows : 0;
    if (!source_take_samples(source, size - doubtful, "Y4M", &packet->bytes, error))
        return false;
    if (doubtful > 0 && (source_peek(source) == SOURCE_END || source_starts_with(source, mark)))
        chroma->row_step--;
    else if (!source_take_samples(source, doubtful, "Y4M", &packet->bytes, error))
        return false;
    const Buffer samples = packet->bytes;
    *packet = *video;
    packet->bytes = samples;
    return true;
}
