#include "common/io/format.h"

#include "common/io/codecs.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define SIGNATURE(text)                                                                            \
    { text, sizeof(text) - 1 }

static const Codec FORMATS[] = {
    [FORMAT_UNKNOWN] = {"unknown", .names = {"unknown"}},
    [FORMAT_PNG] = {"PNG", .names = {"png"}, .signatures = {SIGNATURE("\x89PNG\r\n\x1a\n")},
                    .demux = png_demux, .decode = png_decode, .encode = png_encode,
                    .deepest = SAMPLE_U16, .holds_fields = true, .has_appendix = true},
    [FORMAT_JPEG] = {"JPEG", .names = {"jpg", "jpeg", "mjpeg", "mjpg"},
                     .signatures = {SIGNATURE("\xff\xd8\xff")}, .demux = jpeg_demux,
                     .decode = jpeg_decode, .encode = jpeg_encode, .has_appendix = true},
    [FORMAT_TIFF] = {"TIFF", .names = {"tiff", "tif"},
                     .signatures = {SIGNATURE("II*\0"), SIGNATURE("MM\0*"), SIGNATURE("II+\0"),
                                    SIGNATURE("MM\0+")},
                     .demux = tiff_demux, .has_more = tiff_has_more, .unpack = tiff_unpack,
                     .encode_raster = tiff_encode, .holds_fields = true, .has_appendix = true},
    [FORMAT_BMP] = {"BMP", .names = {"bmp"}, .signatures = {SIGNATURE("BM?????????????\0\0\0")},
                    .demux = bmp_demux, .decode = bmp_decode, .encode = bmp_encode,
                    .has_appendix = true},
    [FORMAT_PNM] = {"PNM", .names = {"ppm", "pgm", "pnm", "pbm"},
                    .signatures = {SIGNATURE("P1_"), SIGNATURE("P2_"), SIGNATURE("P3_"),
                                   SIGNATURE("P4_"), SIGNATURE("P5_"), SIGNATURE("P6_")},
                    .demux = pnm_demux, .encode = pnm_encode, .deepest = SAMPLE_U16},
    [FORMAT_PFM] = {"PFM", .names = {"pfm"}, .signatures = {SIGNATURE("Pf_"), SIGNATURE("PF_")},
                    .demux = pfm_demux, .encode = pfm_encode, .deepest = SAMPLE_F32,
                    .holds_fields = true},
    [FORMAT_Y4M] = {"Y4M", .names = {"y4m"}, .signatures = {SIGNATURE("YUV4MPEG2 ")},
                    .demux = y4m_demux, .has_more = y4m_has_more, .decode = y4m_decode,
                    .encode = y4m_encode},
    [FORMAT_FLO] = {".flo", .names = {"flo"}, .signatures = {SIGNATURE("PIEH")}, .demux = flo_demux,
                    .holds_fields = true},
    [FORMAT_NPY] = {".npy", .names = {"npy"}, .signatures = {SIGNATURE("\x93NUMPY")},
                    .demux = npy_demux, .encode_raster = npy_encode, .holds_fields = true},
    [FORMAT_PLY] = {"PLY", .names = {"ply"}, .signatures = {SIGNATURE("ply\n")}},
    [FORMAT_TSV] = {"TSV", .names = {"tsv"}},
    [FORMAT_CSV] = {"CSV", .names = {"csv"}},
    [FORMAT_COLMAP] = {"COLMAP", .names = {"colmap"}},
};

typedef enum { FOREIGN_PICTURE, FOREIGN_MANGLED_PNG, FOREIGN_VIDEO, FOREIGN_OTHER } ForeignKind;

typedef struct {
    Signature signature;
    ForeignKind kind;
    const char *text; // the format's name; or what was mangled; of FOREIGN_OTHER, the whole cause
} Foreign;

static const char WEB_PAGE[] = "an HTML page, perhaps from a failed download";

