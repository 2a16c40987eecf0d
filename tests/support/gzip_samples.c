#define ZLIB_CONST

#include "support/gzip_samples.h"

#include "archive/byte_stream.h"
#include "backend/cuda/stamps/decode.h"
#include "base/simd/simd.h"
#include "codec/stamp.h"
#include "support/check.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

enum { GZIP_FORMAT = 16 + MAX_WBITS, FITS_BLOCK = 2880, CARD = 80 };

static size_t below(sl_random *random, size_t end)
{
    return end ? sl_random_bits(random) % end : 0;
}

static void append_member(z_stream *zlib, sl_bytes data, sl_random *flushes, sl_buffer *gzipped)
{
    static const int kinds[] = {Z_SYNC_FLUSH, Z_FULL_FLUSH, Z_PARTIAL_FLUSH, Z_BLOCK};
    zlib->next_in = data.data;
    for (size_t left = data.size, more = 1; more;) {
        zlib->avail_in = (uInt)(flushes ? below(flushes, 60000) : left);
        zlib->avail_in = (uInt)SL_MIN(zlib->avail_in, left);
        more = left -= zlib->avail_in;
        zlib->avail_out = 2 * zlib->avail_in + 1000;
        zlib->next_out = sl_buffer_extend(gzipped, zlib->avail_out);
        deflate(zlib, more && flushes ? kinds[below(flushes, SL_COUNT(kinds))] : Z_FINISH);
        gzipped->size -= zlib->avail_out;
    }
    deflateEnd(zlib);
}

void append_random_member(sl_random *random, sl_bytes data, bool flushes, sl_buffer *gzipped)
{
    z_stream zlib = {0};
    int level = (int)below(random, 10), memory = 1 + (int)below(random, 9);
    int strategy = below(random, 2) ? Z_DEFAULT_STRATEGY : (int)below(random, Z_FIXED + 1);
    CHECK(deflateInit2(&zlib, level, Z_DEFLATED, GZIP_FORMAT, memory, strategy) == Z_OK, "zlib");
    append_member(&zlib, data, flushes ? random : NULL, gzipped);
}

void damage(sl_random *random, sl_buffer *data)
{
    for (size_t left = 1 + below(random, 2); left > 0 && data->size > 1; left--) {
        /* Headers and trailers are small, and deserve more than their share. */
        size_t reach = below(random, 2) ? data->size : SL_MIN(data->size, 120);
        size_t at = below(random, 6) ? below(random, reach) : data->size - 1 - below(random, reach);
        size_t from = below(random, data->size), count = below(random, 300);
        switch (below(random, 8)) {
        case 0:
            data->size = at + 1;
            break;
        case 1:
            memmove(data->data + at, data->data + from,
                    SL_MIN(count, data->size - SL_MAX(at, from)));
            break;
        case 2:
            memset(data->data + at, from % 2 ? 0xff : 0, SL_MIN(count, data->size - at));
            break;
        default:
            data->data[at] ^= (uint8_t)(1 << count % 8);
        }
    }
}

static void write_header(sl_random *random, int columns, int rows, bool unusual, sl_buffer *fits)
{
    static const char *const others[] = {"BSCALE  = 1", "BZERO   = 5", "NAXIS1  = 7", "END",
                                         "BITPIX  = 8"};
    sl_buffer_printf(fits, "SIMPLE  = %20s%50sBITPIX  = %20d%50sNAXIS   = %20d%50s", "T", "", -32,
                     "", 2, "");
    sl_buffer_printf(fits, "NAXIS1  = %20d%50sNAXIS2  = %20d%50s", columns, "", rows, "");
    for (size_t left = below(random, unusual ? 60 : 30); left > 0; left--)
        sl_buffer_printf(fits, "KEY%-5zu= %-70.9g", left, sl_random_normal(random, 0, 1));
    if (unusual && below(random, 4) == 0)
        sl_buffer_printf(fits, "%-80s", others[below(random, SL_COUNT(others))]);
    sl_buffer_printf(fits, "%-80s", "END");
    if (unusual && below(random, 3) == 0)
        fits->data[CARD * below(random, 5) + below(random, 32)] = " /0-9TF"[below(random, 7)];
    while (fits->size % FITS_BLOCK)
        sl_buffer_text(fits, " ");
}

