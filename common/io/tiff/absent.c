// Stands in for the reading of TIFF in a build without libtiff.
#include "common/io/codecs.h"

bool tiff_demux(Demuxer *demuxer, Packet *packet, Error *error) {
    (void)demuxer, (void)packet;
    return error_set(error, "this build reads no TIFF; install libtiff's development package and "
                            "build again with -Dtiff=enabled");
}

bool tiff_unpack(const Packet *packet, Image *storage, Raster *raster, Error *error) {
    (void)packet, (void)storage, (void)raster;
    return tiff_demux(NULL, NULL, error);
}

bool tiff_has_more(Demuxer *demuxer) {
    (void)demuxer;
    return false;
}

void tiff_close(struct TiffStack *stack) {
    (void)stack;
}
