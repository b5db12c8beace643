#include "common/cli/catalogue.h"

#include "common/base/memory.h"
#include "common/base/path.h"
#include "common/cli/report.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// Counting the frames of a PNG means reading all of it. So after this many files of one frame in a
// row, those that follow with the same extension are taken for the same, unopened.
enum { SINGLES_TO_TRUST = 32 };

static char NO_MEMORY[] = "out of memory";

size_t catalogue_side(const Catalogue *catalogue, size_t operand) {
    const Grouping grouping = catalogue->pipeline->grouping;
    return grouping == GROUP_ZIPPED || grouping == GROUP_LISTED ? operand % 2 : 0;
}

Content catalogue_content(const Catalogue *catalogue, size_t operand) {
    const Pipeline *pipeline = catalogue->pipeline;
    return catalogue_side(catalogue, operand) ? pipeline->partner_content : pipeline->content;
}

static void note_fault(Operand *operand, const Error *error) {
    char *copy = strdup(error->text);
    operand->fault = copy ? copy : NO_MEMORY;
    operand->counted = true;
}

void catalogue_count_frame(Catalogue *catalogue, const Stream *stream) {
    Operand *operand = &catalogue->operands[stream->operand];
    operand->frames++;
    if (stream->broken)
        note_fault(operand, &stream->fault);
}

static bool examine_folder(Catalogue *catalogue, size_t index, Error *error) {
    Operand *operand = &catalogue->operands[index];
    Error fault;
    operand->kind = OPERAND_FOLDER;
    operand->folder = memory_allocate(1, sizeof(Folder), error);
    if (!operand->folder)
        return false;
    if (folder_list(catalogue->pipeline->operands[index], catalogue_content(catalogue, index),
                    operand->folder, &fault))
        operand->frames = folder_size(operand->folder);
    else
        note_fault(operand, &fault);
    return true;
}

// Counting a long table would take as long as the work itself.
static void examine_file(Catalogue *catalogue, size_t index, Stream *stream) {
    Operand *operand = &catalogue->operands[index];
    stream_open(stream, index, catalogue->pipeline->operands[index],
                catalogue_content(catalogue, index), NULL);
    if (stream->content == CONTENT_KEYPOINTS && stream_holds_several(stream)) {
        *operand = (Operand){.kind = OPERAND_LIVE};
        return;
    }
    for (operand->frames = 0; !stream_is_over(stream);) {
        stream_skip(stream);
        catalogue_count_frame(catalogue, stream);
    }
    operand->kind = operand->frames > 1 ? OPERAND_STREAM : OPERAND_FILE;
}

static bool examine(Catalogue *catalogue, size_t index, Stream *stream, Error *error) {
    const char *path = catalogue->pipeline->operands[index];
    const bool is_stdin = path_is_dash(path);
    struct stat status;
    if (!is_stdin && (stat(path, &status) != 0 || S_ISREG(status.st_mode)))
        examine_file(catalogue, index, stream);
    else if (!is_stdin && S_ISDIR(status.st_mode))
        return examine_folder(catalogue, index, error);
    else
        catalogue->operands[index] = (Operand){.kind = OPERAND_LIVE};
    return true;
}

static bool share_extension(const char *first, const char *second) {
    return *path_extension(first) && strcmp(path_extension(first), path_extension(second)) == 0;
}

static bool examine_all(Catalogue *catalogue, Error *error) {
    const Pipeline *pipeline = catalogue->pipeline;
    Stream stream = {0};
    bool ok = true;
    for (size_t i = 0, singles = 0; ok && i < pipeline->operand_count; i++) {
        Operand *operand = &catalogue->operands[i];
        *operand = (Operand){.kind = OPERAND_FILE, .frames = 1, .counted = true};
        if (i > 0 && !share_extension(pipeline->operands[i - 1], pipeline->operands[i]))
            singles = 0;
        if (pipeline->grouping != GROUP_LISTED && singles < SINGLES_TO_TRUST)
            ok = examine(catalogue, i, &stream, error);
        singles = operand->kind == OPERAND_FILE ? singles + 1 : 0;
    }
    stream_close(&stream);
    return ok;
}

