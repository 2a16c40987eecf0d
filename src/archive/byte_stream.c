#include "archive/byte_stream.h"

#include "codec/gzip/gunzip.h"
#include "codec/gzip/member.h"

#include <libdeflate.h>
#include <stdlib.h>

enum {
    ZLIB_BYTES = 256 << 10, /* at a time: small enough to stay in a core's cache */
    MOST_CHECKS = 32
};

/* The checksum of a piece's bytes, which the pool works out while they are being used. */
typedef struct {
    sl_job job;
    sl_block *block;
    sl_bytes bytes;
    uint32_t crc;
} check;

struct sl_byte_stream {
    sl_chunk_workshop *workshop, own_workshop;
    sl_read_ahead *ahead;
    sl_gunzip *gunzip;
    bool gzipped;
    sl_chunk *chunk; /* NULL before the first and after the last */
    int64_t chunk_start;
    size_t at; /* the chunk's next byte; a piece may have left it in the next chunk */
    int next_piece;
    int64_t skipped;
    sl_block *block;
    check checks[MOST_CHECKS]; /* a ring */
    int first_check, check_count;
};

sl_byte_stream *sl_byte_stream_new(sl_chunk_workshop *workshop, const atomic_bool *stop)
{
    sl_byte_stream *stream = calloc(1, sizeof *stream);
    if (!stream)
        return NULL;
    sl_chunk_workshop_init(&stream->own_workshop, 0, 1, SL_PIECE_BYTES);
    stream->workshop = workshop ? workshop : &stream->own_workshop;
    if ((stream->ahead = sl_read_ahead_new(stream->workshop, stop)) &&
        (stream->gunzip = sl_gunzip_new()))
        return stream;
    sl_byte_stream_free(stream);
    return NULL;
}

/* Counts the checks that are finished, and waits until no more than `most` are left. */
static void count_checks(sl_byte_stream *stream, int most)
{
    for (; stream->check_count > 0; stream->check_count--) {
        check *oldest = &stream->checks[stream->first_check];
        if (stream->check_count <= most && !sl_job_finished(&oldest->job))
            return;
        sl_job_await(&oldest->job);
        sl_gunzip_count(stream->gunzip, oldest->crc, oldest->bytes.size);
        stream->first_check = (stream->first_check + 1) % MOST_CHECKS;
    }
}

void sl_byte_stream_free(sl_byte_stream *stream)
{
    if (!stream)
        return;
    count_checks(stream, 0);
    sl_block_release(&stream->block);
    sl_read_ahead_free(stream->ahead);
    sl_gunzip_free(stream->gunzip);
    sl_chunk_workshop_free(&stream->own_workshop);
    free(stream);
}

void sl_byte_stream_start(sl_byte_stream *stream, int descriptor)
{
    count_checks(stream, 0);
    sl_block_release(&stream->block);
    sl_read_ahead_start(stream->ahead, descriptor);
    sl_gunzip_start(stream->gunzip);
    stream->chunk = NULL;
    stream->chunk_start = stream->skipped = 0;
    stream->at = 0;
    stream->gzipped = false;
}

sl_block *sl_byte_stream_block(const sl_byte_stream *stream) { return stream->block; }

bool sl_byte_stream_is_gzipped(const sl_byte_stream *stream) { return stream->gzipped; }

int64_t sl_byte_stream_consumed(const sl_byte_stream *stream)
{
    return stream->chunk_start + (int64_t)stream->at;
}

int64_t sl_byte_stream_skipped(const sl_byte_stream *stream) { return stream->skipped; }

/* Leaves no chunk only at the end of the file. */
static starling_status find_input(sl_byte_stream *stream, starling_error *err)
{
    while (!stream->chunk || stream->at >= stream->chunk->owned) {
        if (stream->chunk) {
            stream->chunk_start += (int64_t)stream->chunk->owned;
            stream->at -= stream->chunk->owned;
        }
        stream->next_piece = 0;
        SL_TRY(sl_read_ahead_next(stream->ahead, &stream->chunk, err));
        if (!stream->chunk)
            break;
        if (stream->chunk_start == 0)
            stream->gzipped = stream->chunk->raw->data[0] == SL_GZIP_FIRST_BYTE;
    }
    return STARLING_OK;
}

