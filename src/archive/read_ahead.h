/* A file or pipe in chunks, which a pool of threads reads and, if it is gzip, inflates ahead. */
#pragma once

#include "archive/block.h"
#include "base/error.h"
#include "base/pool.h"
#include "codec/gzip/piece.h"

/* The threads and memory that any number of files share. */
typedef struct {
    sl_pool *pool; /* NULL: nothing is done ahead */
    size_t piece_bytes;
    int depth; /* chunks that a file may have under way */
    sl_block_store plain, packed, inflated;
    sl_piece_inflater **inflaters; /* of each thread, made when first needed */
} sl_chunk_workshop;

/* Finding a piece's start is then a twentieth of its work. */
enum { SL_PIECE_BYTES = 1 << 20 };

/* With no threads, or if memory runs out, chunks are only read as they are wanted. `files` are read
 * at once. */
void sl_chunk_workshop_init(sl_chunk_workshop *workshop, int threads, int files,
                            size_t piece_bytes);
void sl_chunk_workshop_free(sl_chunk_workshop *workshop);

typedef struct {
    sl_job job;
    sl_chunk_workshop *workshop;
    int descriptor; /* -1 if it has been read already */
    bool gzipped;   /* and to be inflated ahead */
    int64_t offset; /* in the descriptor's file */
    size_t wanted;  /* bytes that make a whole chunk; more may follow for its pieces' sake */
    sl_block *raw;
    size_t size;  /* of `raw` */
    size_t owned; /* the next chunk starts after these */
    int fault;    /* an errno */
    int piece_count;
    sl_gzip_piece pieces[SL_PIECES_AT_ONCE];
    sl_block *outputs[SL_PIECES_AT_ONCE];
} sl_chunk;

/* For one thread at a time; its memory is kept from file to file. */
typedef struct sl_read_ahead sl_read_ahead;

/* Both are borrowed. NULL if memory runs out. */
sl_read_ahead *sl_read_ahead_new(sl_chunk_workshop *workshop, const atomic_bool *stop);
void sl_read_ahead_free(sl_read_ahead *ahead);

/* Leaves the last file, if any, which may then be closed. `descriptor` is borrowed, or -1. */
void sl_read_ahead_start(sl_read_ahead *ahead, int descriptor);

/* `chunk` is borrowed until the next call, and NULL at the end. A wait for a pipe ends with
 * STARLING_CANCELLED once `*stop` is true. */
starling_status sl_read_ahead_next(sl_read_ahead *ahead, sl_chunk **chunk, starling_error *err);
