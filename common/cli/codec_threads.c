// The threads that decode frames, and encode and write results.
#include "common/base/host.h"
#include "common/cli/ring.h"

// Items that were listed while frames were small wait their turn once they prove large.
static bool may_decode(const Ring *ring) {
    const SharedFrame *frame = (const SharedFrame *)ring->to_decode.first;
    return frame && frame->first_turn - ring->committed < ring->depth;
}

// One thread is woken at a time, and wakes the next.
static void unlock_for_work(Ring *ring) {
    if (ring->to_encode.first || may_decode(ring))
        pthread_cond_signal(&ring->has_work);
    pthread_mutex_unlock(&ring->lock);
}

static void decode_next(Ring *ring) {
    SharedFrame *frame = queue_pop(&ring->to_decode);
    unlock_for_work(ring);
    const double start = host_time_ms();
    source_frame_decode(&frame->source);
    const double end = host_time_ms();
    pthread_mutex_lock(&ring->lock);
    ring->timing.milliseconds[STEP_DECODE] += end - start;
    if (!frame->source.failed) {
        const Input *input = &frame->source.input;
        const size_t pixels = input->image.width * input->image.height;
        ring->pixels = pixels > 0 ? pixels : input->keypoints.descriptors.size + 1;
        ring_fit_depth(ring);
    }
    frame->decoded = true;
    pthread_cond_broadcast(&ring->has_decoded);
}

static void encode(const Pipeline *pipeline, Place *place) {
    if (pipeline->finish && !place->failed &&
        !pipeline->finish(pipeline->tool, &place->item, &place->error))
        place_fail(place);
    for (size_t i = 0; i < pipeline->destination_count && !place->failed; i++) {
        Encoding *encoding = &place->encodings[i];
        encoding->destination = i;
        encoding->format = pipeline->destinations[i].format;
        encoding->header.size = encoding->body.size = 0;
        if (!pipeline->encode(pipeline->tool, &place->item, encoding, &place->error))
            place_fail(place);
    }
}

// What fails here is left to the committer, which tries again and reports in order.
static bool write_own_file(const char *name, uint64_t origin, const Encoding *encoding) {
    OutputFile file;
    Error error;
    if (!output_file_open(&file, name, &error))
        return false;
    output_file_set_origin(&file, origin);
    if (output_file_write(&file, encoding->header.data, encoding->header.size, &error) &&
        output_file_write(&file, encoding->body.data, encoding->body.size, &error))
        return output_file_commit(&file, &error);
    output_file_discard(&file);
    return false;
}

static void encode_next(Ring *ring) {
    Place *place = queue_pop(&ring->to_encode);
    unlock_for_work(ring);
    const double start = host_time_ms();
    encode(&ring->pipeline, place);
    const double encoded = host_time_ms();
    for (size_t i = 0; i < ring->pipeline.destination_count && !place->failed; i++)
        place->written[i] =
            ring->outlets[i].own_files &&
            write_own_file((const char *)place->names[i].data, place->origin, &place->encodings[i]);
    const double end = host_time_ms();
    pthread_mutex_lock(&ring->lock);
    ring->timing.milliseconds[STEP_ENCODE] += encoded - start;
    ring->timing.milliseconds[STEP_WRITE] += end - encoded;
    place->encoded = true;
    if (place == ring_place(ring, ring->committed))
        pthread_cond_signal(&ring->has_encoded);
}

// Encoding goes first, because it frees places.
void *codec_main(void *argument) {
    Ring *ring = argument;
    pthread_mutex_lock(&ring->lock);
    while (!ring->stopping) {
        if (ring->to_encode.first)
            encode_next(ring);
        else if (may_decode(ring))
            decode_next(ring);
        else
            pthread_cond_wait(&ring->has_work, &ring->lock);
    }
    pthread_mutex_unlock(&ring->lock);
    return NULL;
}