static void write_pixels(sl_random *random, int count, bool unusual, sl_buffer *fits)
{
    static const float odd[] = {NAN, INFINITY, -INFINITY, 0, 1e-30f, 1e-42f};
    double odd_share = unusual ? fmin(1, sl_random_uniform(random, -1, 1.5)) : 0;
    size_t odd_kind = below(random, SL_COUNT(odd));
    double sky = sl_random_uniform(random, 0, 300), step = below(random, 3) ? 0 : 0.25;
    for (int i = 0; i < count; i++) {
        double noisy = sl_random_normal(random, sky, 8);
        float pixel = (float)(step > 0 ? step * round(noisy / step) : noisy);
        if (sl_random_uniform(random, 0, 1) < odd_share)
            pixel = odd[odd_kind];
        uint32_t bits;
        memcpy(&bits, &pixel, sizeof bits);
        bits = htobe32(bits);
        sl_buffer_append(fits, &bits, sizeof bits);
    }
}

void make_random_stamp(sl_random *random, stamp_form form, sl_buffer *gzipped)
{
    bool unusual = form == STAMP_UNUSUAL;
    int sides[2];
    for (int i = 0; i < 2; i++)
        sides[i] = below(random, 4) ? SL_STAMP_SIDE
                   : unusual        ? (int)below(random, 70)
                                    : 20 + (int)below(random, 43);
    sl_buffer fits = {0};
    write_header(random, sides[0], sides[1], unusual, &fits);
    write_pixels(random, sides[0] * sides[1] - (unusual && !below(random, 10)), unusual, &fits);
    sl_buffer_clear(gzipped);
    if (unusual) {
        append_random_member(random, sl_buffer_bytes(&fits), !below(random, 4), gzipped);
    } else {
        z_stream zlib = {0};
        CHECK(deflateInit2(&zlib, 6, Z_DEFLATED, GZIP_FORMAT, 8, Z_DEFAULT_STRATEGY) == Z_OK,
              "zlib");
        append_member(&zlib, sl_buffer_bytes(&fits), NULL, gzipped);
    }
    if (form == STAMP_DAMAGED)
        damage(random, gzipped);
    sl_buffer_free(&fits);
}

bool host_gives_plane(sl_bytes gzipped, starling_edge_stamps edge, const float *plane)
{
    static sl_stamp stamp;
    static float expected[SL_STAMP_FLOATS];
    static sl_stamp_decoder *decoder;
    decoder = decoder ? decoder : sl_stamp_decoder_new();
    bool same = sl_stamp_read(decoder, gzipped, &stamp, NULL) == STARLING_OK &&
                sl_stamp_to_plane(&stamp, edge, expected);
    /* The generic form sums in another order. */
    double tolerance = sl_cpu_has_avx2() ? 0 : 2e-4;
    for (int i = 0; same && i < SL_STAMP_FLOATS; i++)
        same = close_to(plane[i], expected[i], tolerance, tolerance * 1e-37);
    return same;
}

bool decode_as_gpu(sl_bytes gzipped, starling_edge_stamps edge, float *plane)
{
    static stamp_constants constants;
    static stamp_state state; /* not cleared, like shared memory */
    static _Alignas(16) uint32_t packed[SL_STAMP_FLOATS];
    if (!constants.crc_table[1])
        stamp_constants_fill(&constants);
    uint16_t bytes = sl_stamp_pack(gzipped, (float *)packed);
    return stamp_decode(&state, &constants, packed, bytes, edge == STARLING_EDGE_CENTRE, plane);
}

