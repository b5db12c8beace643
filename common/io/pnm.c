// PNM (P1 to P6) and PFM, which share their kind of header.
#include "common/base/text.h"
#include "common/io/codecs.h"

#include <ctype.h>
#include <string.h>

enum { WORD_SIZE = 48, BOTTOM_ROW_FIRST = 4 };

// Stops before the line's end.
static void skip_comment(Source *source) {
    for (int byte; (byte = source_peek(source)) != '\n' && byte != '\r' && byte != SOURCE_END;)
        source_advance(source, 1);
}

// One byte ends the last word, or two in a header whose lines end as they do on Windows.
static void skip_separator(Source *source, bool crlf) {
    if (source_peek(source) == '#')
        skip_comment(source);
    if (source_get(source) == '\r' && crlf && source_peek(source) == '\n')
        source_advance(source, 1);
}

static void skip_blanks(Source *source) {
    for (int byte; (byte = source_peek(source)) == '#' || (byte > 0 && isspace(byte));) {
        if (byte == '#')
            skip_comment(source);
        else
            source_advance(source, 1);
    }
}

static bool read_word(Source *source, const char *what, char word[WORD_SIZE], Error *error) {
    skip_blanks(source);
    size_t length = 0;
    for (int byte; (byte = source_peek(source)) != SOURCE_END && byte != '#' && !isspace(byte);) {
        if (length == WORD_SIZE - 1 || !isprint(byte))
            return error_set(error, "damaged %s: a number is missing", what);
        word[length++] = (char)byte;
        source_advance(source, 1);
    }
    word[length] = '\0';
    return length > 0 || source_ran_out(source, what, error);
}

static bool read_count(Source *source, const char *what, size_t *count, Error *error) {
    char word[WORD_SIZE];
    return read_word(source, what, word, error) &&
           (text_parse_count(word, count) ||
            error_set(error, "damaged %s: '%s' stands where a whole number belongs", what, word));
}

typedef struct {
    int kind;  // the letter or digit after the P
    bool crlf; // what follows that
    size_t width, height;
} Opening;

static bool read_opening(Source *source, const char *what, Opening *opening, Error *error) {
    source_advance(source, 1);
    opening->kind = source_get(source);
    opening->crlf = source_starts_with(source, "\r\n");
    return read_count(source, what, &opening->width, error) &&
           read_count(source, what, &opening->height, error) &&
           image_check_size(opening->width, opening->height, error);
}

// A bitmap is text of digits, or rows of whole bytes. In both, 1 is black.
static bool read_bits(Source *source, bool plain, Packet *packet, Error *error) {
    const Raster *raster = &packet->raster;
    if (!plain && source->skips)
        return source_take_samples(source, (raster->width + 7) / 8 * raster->height, "PNM",
                                   &packet->bytes, error);
    for (int byte = 0; packet->bytes.size < raster_byte_count(raster);) {
        const size_t bit = packet->bytes.size % raster->width % 8;
        if (plain)
            skip_blanks(source);
        if ((plain || bit == 0) && (byte = source_get(source)) == SOURCE_END)
            return source_ran_out(source, "PNM", error);
        if (plain && byte != '0' && byte != '1')
            return error_set(error, "damaged PNM: a pixel of a bitmap is neither 0 nor 1");
        const bool black = plain ? byte == '1' : byte >> (7 - bit) & 1;
        if (!buffer_append(&packet->bytes, &(uint8_t){black ? 0 : UINT8_MAX}, 1, error))
            return false;
    }
    return true;
}

