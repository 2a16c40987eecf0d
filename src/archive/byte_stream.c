#include "archive/byte_stream.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

enum {
    /* Small enough to stay in a core's cache, large enough that most packets lie within one. */
    BLOCK_BYTES = 256 << 10,
    GZIP_FIRST_BYTE = 0x1f,
    GZIP_WINDOW = 16 + MAX_WBITS,
    POLL_MS = 50
};

struct sl_byte_stream {
    const atomic_bool *stop;
    int descriptor;
    int64_t consumed;
    bool gzipped, in_member;
    z_stream zlib; /* its input is what is left of `raw` */
    uint8_t raw[BLOCK_BYTES], inflated[BLOCK_BYTES];
};

sl_byte_stream *sl_byte_stream_new(const atomic_bool *stop)
{
    sl_byte_stream *stream = calloc(1, sizeof *stream);
    if (!stream || inflateInit2(&stream->zlib, GZIP_WINDOW) != Z_OK) {
        free(stream);
        return NULL;
    }
    stream->stop = stop;
    return stream;
}

void sl_byte_stream_free(sl_byte_stream *stream)
{
    if (stream)
        inflateEnd(&stream->zlib);
    free(stream);
}

void sl_byte_stream_start(sl_byte_stream *stream, int descriptor)
{
    stream->descriptor = descriptor;
    stream->consumed = 0;
    stream->gzipped = stream->in_member = false;
    stream->zlib.avail_in = 0;
}

int64_t sl_byte_stream_consumed(const sl_byte_stream *stream)
{
    return stream->consumed - stream->zlib.avail_in;
}

/* Leaves no input only at the end of the file. */
static starling_status refill(sl_byte_stream *stream, starling_error *err)
{
    struct pollfd wanted = {.fd = stream->descriptor, .events = POLLIN};
    while (!atomic_load(stream->stop)) {
        int ready = poll(&wanted, 1, POLL_MS);
        ssize_t got = ready > 0 ? read(stream->descriptor, stream->raw, BLOCK_BYTES) : -1;
        if (got >= 0) {
            if (stream->consumed == 0)
                stream->gzipped = got > 0 && stream->raw[0] == GZIP_FIRST_BYTE;
            stream->consumed += got;
            stream->zlib.next_in = stream->raw;
            stream->zlib.avail_in = (uInt)got;
            return STARLING_OK;
        }
        if (ready != 0 && errno != EINTR && errno != EAGAIN)
            return sl_fail(err, STARLING_IO_ERROR, "%s", strerror(errno));
    }
    return sl_fail(err, STARLING_CANCELLED, "stopped");
}

/* Takes some input, and may give nothing. A gzip file is any number of members, then perhaps
 * padding with zeros. */
static starling_status inflate_some(sl_byte_stream *stream, sl_bytes *block, starling_error *err)
{
    z_stream *zlib = &stream->zlib;
    if (!stream->in_member && zlib->next_in[0] == 0) {
        zlib->next_in++;
        zlib->avail_in--;
        return STARLING_OK;
    }
    if (!stream->in_member)
        inflateReset(zlib);
    zlib->next_out = stream->inflated;
    zlib->avail_out = BLOCK_BYTES;
    int code = inflate(zlib, Z_NO_FLUSH);
    stream->in_member = code != Z_STREAM_END;
    *block = (sl_bytes){stream->inflated, BLOCK_BYTES - zlib->avail_out};
    if (code == Z_MEM_ERROR)
        return sl_out_of_memory(err);
    /* What came before a fault is given first; zlib then reports the fault again. */
    if (code == Z_OK || code == Z_STREAM_END || block->size > 0)
        return STARLING_OK;
    return sl_fail(err, STARLING_BAD_INPUT, "damaged gzip: %s",
                   zlib->msg ? zlib->msg : "it ends early");
}

starling_status sl_byte_stream_next(sl_byte_stream *stream, sl_bytes *block, starling_error *err)
{
    z_stream *zlib = &stream->zlib;
    for (*block = (sl_bytes){stream->raw, 0}; block->size == 0;) {
        if (zlib->avail_in == 0)
            SL_TRY(refill(stream, err));
        if (!stream->gzipped || (zlib->avail_in == 0 && !stream->in_member)) {
            *block = (sl_bytes){stream->raw, zlib->avail_in};
            zlib->avail_in = 0;
            break;
        }
        SL_TRY(inflate_some(stream, block, err));
    }
    return STARLING_OK;
}
