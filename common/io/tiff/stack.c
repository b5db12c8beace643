// What ImageJ, OME, MetaMorph and tifffile say of the pages of a file.
#include "common/io/tiff/library.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { TAG_METAMORPH_PLANES = 33629, MOST_LIKELY_CHANNELS = 4 };

#define SPLIT_ADVICE                                                                               \
    "`cv-convert FILE -o %%05d.tif` gives each page a file, and -l takes a list of those to use"

static const char *description_of(TIFF *tiff) {
    const char *text = NULL;
    TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &text);
    return text ? text : "";
}

// At least 1.
static double count_after(const char *text, const char *key) {
    const char *found = strstr(text, key);
    return found ? fmax((double)strtoull(found + strlen(key), NULL, 10), 1) : 1;
}

// Of a description such as {"shape": [9, 480, 640]}, which tifffile writes. `outermost` is its
// first axis that is longer than 1.
static double frames_in_shape(TIFF *tiff, double *outermost) {
    const char *text = strstr(description_of(tiff), "\"shape\": [");
    double samples = *outermost = 1;
    for (char *end = text ? strchr(text, '[') : NULL; end && (*end == '[' || *end == ',');) {
        samples *= (double)strtoull(end + 1, &end, 10);
        *outermost = *outermost > 1 ? *outermost : samples;
    }
    return round(samples / tiff_long(tiff, TIFFTAG_IMAGEWIDTH) /
                 tiff_long(tiff, TIFFTAG_IMAGELENGTH) / tiff_short(tiff, TIFFTAG_SAMPLESPERPIXEL));
}

uint64_t tiff_count_stacked_frames(TIFF *tiff) {
    const char *text = description_of(tiff);
    uint32_t planes = 0;
    if (tiff_private_tag(tiff, TAG_METAMORPH_PLANES, TIFF_ANY, &planes))
        return planes;
    double outermost;
    const double frames = strstr(text, "ImageJ=")               ? count_after(text, "\nimages=")
                          : strstr(text, "\"truncated\": true") ? frames_in_shape(tiff, &outermost)
                                                                : 1;
    return frames < UINT32_MAX ? (uint64_t)frames : UINT32_MAX;
}

bool tiff_check_axes(TIFF *tiff, Packet *packet, Error *error) {
    const char *text = description_of(tiff), *ome = strstr(text, " SizeC=\"");
    double outermost;
    const double frames = frames_in_shape(tiff, &outermost);
    if (frames > 1 && outermost < frames)
        return error_set(error, "a stack of %.0f x %.0f pages is not one sequence; " SPLIT_ADVICE,
                         outermost, frames / outermost);
    if (ome && strstr(ome + 1, " SizeC=\""))
        return error_set(error, "an OME-TIFF of several images is not one sequence; " SPLIT_ADVICE);
    // OME counts the red, green and blue of one page as three channels.
    const double channels =
        ome ? ceil(count_after(text, " SizeC=\"") / tiff_short(tiff, TIFFTAG_SAMPLESPERPIXEL))
            : count_after(text, "\nchannels=");
    const double slices = count_after(text, ome ? " SizeZ=\"" : "\nslices=");
    const double moments = count_after(text, ome ? " SizeT=\"" : "\nframes=");
    if (channels == 1 && (slices == 1 || moments == 1))
        return true;
    // tifffile calls the pages of any plain stack channels, unless it is told their axis.
    if (slices * moments == 1 && channels > MOST_LIKELY_CHANNELS && !strstr(text, "\nmode=co")) {
        packet->notice = "its pages are labelled as channels, and are taken for frames; if they "
                         "are frames, save them with that axis";
        return true;
    }
    return error_set(error,
                     "a hyperstack of %.0f channels, %.0f slices and %.0f frames is not one "
                     "sequence; " SPLIT_ADVICE,
                     channels, slices, moments);
}