/* NULL, or the fault. Zeros may follow a member. */
static const char *inflate_plainly(sl_bytes gzipped, sl_buffer *data)
{
    z_stream zlib = {.next_in = gzipped.data, .avail_in = (uInt)gzipped.size};
    CHECK(inflateInit2(&zlib, GZIP_FORMAT) == Z_OK, "zlib");
    int code;
    do {
        zlib.avail_out = 1 << 16;
        zlib.next_out = sl_buffer_extend(data, zlib.avail_out);
        code = inflate(&zlib, Z_NO_FLUSH);
        data->size -= zlib.avail_out;
        for (; code == Z_STREAM_END && zlib.avail_in && !*zlib.next_in; zlib.next_in++)
            zlib.avail_in--;
        if (code == Z_STREAM_END && zlib.avail_in)
            code = inflateReset(&zlib);
    } while (code == Z_OK);
    const char *fault = zlib.msg ? zlib.msg : "it ends early";
    inflateEnd(&zlib);
    return code == Z_STREAM_END ? NULL : fault;
}

typedef struct {
    sl_bytes data;
    int descriptor;
} feed;

static void *send_in_bits(void *argument)
{
    feed *self = argument;
    sl_random random = {self->data.size};
    ssize_t sent = 0;
    for (size_t at = 0; at < self->data.size && sent >= 0; at += (size_t)sent) {
        size_t size = 1 + below(&random, 30000);
        sent = send(self->descriptor, self->data.data + at, SL_MIN(size, self->data.size - at),
                    MSG_NOSIGNAL);
    }
    close(self->descriptor);
    return NULL;
}

static starling_error read_stream(int descriptor, size_t piece_bytes, sl_buffer *data,
                                  int64_t *skipped)
{
    static const atomic_bool never;
    sl_chunk_workshop workshop;
    sl_chunk_workshop_init(&workshop, 2, 1, piece_bytes);
    sl_byte_stream *stream = sl_byte_stream_new(&workshop, &never);
    CHECK(stream, "out of memory");
    sl_byte_stream_start(stream, descriptor);
    starling_error fault = {0};
    for (sl_bytes bytes; sl_byte_stream_next(stream, &bytes, &fault) == STARLING_OK && bytes.size;)
        sl_buffer_append(data, bytes.data, bytes.size);
    *skipped = sl_byte_stream_skipped(stream);
    sl_byte_stream_free(stream);
    sl_chunk_workshop_free(&workshop);
    close(descriptor);
    return fault;
}

bool inflates_as_zlib(sl_bytes gzipped, size_t piece_bytes, bool piped, int64_t *skipped)
{
    *skipped = 0;
    if (gzipped.size == 0 || gzipped.data[0] != SL_GZIP_FIRST_BYTE)
        return true;
    sl_buffer expected = {0}, got = {0};
    const char *expected_fault = inflate_plainly(gzipped, &expected);
    starling_error fault;
    if (piped) {
        int ends[2];
        pthread_t sender;
        CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0, "no socket");
        feed source = {gzipped, ends[1]};
        CHECK(pthread_create(&sender, NULL, send_in_bits, &source) == 0, "no thread");
        fault = read_stream(ends[0], piece_bytes, &got, skipped);
        pthread_join(sender, NULL);
    } else {
        int file = memfd_create("gzip", 0);
        CHECK(pwrite(file, gzipped.data, gzipped.size, 0) == (ssize_t)gzipped.size, "no file");
        fault = read_stream(file, piece_bytes, &got, skipped);
    }
    if (expected_fault && strstr(expected_fault, "data check") &&
        strstr(fault.message, "ends early"))
        expected_fault = "ends early"; /* a trailer that is both wrong and cut short */
    bool same = got.size == expected.size &&
                (!got.size || memcmp(got.data, expected.data, got.size) == 0) &&
                (expected_fault ? strstr(fault.message, expected_fault) != NULL : !fault.status);
    if (!same)
        print_message("zlib: %zu bytes, %s; in pieces: %zu bytes, %s\n", expected.size,
                      expected_fault ? expected_fault : "", got.size, fault.message);
    sl_buffer_free(&expected);
    sl_buffer_free(&got);
    return same;
}
