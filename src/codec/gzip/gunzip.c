#define ZLIB_CONST

#include "codec/gzip/gunzip.h"

#include "codec/gzip/member.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <zlib.h>

enum {
    GZIP_FORMAT = 16 + MAX_WBITS,
    RAW_FORMAT = -MAX_WBITS,
    /* Of zlib's data_type. */
    IN_LAST_BLOCK = 64,
    BETWEEN_BLOCKS = 128
};

struct sl_gunzip {
    z_stream zlib;
    enum { BETWEEN_MEMBERS, HEADER, BLOCKS, TRAILER } part;
    bool zlib_behind; /* it must start again, from the window and the bits ahead */
    int bits_ahead;
    uint8_t last_byte;
    uint32_t crc;
    uint64_t size;
    uint8_t trailer[SL_GZIP_TRAILER_BYTES];
    size_t trailer_size;
    const char *fault;
    size_t window_size;
    uint8_t window[SL_DEFLATE_WINDOW]; /* the member's last bytes, at its end */
};

sl_gunzip *sl_gunzip_new(void)
{
    sl_gunzip *gunzip = calloc(1, sizeof *gunzip);
    if (gunzip && inflateInit2(&gunzip->zlib, GZIP_FORMAT) == Z_OK)
        return gunzip;
    free(gunzip);
    return NULL;
}

void sl_gunzip_free(sl_gunzip *gunzip)
{
    if (gunzip)
        inflateEnd(&gunzip->zlib);
    free(gunzip);
}

void sl_gunzip_start(sl_gunzip *gunzip)
{
    gunzip->part = BETWEEN_MEMBERS;
    gunzip->bits_ahead = -1;
    gunzip->fault = NULL;
}

bool sl_gunzip_in_member(const sl_gunzip *gunzip) { return gunzip->part != BETWEEN_MEMBERS; }

int sl_gunzip_bits_ahead(const sl_gunzip *gunzip)
{
    return gunzip->fault ? -1 : gunzip->bits_ahead;
}

void sl_gunzip_count(sl_gunzip *gunzip, uint32_t crc, size_t size)
{
    gunzip->crc = (uint32_t)crc32_combine(gunzip->crc, crc, (z_off_t)size);
    gunzip->size += size;
}

static void start_member(sl_gunzip *gunzip)
{
    gunzip->crc = 0;
    gunzip->size = gunzip->window_size = gunzip->trailer_size = 0;
}

static void remember(sl_gunzip *gunzip, const uint8_t *data, size_t size)
{
    size_t added = SL_MIN(size, SL_DEFLATE_WINDOW);
    size_t kept = SL_MIN(gunzip->window_size, SL_DEFLATE_WINDOW - added);
    uint8_t *end = gunzip->window + SL_DEFLATE_WINDOW;
    memmove(end - added - kept, end - kept, kept);
    memcpy(end - added, data + size - added, added);
    gunzip->window_size = kept + added;
}

static void read_trailer(sl_gunzip *gunzip, sl_bytes *input)
{
    gunzip->trailer[gunzip->trailer_size++] = *input->data++;
    input->size--;
    if (gunzip->trailer_size < SL_GZIP_TRAILER_BYTES)
        return;
    uint64_t trailer = sl_bits_at(gunzip->trailer, 0);
    if ((uint32_t)trailer != gunzip->crc)
        gunzip->fault = "incorrect data check";
    else if (trailer >> 32 != (uint32_t)gunzip->size)
        gunzip->fault = "incorrect length check";
    else
        gunzip->part = BETWEEN_MEMBERS;
}

static int catch_up(sl_gunzip *gunzip)
{
    z_stream *zlib = &gunzip->zlib;
    gunzip->zlib_behind = false;
    inflateReset2(zlib, RAW_FORMAT);
    inflatePrime(zlib, gunzip->bits_ahead, gunzip->last_byte >> (8 - gunzip->bits_ahead));
    return inflateSetDictionary(zlib, gunzip->window + SL_DEFLATE_WINDOW - gunzip->window_size,
                                (uInt)gunzip->window_size);
}

