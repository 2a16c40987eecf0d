/* Inflates a piece from the middle of a gzip stream, before what precedes it is known.
 *
 * A piece starts at the first thing in its range that looks like a dynamic block. That is a guess:
 * it counts only if the stream, read in order, has a block that starts at that very bit. Copies
 * that depend on earlier bytes are noted, and made once those are known. A piece reports no faults.
 * It ends before one, and leaves it to zlib. */
#pragma once

#include "codec/gzip/huffman.h"

enum {
    SL_PIECES_AT_ONCE = 4,
    SL_PIECE_INPUT_PADDING = SL_DEFLATE_HEADER_BYTES + 32 /* bytes read beyond `input` */
};

typedef struct {
    uint32_t to; /* in `output` */
    uint16_t length, distance;
} sl_deferred_copy;

/* How far a piece has come. Bits count within `input`, and bytes within `output`. */
typedef struct {
    size_t bit;
    size_t copy_count; /* between the two, or compilers update them as one slow vector */
    size_t end;
    size_t oldest; /* the first byte that a copy reads */
    /* If a member ends within the piece: where, its trailer, and where the last one starts. The
     * members between have passed their checks. */
    bool member_ended;
    size_t member_end, last_member;
    uint32_t trailer_crc, trailer_size;
} sl_piece_mark;

typedef struct {
    sl_bytes input;      /* it should go on beyond `until` by a block or more */
    size_t from, until;  /* bytes of `input`; the piece takes the blocks that start between */
    uint8_t *output;     /* SL_DEFLATE_WINDOW bytes for what precedes, then the piece's own */
    size_t output_bytes; /* under 4 GiB */

    size_t first_bit;
    sl_piece_mark done;       /* at the start of a block; first_bit if the piece is empty */
    sl_deferred_copy *copies; /* owned, and kept from piece to piece */
    size_t copy_capacity;
} sl_gzip_piece;

/* Working memory, for one thread at a time. */
typedef struct sl_piece_inflater sl_piece_inflater;

sl_piece_inflater *sl_piece_inflater_new(size_t most_output_bytes); /* NULL if memory runs out */
void sl_piece_inflater_free(sl_piece_inflater *inflater);

/* Each code must be read before the next can be found, so one stream leaves most of a core idle.
 * This takes up to SL_PIECES_AT_ONCE in turn, a few codes at a time. */
void sl_pieces_inflate(sl_piece_inflater *inflater, sl_gzip_piece *pieces, int count);

/* Makes the deferred copies, once the start of `output` holds what precedes the piece. */
void sl_piece_complete(const sl_gzip_piece *piece);