// The first match counts.
static const Foreign FOREIGN_FORMATS[] = {
    {SIGNATURE("GIF8?a"), FOREIGN_PICTURE, "GIF"},
    {SIGNATURE("RIFF????WEBP"), FOREIGN_PICTURE, "WebP"},
    {SIGNATURE("????ftyphei"), FOREIGN_PICTURE, "HEIC"},
    {SIGNATURE("????ftypmif1"), FOREIGN_PICTURE, "HEIC"},
    {SIGNATURE("????ftypavif"), FOREIGN_PICTURE, "AVIF"},
    {SIGNATURE("v/1\x01"), FOREIGN_PICTURE, "OpenEXR"},
    {SIGNATURE("P7\nWIDTH"), FOREIGN_PICTURE, "PAM"},
    {SIGNATURE("\x89PNG????"), FOREIGN_MANGLED_PNG, "line ends"},
    {SIGNATURE("?PNG\r\n\x1a"), FOREIGN_MANGLED_PNG, "high bytes"},
    {SIGNATURE("\xc2\x89PNG"), FOREIGN_MANGLED_PNG, "high bytes"},
    {SIGNATURE("\xef\xbf\xbdPNG"), FOREIGN_MANGLED_PNG, "high bytes"},
    {SIGNATURE("????ftyp"), FOREIGN_VIDEO, "MP4 or QuickTime"},
    {SIGNATURE("\0???moov"), FOREIGN_VIDEO, "QuickTime"},
    {SIGNATURE("\0???wide"), FOREIGN_VIDEO, "QuickTime"},
    {SIGNATURE("RIFF????AVI "), FOREIGN_VIDEO, "AVI"},
    {SIGNATURE("\x1a\x45\xdf\xa3"), FOREIGN_VIDEO, "Matroska or WebM"},
    {SIGNATURE("\0\0\x01\xba"), FOREIGN_VIDEO, "MPEG"},
    {SIGNATURE("\0\0\x01\xb3"), FOREIGN_VIDEO, "MPEG"},
    {SIGNATURE("G@??\0"), FOREIGN_VIDEO, "MPEG-TS"},
    {SIGNATURE("????G@??\0"), FOREIGN_VIDEO, "MPEG-TS"},
    {SIGNATURE("\0\0\0\x01"), FOREIGN_VIDEO, "H.264 or H.265"},
    {SIGNATURE("FLV\x01"), FOREIGN_VIDEO, "FLV"},
    {SIGNATURE("OggS\0"), FOREIGN_VIDEO, "Ogg"},
    {SIGNATURE("\x30\x26\xb2\x75"), FOREIGN_VIDEO, "WMV"},
    {SIGNATURE("<!DOCTYPE"), FOREIGN_OTHER, WEB_PAGE},
    {SIGNATURE("<!doctype"), FOREIGN_OTHER, WEB_PAGE},
    {SIGNATURE("<html"), FOREIGN_OTHER, WEB_PAGE},
    {SIGNATURE("<HTML"), FOREIGN_OTHER, WEB_PAGE},
    {SIGNATURE("version https://git-lfs"), FOREIGN_OTHER,
     "a Git LFS pointer; fetch the file itself with `git lfs pull`"},
    {SIGNATURE("PK\x03\x04"), FOREIGN_OTHER,
     "a zip archive (as .npz and .xlsx are); unpack or export what it holds"},
    {SIGNATURE("\x1f\x8b"), FOREIGN_OTHER, "gzip data; unpack it, or pipe it in through zcat"},
    {SIGNATURE("%PDF-"), FOREIGN_OTHER, "a PDF document, which is not read"},
};

// Pictures that are not read, and that a folder must not hide.
static const char FOREIGN_PICTURES[] = " gif webp heic heif avif exr jp2 jxl tga ";

static const char VIDEO_NAMES[] = " 3gp avi flv gif h264 h265 hevc m2ts m4v mkv mov mp4 mpeg mpg "
                                  "mts mxf ogg ogv ts webm wmv yuv ";

// Pictures; clouds and meshes; arrays and tables; documents and archives.
static const char NEVER_WRITTEN[] =
    " apng avif cr2 dcm dds dng dpx eps exr fit fits hdr heic heif ico j2k jp2 jxl mrc nef nii"
    " nrrd pam pbm pcx psd qoi svg tga webp xcf"
    " 3ds dae dxf e57 fbx glb gltf las laz obj off pcd pts ptx stl usd usdz vtk vtp vtu wrl xyz"
    " xyzrgb"
    " arrow bag db feather flo5 h5 hdf hdf5 json jsonl mat nc npz ods parquet pickle pkl pt pth"
    " sqlite xls xlsx xml yaml yml zarr"
    " 7z bz2 doc docx gz htm html lz4 pdf ps rar tar tgz xz zip zst ";

static bool is_one_of(uint8_t byte, const char *set) {
    return byte != 0 && strchr(set, byte);
}

static bool matches(Signature signature, const uint8_t *start, size_t size) {
    if (signature.size == 0 || size < signature.size)
        return false;
    for (size_t i = 0; i < signature.size; i++)
        if (signature.bytes[i] == '_'
                ? !is_one_of(start[i], " \t\r\n\v\f#")
                : signature.bytes[i] != '?' && (uint8_t)signature.bytes[i] != start[i])
            return false;
    return true;
}

