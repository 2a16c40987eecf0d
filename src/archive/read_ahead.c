#include "archive/read_ahead.h"

#include "base/clock.h"
#include "codec/gzip/member.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_DEPTH = 36,      /* about 10 MiB each */
    MOST_GROWTH = 8,      /* of a piece; zlib inflates the rest of one that grows more */
    FIRST_CHUNK_PART = 4, /* of a piece's size: most packets' files need no second thread */
    OVERLAP_PART = 4,     /* of a piece's size: what a chunk shares with the next */
    LEAST_BYTES = 1 << 16,
    POLL_MS = 50
};

/* A slow pipe's bytes wait no longer than this for others to fill their chunk. */
static const int64_t FILL_NS = 50 * SL_MS;

struct sl_read_ahead {
    sl_chunk_workshop *workshop;
    const atomic_bool *stop;
    int descriptor;
    int64_t file_start, file_size; /* the size is -1 for a pipe */
    int64_t offset;                /* of the next chunk to start */
    bool gzipped;
    bool lent, filling; /* the first chunk is the caller's; the one after the last is half read */
    bool ended;
    int fault; /* an errno that ended it */
    int64_t filled_by_ns;
    int first, count;
    sl_chunk chunks[]; /* a ring with room for those under way, and one that is filling */
};

static size_t overlap(const sl_chunk_workshop *workshop)
{
    return workshop->piece_bytes / OVERLAP_PART;
}

void sl_chunk_workshop_init(sl_chunk_workshop *workshop, int threads, int files, size_t piece_bytes)
{
    *workshop = (sl_chunk_workshop){.piece_bytes = piece_bytes, .depth = 1};
    sl_block_store_init(&workshop->plain, piece_bytes + SL_PIECE_INPUT_PADDING);
    sl_block_store_init(&workshop->packed, SL_PIECES_AT_ONCE * piece_bytes + overlap(workshop) +
                                               SL_PIECE_INPUT_PADDING);
    sl_block_store_init(&workshop->inflated, MOST_GROWTH * piece_bytes + LEAST_BYTES);
    if (threads &&
        (workshop->inflaters = (sl_piece_inflater **)calloc((size_t)threads, sizeof(void *))) &&
        (workshop->pool = sl_pool_new(threads)))
        workshop->depth = 1 + (SL_MIN(threads + threads / 4, MOST_DEPTH) + files - 1) / files;
}

void sl_chunk_workshop_free(sl_chunk_workshop *workshop)
{
    for (int i = 0; workshop->pool && i < sl_pool_threads(workshop->pool); i++)
        sl_piece_inflater_free(workshop->inflaters[i]);
    sl_pool_free(workshop->pool);
    free((void *)workshop->inflaters);
    sl_block_store_free(&workshop->plain);
    sl_block_store_free(&workshop->packed);
    sl_block_store_free(&workshop->inflated);
}

/* Without memory for it, a piece is simply left to zlib. */
static void inflate_ahead(sl_chunk *chunk, int thread)
{
    sl_chunk_workshop *workshop = chunk->workshop;
    size_t output_bytes = workshop->inflated.block_bytes;
    sl_piece_inflater **inflater = &workshop->inflaters[thread];
    if (!*inflater && !(*inflater = sl_piece_inflater_new(output_bytes)))
        return;
    /* A piped chunk that is not full owns its overlap too. */
    size_t piece_bytes = SL_MAX(workshop->piece_bytes, (chunk->owned - 1) / SL_PIECES_AT_ONCE + 1);
    for (size_t from = 0; from < chunk->owned; from += piece_bytes) {
        sl_block *output = sl_block_take(&workshop->inflated);
        if (!output)
            break;
        chunk->outputs[chunk->piece_count] = output;
        sl_gzip_piece *piece = &chunk->pieces[chunk->piece_count++];
        piece->input = (sl_bytes){chunk->raw->data, chunk->size};
        piece->from = from;
        piece->until = SL_MIN(from + piece_bytes, chunk->owned);
        piece->output = output->data;
        piece->output_bytes = output_bytes;
    }
    sl_pieces_inflate(*inflater, chunk->pieces, chunk->piece_count);
}

static size_t bytes_to_read(const sl_chunk *chunk)
{
    return chunk->wanted + (chunk->gzipped ? overlap(chunk->workshop) : 0);
}