/* The piece that starts with the next block, if there is one. */
static const sl_gzip_piece *piece_in_reach(sl_byte_stream *stream)
{
    int bits_ahead = sl_gunzip_bits_ahead(stream->gunzip);
    if (bits_ahead < 0 || !stream->chunk)
        return NULL;
    int64_t bit = 8 * (int64_t)stream->at - bits_ahead;
    for (; stream->next_piece < stream->chunk->piece_count; stream->next_piece++) {
        const sl_gzip_piece *piece = &stream->chunk->pieces[stream->next_piece];
        if ((int64_t)piece->first_bit >= bit && piece->done.bit > piece->first_bit)
            return (int64_t)piece->first_bit == bit ? piece : NULL;
    }
    return NULL;
}

static void run_check(sl_job *job, int thread)
{
    (void)thread;
    check *self = (check *)job;
    self->crc = libdeflate_crc32(0, self->bytes.data, self->bytes.size);
    sl_block_release(&self->block);
}

static void take_piece(sl_byte_stream *stream, const sl_gzip_piece *piece, sl_bytes *bytes)
{
    sl_block *output = stream->chunk->outputs[stream->next_piece++];
    count_checks(stream, piece->done.member_ended ? 0 : MOST_CHECKS - 1);
    check *next = &stream->checks[(stream->first_check + stream->check_count) % MOST_CHECKS];
    if (!sl_gunzip_take(stream->gunzip, piece, &next->bytes))
        return;
    next->job.run = run_check;
    next->block = sl_block_hold(output);
    stream->check_count++;
    sl_pool_submit(stream->workshop->pool, &next->job, true);

    size_t end = (piece->done.bit + 7) / 8;
    stream->skipped += (int64_t)(end - stream->at);
    stream->at = end;
    stream->block = sl_block_hold(output);
    *bytes = (sl_bytes){output->data + SL_DEFLATE_WINDOW, piece->done.end - SL_DEFLATE_WINDOW};
}

/* May give nothing. What came before a fault is given first, and the fault by the next call. */
static starling_status inflate_in_order(sl_byte_stream *stream, sl_bytes *bytes,
                                        starling_error *err)
{
    count_checks(stream, 0);
    sl_block_store *store = &stream->workshop->inflated;
    if (!(stream->block = sl_block_take(store)))
        return sl_out_of_memory(err);
    size_t capacity = SL_MIN(ZLIB_BYTES, store->block_bytes);
    const sl_chunk *chunk = stream->chunk;
    sl_bytes input = {0};
    if (chunk)
        input = (sl_bytes){chunk->raw->data + stream->at, chunk->owned - stream->at};
    starling_error fault = {0};
    *bytes = (sl_bytes){stream->block->data, 0};
    do {
        sl_gunzip_some(stream->gunzip, &input, stream->block->data, capacity, &bytes->size, &fault);
        stream->at = chunk ? chunk->owned - input.size : 0;
    } while (!fault.status && input.size && bytes->size < capacity && !piece_in_reach(stream));
    return bytes->size ? STARLING_OK : sl_pass_on(err, &fault);
}

starling_status sl_byte_stream_next(sl_byte_stream *stream, sl_bytes *bytes, starling_error *err)
{
    for (*bytes = (sl_bytes){(const uint8_t *)"", 0}; bytes->size == 0;) {
        sl_block_release(&stream->block);
        SL_TRY(find_input(stream, err));
        const sl_gzip_piece *piece = piece_in_reach(stream);
        if (piece) {
            take_piece(stream, piece, bytes);
        } else if (!stream->chunk && !sl_gunzip_in_member(stream->gunzip)) {
            break;
        } else if (stream->gzipped || !stream->chunk) {
            SL_TRY(inflate_in_order(stream, bytes, err));
        } else {
            stream->block = sl_block_hold(stream->chunk->raw);
            *bytes = (sl_bytes){stream->block->data, stream->at = stream->chunk->owned};
        }
    }
    return STARLING_OK;
}
