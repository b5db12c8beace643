// Stands in for tiff_decode.c in a build without libtiff.
#include "common/io/codecs.h"

bool tiff_decode(const Packet *packet, Content content, Image *image, Error *error) {
    (void)packet, (void)content, (void)image;
    return error_set(error, "this build reads no TIFF; install libtiff's development package and "
                            "build again with -Dtiff=enabled");
}
