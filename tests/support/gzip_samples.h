/* Gzip streams and stamps of many forms, sound and damaged, and what the plain decoders make of
 * them. */
#pragma once

#include "base/buffer.h"
#include "base/random.h"
#include "record/model_input.h"

/* Appends one member, by zlib at a random level, strategy and block size, with flushes if asked. */
void append_random_member(sl_random *random, sl_bytes data, bool flushes, sl_buffer *gzipped);

/* Changes, cuts or repeats a few bytes. */
void damage(sl_random *random, sl_buffer *data);

typedef enum {
    STAMP_USUAL,   /* as ZTF writes them, of any size */
    STAMP_UNUSUAL, /* in its compression, its header or its pixels; perhaps no valid stamp */
    STAMP_DAMAGED, /* after it was compressed */
    STAMP_FORMS
} stamp_form;

void make_random_stamp(sl_random *random, stamp_form form, sl_buffer *gzipped);

/* Whether the host's decoder accepts the stamp and gives this plane. */
bool host_gives_plane(sl_bytes gzipped, starling_edge_stamps edge, const float *plane);

/* Runs the GPU's decoder on the host. False if it refuses the stamp. */
bool decode_as_gpu(sl_bytes gzipped, starling_edge_stamps edge, float *plane);

/* Whether a byte stream that inflates ahead, in pieces of this size, gives the bytes and the fault
 * that zlib alone gives. `*skipped` is how many of the file's bytes zlib was spared. */
bool inflates_as_zlib(sl_bytes gzipped, size_t piece_bytes, bool piped, int64_t *skipped);