/* False if memory runs out. */
static bool inflate_some(sl_gunzip *gunzip, sl_bytes *input, uint8_t *output, size_t room,
                         size_t *size)
{
    z_stream *zlib = &gunzip->zlib;
    if (gunzip->part == BETWEEN_MEMBERS) {
        start_member(gunzip);
        inflateReset2(zlib, GZIP_FORMAT);
        gunzip->part = HEADER;
    } else if (gunzip->part == BLOCKS && gunzip->zlib_behind && catch_up(gunzip) != Z_OK) {
        return false;
    }
    zlib->next_in = input->data;
    zlib->avail_in = (uInt)input->size;
    zlib->next_out = output;
    zlib->avail_out = (uInt)room;
    int code = inflate(zlib, Z_BLOCK);
    size_t added = room - zlib->avail_out;
    *input = (sl_bytes){zlib->next_in, zlib->avail_in};
    *size += added;
    gunzip->crc = libdeflate_crc32(gunzip->crc, output, added);
    gunzip->size += added;
    remember(gunzip, output, added);

    bool between = (zlib->data_type & (BETWEEN_BLOCKS | IN_LAST_BLOCK)) == BETWEEN_BLOCKS;
    gunzip->bits_ahead = between ? zlib->data_type % 8 : -1;
    if (gunzip->part == HEADER && between) { /* zlib would keep a checksum of its own part only */
        gunzip->part = BLOCKS;
        gunzip->zlib_behind = true;
    }
    /* A block can end within bits that zlib already holds, and so with no progress. */
    if (code == Z_STREAM_END)
        gunzip->part = TRAILER;
    else if (code != Z_OK && !(code == Z_BUF_ERROR && zlib->data_type & BETWEEN_BLOCKS))
        gunzip->fault = zlib->msg ? zlib->msg : "it ends early";
    return code != Z_MEM_ERROR;
}

static starling_status tell_fault(const sl_gunzip *gunzip, starling_error *err)
{
    return sl_fail(err, STARLING_BAD_INPUT, "damaged gzip: %s", gunzip->fault);
}

starling_status sl_gunzip_some(sl_gunzip *gunzip, sl_bytes *input, uint8_t *output, size_t capacity,
                               size_t *size, starling_error *err)
{
    if (gunzip->fault)
        return tell_fault(gunzip, err);
    if (gunzip->part == TRAILER && input->size == 0) {
        gunzip->fault = "it ends early";
    } else if (gunzip->part == TRAILER) {
        read_trailer(gunzip, input);
    } else if (gunzip->part == BETWEEN_MEMBERS && (input->size == 0 || input->data[0] == 0)) {
        while (input->size && input->data[0] == 0)
            *input = (sl_bytes){input->data + 1, input->size - 1};
    } else if (!inflate_some(gunzip, input, output + *size, capacity - *size, size)) {
        return sl_out_of_memory(err);
    }
    return gunzip->fault ? tell_fault(gunzip, err) : STARLING_OK;
}

bool sl_gunzip_take(sl_gunzip *gunzip, const sl_gzip_piece *piece, sl_bytes *unchecked)
{
    const sl_piece_mark *done = &piece->done;
    if (done->oldest < SL_DEFLATE_WINDOW - gunzip->window_size)
        return false;
    memcpy(piece->output, gunzip->window, SL_DEFLATE_WINDOW);
    sl_piece_complete(piece);
    size_t start = SL_DEFLATE_WINDOW;
    if (done->member_ended) {
        size_t size = done->member_end - start;
        if (done->trailer_crc != libdeflate_crc32(gunzip->crc, piece->output + start, size) ||
            done->trailer_size != (uint32_t)(gunzip->size + size))
            return false;
        start_member(gunzip);
        start = done->last_member;
    }
    *unchecked = (sl_bytes){piece->output + start, done->end - start};
    remember(gunzip, unchecked->data, unchecked->size);
    gunzip->zlib_behind = true;
    gunzip->bits_ahead = (int)(-done->bit % 8);
    gunzip->last_byte = piece->input.data[done->bit / 8];
    return true;
}