static void read_chunk(sl_chunk *chunk)
{
    while (chunk->descriptor >= 0 && chunk->size < bytes_to_read(chunk)) {
        ssize_t got =
            pread(chunk->descriptor, chunk->raw->data + chunk->size,
                  bytes_to_read(chunk) - chunk->size, chunk->offset + (int64_t)chunk->size);
        if (got < 0 && errno == EINTR)
            continue;
        if (got <= 0) {
            chunk->fault = got < 0 ? errno : 0;
            break;
        }
        chunk->size += (size_t)got;
        chunk->owned = SL_MIN(chunk->size, chunk->wanted);
    }
}

static void prepare_chunk(sl_job *job, int thread)
{
    sl_chunk *chunk = (sl_chunk *)job;
    read_chunk(chunk);
    if (chunk->gzipped)
        inflate_ahead(chunk, thread);
}

static int ring_size(const sl_read_ahead *ahead) { return ahead->workshop->depth + 1; }

static sl_chunk *chunk_at(sl_read_ahead *ahead, int position)
{
    return &ahead->chunks[(ahead->first + position) % ring_size(ahead)];
}

static void clear(sl_chunk *chunk)
{
    sl_job_await(&chunk->job);
    sl_block_release(&chunk->raw);
    for (; chunk->piece_count > 0; chunk->piece_count--)
        sl_block_release(&chunk->outputs[chunk->piece_count - 1]);
}

sl_read_ahead *sl_read_ahead_new(sl_chunk_workshop *workshop, const atomic_bool *stop)
{
    sl_read_ahead *ahead =
        calloc(1, sizeof *ahead + (size_t)(workshop->depth + 1) * sizeof(sl_chunk));
    if (ahead)
        *ahead = (sl_read_ahead){workshop, stop};
    return ahead;
}

void sl_read_ahead_start(sl_read_ahead *ahead, int descriptor)
{
    for (int i = 0; i < ring_size(ahead); i++)
        clear(&ahead->chunks[i]);
    *ahead = (sl_read_ahead){ahead->workshop, ahead->stop, descriptor, .file_size = -1};
    struct stat facts;
    if (descriptor < 0 || fstat(descriptor, &facts) != 0)
        return;
    if (S_ISREG(facts.st_mode) && ahead->workshop->pool) {
        ahead->file_start = lseek(descriptor, 0, SEEK_CUR);
        ahead->file_size = facts.st_size - ahead->file_start;
    } else if (S_ISFIFO(facts.st_mode)) {
        (void)fcntl(descriptor, F_SETPIPE_SZ, SL_PIECE_BYTES); /* fewer, larger reads */
    }
}

void sl_read_ahead_free(sl_read_ahead *ahead)
{
    if (!ahead)
        return;
    sl_read_ahead_start(ahead, -1);
    for (int i = 0; i < ring_size(ahead); i++)
        for (int piece = 0; piece < SL_PIECES_AT_ONCE; piece++)
            free(ahead->chunks[i].pieces[piece].copies);
    free(ahead);
}

static void end(sl_read_ahead *ahead, int fault)
{
    ahead->ended = true;
    ahead->fault = fault;
}

/* Readies the chunk after the last. NULL, which ends the file, if memory runs out. */
static sl_chunk *begin_chunk(sl_read_ahead *ahead)
{
    sl_chunk_workshop *workshop = ahead->workshop;
    sl_chunk *chunk = chunk_at(ahead, ahead->count);
    chunk->job.run = prepare_chunk;
    chunk->workshop = workshop;
    chunk->descriptor = -1;
    chunk->gzipped = ahead->gzipped && workshop->pool;
    chunk->offset = ahead->file_start + ahead->offset;
    chunk->wanted = chunk->gzipped                    ? SL_PIECES_AT_ONCE * workshop->piece_bytes
                    : ahead->offset && workshop->pool ? workshop->piece_bytes
                                                      : workshop->piece_bytes / FIRST_CHUNK_PART;
    chunk->size = chunk->owned = 0;
    chunk->fault = 0;
    if ((chunk->raw = sl_block_take(chunk->gzipped ? &workshop->packed : &workshop->plain)))
        return chunk;
    end(ahead, ENOMEM);
    return NULL;
}

static void start_file_chunk(sl_read_ahead *ahead)
{
    sl_chunk *chunk = begin_chunk(ahead);
    if (!chunk)
        return;
    chunk->descriptor = ahead->descriptor;
    ahead->offset += (int64_t)chunk->wanted;
    ahead->count++;
    if (chunk->offset - ahead->file_start < ahead->file_size)
        sl_pool_submit(ahead->workshop->pool, &chunk->job, false);
    else
        read_chunk(chunk); /* most likely to find the end */
}

