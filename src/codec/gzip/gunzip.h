/* A gzip file in order: any number of members, then perhaps padding with zeros. zlib inflates it,
 * and judges every fault, except where a piece that was inflated ahead can stand in. */
#pragma once

#include "base/error.h"
#include "codec/gzip/piece.h"

/* For one thread at a time. */
typedef struct sl_gunzip sl_gunzip;

sl_gunzip *sl_gunzip_new(void); /* NULL if memory runs out */
void sl_gunzip_free(sl_gunzip *gunzip);
void sl_gunzip_start(sl_gunzip *gunzip);

/* Takes some of `input`, no further than the end of a block, and adds to the `*size` bytes of
 * `output`. An empty `input` is the end of the file. A fault is given again by every later call. */
starling_status sl_gunzip_some(sl_gunzip *gunzip, sl_bytes *input, uint8_t *output, size_t capacity,
                               size_t *size, starling_error *err);

bool sl_gunzip_in_member(const sl_gunzip *gunzip);

/* If a block starts next: how many bits of the last byte taken belong to it. Else -1. */
int sl_gunzip_bits_ahead(const sl_gunzip *gunzip);

/* Completes a piece that starts with the next block, and goes on from its end. False, with nothing
 * changed, if it is at fault. The piece's `unchecked` bytes must go to sl_gunzip_count before the
 * next call of sl_gunzip_some, and before a piece in which a member ends. */
bool sl_gunzip_take(sl_gunzip *gunzip, const sl_gzip_piece *piece, sl_bytes *unchecked);

/* Adds the next bytes to the member's checksum, by their CRC-32. */
void sl_gunzip_count(sl_gunzip *gunzip, uint32_t crc, size_t size);