static bool read_plain_samples(Source *source, Packet *packet, Error *error) {
    const size_t size = packet->raster.number.size;
    size_t sample = 0;
    while (packet->bytes.size < raster_byte_count(&packet->raster)) {
        if (!read_count(source, "PNM", &sample, error))
            return false;
        if (sample > packet->raster.white)
            return error_set(error, "damaged PNM: sample %zu is above the header's maximum, %u",
                             sample, packet->raster.white);
        const uint8_t bytes[2] = {(uint8_t)(sample >> 8), (uint8_t)sample};
        if (!buffer_append(&packet->bytes, bytes + 2 - size, size, error))
            return false;
    }
    const bool may_go_on = sample > 0 && sample * 10 <= packet->raster.white;
    if (may_go_on && source_peek(source) == SOURCE_END)
        return error_set(error, "truncated PNM, or its last sample, %zu, lacks a line end", sample);
    skip_separator(source, false);
    return true;
}

// Text and bitmaps are expanded here, as only reading them shows where they end.
bool pnm_demux(Demuxer *demuxer, Packet *packet, Error *error) {
    Source *source = &demuxer->source;
    Opening opening;
    if (!read_opening(source, "PNM", &opening, error))
        return false;
    const int kind = opening.kind;
    size_t white = UINT8_MAX;
    if (kind != '1' && kind != '4' && !read_count(source, "PNM", &white, error))
        return false;
    if (white < 1 || white > UINT16_MAX)
        return error_set(error, "damaged PNM: maxval %zu is outside 1..65535", white);
    skip_separator(source, opening.crlf);
    const NumberType number = {NUMBER_UNSIGNED, white > UINT8_MAX ? 2 : 1, true};
    packet->raster =
        raster_packed(opening.width, opening.height, kind == '3' || kind == '6' ? 3 : 1, number);
    packet->raster.white = (unsigned)white;
    if (kind == '1' || kind == '4')
        return read_bits(source, kind == '1', packet, error);
    if (kind == '2' || kind == '3')
        return read_plain_samples(source, packet, error);
    return source_take_samples(source, raster_byte_count(&packet->raster), "PNM", &packet->bytes,
                               error);
}

bool pnm_encode(const Image *picture, Buffer *out, Error *error) {
    if (!buffer_printf(out, error, "P%c\n%zu %zu\n%.0f\n", picture->channels == 3 ? '6' : '5',
                       picture->width, picture->height, picture->white))
        return false;
    if (picture->type == SAMPLE_U8)
        return buffer_append(out, picture->data, image_byte_count(picture), error);
    uint8_t *room = buffer_extend(out, image_byte_count(picture), error);
    if (room)
        copy_swapped_16(picture->data, room, image_sample_count(picture));
    return room != NULL;
}

bool pfm_demux(Demuxer *demuxer, Packet *packet, Error *error) {
    Source *source = &demuxer->source;
    Opening opening;
    char word[WORD_SIZE];
    if (!read_opening(source, "PFM", &opening, error) || !read_word(source, "PFM", word, error))
        return false;
    skip_separator(source, opening.crlf);
    double scale = 0; // its sign gives the byte order; its size is a unit
    if (!text_parse_number(word, &scale) || scale == 0)
        return source_peek(source) == SOURCE_END
                   ? source_ran_out(source, "PFM", error)
                   : error_set(error, "damaged PFM: '%s' is not a scale", word);
    const NumberType number = {NUMBER_FLOAT, sizeof(float), scale > 0};
    packet->raster =
        raster_packed(opening.width, opening.height, opening.kind == 'F' ? 3 : 1, number);
    raster_turn(&packet->raster, BOTTOM_ROW_FIRST);
    return source_take_samples(source, raster_byte_count(&packet->raster), "PFM", &packet->bytes,
                               error);
}

bool pfm_encode(const Image *map, Buffer *out, Error *error) {
    const size_t row_bytes = map->width * map->channels * sizeof(float);
    if (!buffer_printf(out, error, "P%c\n%zu %zu\n-1\n", map->channels == 3 ? 'F' : 'f', map->width,
                       map->height))
        return false;
    uint8_t *room = buffer_extend(out, image_byte_count(map), error);
    for (size_t y = 0; room && y < map->height; y++)
        memcpy(room + y * row_bytes, image_row(map, map->height - 1 - y), row_bytes);
    return room != NULL;
}