/* A full chunk hands its overlap on to the next. */
static void close_piped_chunk(sl_read_ahead *ahead, sl_chunk *chunk)
{
    chunk->owned = chunk->size == bytes_to_read(chunk) ? chunk->wanted : chunk->size;
    if (ahead->offset == 0)
        ahead->gzipped = chunk->raw->data[0] == SL_GZIP_FIRST_BYTE;
    ahead->offset += (int64_t)chunk->owned;
    ahead->count++;
    sl_chunk *next = chunk->size > chunk->owned ? begin_chunk(ahead) : NULL;
    if ((ahead->filling = next != NULL)) {
        next->size = chunk->size - chunk->owned;
        memcpy(next->raw->data, chunk->raw->data + chunk->owned, next->size);
        ahead->filled_by_ns = sl_now_ns() + FILL_NS;
    }
    if (chunk->gzipped)
        sl_pool_submit(ahead->workshop->pool, &chunk->job, false);
}

/* Reads once, in order. False if nothing came within the time. */
static bool read_in_order(sl_read_ahead *ahead, int timeout_ms)
{
    sl_chunk *chunk = ahead->filling ? chunk_at(ahead, ahead->count) : begin_chunk(ahead);
    if (!chunk)
        return false;
    ahead->filling = true;
    struct pollfd wanted = {.fd = ahead->descriptor, .events = POLLIN};
    int ready = poll(&wanted, 1, timeout_ms);
    ssize_t got = ready > 0 ? read(ahead->descriptor, chunk->raw->data + chunk->size,
                                   bytes_to_read(chunk) - chunk->size)
                            : -1;
    if (got == 0 || (got < 0 && ready != 0 && errno != EINTR && errno != EAGAIN))
        end(ahead, got ? errno : 0);
    if (chunk->size == 0)
        ahead->filled_by_ns = sl_now_ns() + (chunk->gzipped ? FILL_NS : 0);
    chunk->size += (size_t)SL_MAX(got, 0);
    bool overdue = ahead->count == 0 && sl_now_ns() >= ahead->filled_by_ns;
    if (chunk->size == bytes_to_read(chunk) || (chunk->size && (ahead->ended || overdue)))
        close_piped_chunk(ahead, chunk);
    return got > 0;
}

/* Starts as many chunks as may be under way. A pipe is read until there is something else to do. */
static starling_status start_chunks(sl_read_ahead *ahead, starling_error *err)
{
    while (!ahead->ended && ahead->count < ahead->workshop->depth) {
        if (atomic_load(ahead->stop))
            return sl_fail(err, STARLING_CANCELLED, "stopped");
        if (ahead->file_size >= 0 && ahead->offset > 0) {
            if (ahead->count && ahead->offset >= ahead->file_size)
                break;
            start_file_chunk(ahead);
        } else if (ahead->count == 0) {
            read_in_order(ahead, POLL_MS);
        } else {
            bool has_work = sl_job_finished(&chunk_at(ahead, 0)->job);
            if (!ahead->gzipped || (!read_in_order(ahead, has_work ? 0 : 1) && has_work))
                break;
        }
    }
    return STARLING_OK;
}

starling_status sl_read_ahead_next(sl_read_ahead *ahead, sl_chunk **chunk, starling_error *err)
{
    *chunk = NULL;
    if (ahead->lent) {
        clear(chunk_at(ahead, 0));
        ahead->first = (ahead->first + 1) % ring_size(ahead);
        ahead->count--;
        ahead->lent = false;
    }
    SL_TRY(start_chunks(ahead, err));
    if (ahead->count) {
        sl_chunk *next = chunk_at(ahead, 0);
        sl_job_await(&next->job);
        if (next->descriptor >= 0 && next->owned < next->wanted) {
            end(ahead, next->fault);
            ahead->count = 1; /* the others are cleared with the file */
        }
        ahead->lent = true;
        if (next->owned) {
            *chunk = next;
            return STARLING_OK;
        }
    }
    if (ahead->fault == ENOMEM)
        return sl_out_of_memory(err);
    return ahead->fault ? sl_fail(err, STARLING_IO_ERROR, "%s", strerror(ahead->fault))
                        : STARLING_OK;
}