// A table with one frame number is one frame, unless it is a whole sequence or lies beside several
// frames. Then it counts from 0, and only reading tells how many frames it has.
static void reconsider_tables(Catalogue *catalogue) {
    const Pipeline *pipeline = catalogue->pipeline;
    const bool zipped = pipeline->grouping == GROUP_ZIPPED;
    bool several = pipeline->grouping == GROUP_CONSECUTIVE && pipeline->operand_count == 1;
    for (size_t i = 0; zipped && i < 2; i++)
        several |= !catalogue->operands[i].counted || catalogue->operands[i].frames > 1;
    for (size_t i = 0; several && i < pipeline->operand_count; i++)
        if (catalogue->operands[i].kind == OPERAND_FILE && !catalogue->operands[i].fault)
            catalogue->operands[i] = (Operand){.kind = OPERAND_LIVE};
}

static bool share_stem(const char *a, const char *b) {
    const int length = path_stem_length(a);
    return length == path_stem_length(b) && strncmp(a, b, (size_t)length) == 0;
}

// Folders may name their files differently, so only names that are alike elsewhere are suspect.
static void warn_of_slip(const Folder *left, const Folder *right) {
    char *const *a = left->sorted, *const *b = right->sorted;
    size_t first_unlike = SIZE_MAX;
    bool alike_elsewhere = false;
    for (size_t i = left->count; i-- > 0;) {
        first_unlike = share_stem(a[i], b[i]) ? first_unlike : i;
        alike_elsewhere |= first_unlike != i ||
                           (i > 0 && (share_stem(a[i], b[i - 1]) || share_stem(a[i - 1], b[i])));
    }
    if (first_unlike != SIZE_MAX && alike_elsewhere)
        report_warning("%s and %s pair by position, which puts %s with %s; is a file missing?",
                       left->path, right->path, a[first_unlike], b[first_unlike]);
}

// With one file missing from a folder, every later pair would be wrong.
static bool check_folders_match(const Catalogue *catalogue, Error *error) {
    const Pipeline *pipeline = catalogue->pipeline;
    const Operand *left = &catalogue->operands[0], *right = &catalogue->operands[1];
    if (!left->folder || !right->folder || left->fault || right->fault)
        return true;
    if (left->frames != right->frames)
        return error_set(error, "%s has %zu %s but %s has %zu", pipeline->operands[0], left->frames,
                         folder_noun(pipeline->content), pipeline->operands[1], right->frames);
    warn_of_slip(left->folder, right->folder);
    return true;
}

bool catalogue_build(Catalogue *catalogue, const Pipeline *pipeline, Error *error) {
    *catalogue = (Catalogue){.pipeline = pipeline};
    catalogue->operands = memory_allocate(pipeline->operand_count, sizeof(Operand), error);
    if (!catalogue->operands || !examine_all(catalogue, error))
        return false;
    if (pipeline->content == CONTENT_KEYPOINTS)
        reconsider_tables(catalogue);
    for (size_t i = 0; i < pipeline->operand_count; i++)
        catalogue->live |= catalogue->operands[i].kind == OPERAND_LIVE;
    return pipeline->grouping != GROUP_ZIPPED || check_folders_match(catalogue, error);
}

void catalogue_free(Catalogue *catalogue) {
    for (size_t i = 0; catalogue->operands && i < catalogue->pipeline->operand_count; i++) {
        Operand *operand = &catalogue->operands[i];
        if (operand->folder)
            folder_free(operand->folder);
        free(operand->folder);
        if (operand->fault != NO_MEMORY)
            free(operand->fault);
    }
    free(catalogue->operands);
    catalogue->operands = NULL;
}

const char *catalogue_path(const Catalogue *catalogue, FrameRef frame, char room[PATH_MAX]) {
    const Operand *operand = &catalogue->operands[frame.operand];
    return operand->folder && !operand->fault ? folder_path(operand->folder, frame.index, room)
                                              : catalogue->pipeline->operands[frame.operand];
}

void catalogue_name(const Catalogue *catalogue, FrameRef frame, char name[FRAME_NAME_SIZE]) {
    char room[PATH_MAX];
    frame_name(catalogue_path(catalogue, frame, room), catalogue_place_in_file(catalogue, frame),
               name);
}

const char *catalogue_fault(const Catalogue *catalogue, FrameRef frame) {
    const Operand *operand = &catalogue->operands[frame.operand];
    return frame.index + 1 == operand->frames ? operand->fault : NULL;
}