const Codec *format_codec(Format format) {
    return &FORMATS[format];
}

Format format_sniff(const uint8_t *start, size_t size) {
    for (size_t format = 0; format < COUNT_OF(FORMATS); format++)
        for (size_t i = 0; i < COUNT_OF(FORMATS[format].signatures); i++)
            if (matches(FORMATS[format].signatures[i], start, size))
                return (Format)format;
    return FORMAT_UNKNOWN;
}

static const Foreign *find_foreign(const uint8_t *start, size_t size) {
    if (format_sniff(start, size) != FORMAT_UNKNOWN) // a sound PNG fits the mangled ones too
        return NULL;
    for (; size > 0 && is_one_of(*start, "\r\n "); size--) // web pages may open with blank lines
        start++;
    for (size_t i = 0; i < COUNT_OF(FOREIGN_FORMATS); i++)
        if (matches(FOREIGN_FORMATS[i].signature, start, size))
            return &FOREIGN_FORMATS[i];
    return NULL;
}

bool format_check_foreign(const uint8_t *start, size_t size, Error *error) {
    const Foreign *foreign = find_foreign(start, size);
    if (!foreign)
        return true;
    if (foreign->kind == FOREIGN_PICTURE)
        return error_set(error, "%s pictures are not read; convert the file to PNG", foreign->text);
    if (foreign->kind == FOREIGN_MANGLED_PNG)
        return error_set(error,
                         "a PNG whose %s were changed by a transfer in text mode; copy the "
                         "original again in binary mode",
                         foreign->text);
    if (foreign->kind == FOREIGN_VIDEO)
        return error_set(error, "%s video, which is not read here", foreign->text);
    return error_set(error, "%s", foreign->text);
}

const char *format_video_title(const uint8_t *start, size_t size) {
    const Foreign *foreign = find_foreign(start, size);
    return foreign && foreign->kind == FOREIGN_VIDEO ? foreign->text : NULL;
}

bool format_is_foreign_picture(const uint8_t *start, size_t size) {
    const Foreign *foreign = find_foreign(start, size);
    return foreign && (foreign->kind == FOREIGN_PICTURE || foreign->kind == FOREIGN_MANGLED_PNG);
}

bool format_is_text(const uint8_t *start, size_t size) {
    if (size == 0 || format_sniff(start, size) != FORMAT_UNKNOWN || find_foreign(start, size))
        return false;
    if (matches((Signature)SIGNATURE("\xff\xfe"), start, size) ||
        matches((Signature)SIGNATURE("\xfe\xff"), start, size))
        return true;
    for (size_t i = 0; i < size; i++)
        if (start[i] < ' ' && !is_one_of(start[i], "\t\r\n\v\f"))
            return false;
    return true;
}

static bool is_among(const char *name, const char *names) {
    char word[sizeof " longest name "];
    return snprintf(word, sizeof word, " %s ", name) < (int)sizeof word && !strchr(name, ' ') &&
           strcasestr(names, word);
}

bool format_names_video(const char *name) {
    return is_among(name, VIDEO_NAMES);
}

bool format_is_never_written(const char *name) {
    return is_among(name, VIDEO_NAMES) || is_among(name, NEVER_WRITTEN);
}

Format format_from_name(const char *name) {
    for (size_t format = 0; format < COUNT_OF(FORMATS); format++)
        for (size_t i = 0; i < COUNT_OF(FORMATS[format].names); i++)
            if (FORMATS[format].names[i] && strcasecmp(name, FORMATS[format].names[i]) == 0)
                return (Format)format;
    return FORMAT_UNKNOWN;
}

Format format_from_path(const char *path) {
    return format_from_name(path_extension(path));
}

const char *format_name(Format format) {
    return FORMATS[format].names[0];
}

const char *format_title(Format format) {
    return FORMATS[format].title;
}

bool format_is_raster_file(const char *path) {
    if (FORMATS[format_from_path(path)].demux || is_among(path_extension(path), FOREIGN_PICTURES))
        return true;
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    uint8_t start[FORMAT_SNIFF_BYTES];
    const ssize_t size = read(descriptor, start, sizeof start);
    (void)close(descriptor);
    return size > 0 && (FORMATS[format_sniff(start, (size_t)size)].demux ||
                        format_is_foreign_picture(start, (size_t)size));
}
