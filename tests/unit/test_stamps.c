#include "base/random.h"
#include "base/simd/simd.h"
#include "codec/stamp.h"
#include "support/check.h"

#include <float.h>
#include <libdeflate.h>
#include <string.h>

enum { FITS_BLOCK = 2880, FULL = SL_STAMP_SIDE * SL_STAMP_SIDE };

static const char square[] = "SIMPLE  = T|BITPIX  = -32|NAXIS   = 2|NAXIS1  = 63|NAXIS2  = 63|END";

/* `cards` are separated by "|". Pixel i is i + 1, times `scale`. */
static void make_stamp(const char *cards, size_t pixels, float scale, sl_buffer *gzipped)
{
    sl_buffer fits = {0};
    for (size_t length; *cards; cards += length + (cards[length] == '|')) {
        length = strcspn(cards, "|");
        sl_buffer_printf(&fits, "%-80.*s", (int)length, cards);
    }
    while (fits.size % FITS_BLOCK)
        sl_buffer_text(&fits, " ");
    for (size_t i = 0; i < pixels; i++) {
        float pixel = scale * (float)(i + 1);
        uint32_t bits;
        memcpy(&bits, &pixel, sizeof bits);
        bits = __builtin_bswap32(bits);
        sl_buffer_append(&fits, &bits, sizeof bits);
    }
    struct libdeflate_compressor *packer = libdeflate_alloc_compressor(1);
    size_t room = libdeflate_gzip_compress_bound(packer, fits.size);
    sl_buffer_clear(gzipped);
    uint8_t *out = sl_buffer_extend(gzipped, room);
    gzipped->size = libdeflate_gzip_compress(packer, fits.data, fits.size, out, room);
    libdeflate_free_compressor(packer);
    sl_buffer_free(&fits);
}

typedef struct {
    sl_stamp_decoder *decoder;
    sl_buffer stamps[SL_STAMP_COUNT];
    _Alignas(16) float image[SL_IMAGE_FLOATS];
} workspace;

static int set_up(void **state)
{
    static workspace work;
    work = (workspace){.decoder = sl_stamp_decoder_new()};
    for (int i = 0; i < SL_STAMP_COUNT; i++)
        make_stamp(square, FULL, 1, &work.stamps[i]);
    *state = &work;
    return work.decoder == NULL;
}

static int tear_down(void **state)
{
    workspace *work = *state;
    for (int i = 0; i < SL_STAMP_COUNT; i++)
        sl_buffer_free(&work->stamps[i]);
    sl_stamp_decoder_free(work->decoder);
    return 0;
}

static void test_a_small_stamp_is_placed_and_normalised(void **state)
{
    workspace *work = *state;
    enum { COLUMNS = 5, ROWS = 2 };
    char cards[200] = "SIMPLE  = T|NAXIS2  = 2 / rows|BITPIX  = -32|NAXIS   = 2|NAXIS1  = 5";
    size_t used = strlen(cards);
    memset(cards + used, '|', 40); /* blank cards, which take the header into a second block */
    memcpy(cards + used + 40, "END", 4);
    make_stamp(cards, (size_t)COLUMNS * ROWS, 1, &work->stamps[SL_STAMP_TEMPLATE]);
    static const struct {
        starling_edge_stamps edge;
        int top, left;
    } cases[] = {{STARLING_EDGE_CORNER, 0, 0}, {STARLING_EDGE_CENTRE, 31, 29}};
    for (size_t c = 0; c < SL_COUNT(cases); c++) {
        sl_reasons reasons = {0};
        CHECK(sl_image_decode(work->decoder, work->stamps, cases[c].edge, work->image, &reasons),
              "%s", reasons.text);
        for (int i = 0; i < SL_STAMP_FLOATS; i++) {
            int row = i / SL_STAMP_STRIDE - cases[c].top,
                column = i % SL_STAMP_STRIDE - cases[c].left;
            bool inside = row >= 0 && row < ROWS && column >= 0 && column < COLUMNS;
            double want = inside ? (row * COLUMNS + column + 1) / sqrt(385) : 0;
            CHECK(close_to(work->image[SL_STAMP_FLOATS + i], want, 1e-6, 0), "case %zu, %d", c, i);
        }
    }
}

static void check_refused(workspace *work, const char *why)
{
    sl_reasons reasons = {0};
    CHECK(
        !sl_image_decode(work->decoder, work->stamps, STARLING_EDGE_CORNER, work->image, &reasons),
        "accepted, despite: %s", why);
    CHECK(strstr(reasons.text, why), "got \"%s\", want \"%s\"", reasons.text, why);
    for (int i = 0; i < SL_IMAGE_FLOATS; i++)
        CHECK(work->image[i] == 0, "%s: pixel %d is not zero", why, i);
}

static void test_bad_stamps_give_their_cause(void **state)
{
    workspace *work = *state;
    static const struct {
        const char *why, *cards;
        size_t pixels;
        float scale;
    } cases[] = {
        {"not a FITS file", "HELLO|END", FULL, 1},
        {"SIMPLE is not T", "SIMPLE  =                    F|END", FULL, 1},
        {"has no END", "SIMPLE  = T", 0, 1},
        {"has no BITPIX", "SIMPLE  = T|END", FULL, 1},
        {"BITPIX is 16, expected -32", "SIMPLE  = T|BITPIX  = 16|END", FULL, 1},
        {"NAXIS1 is 64, expected 1 to 63", "SIMPLE  = T|NAXIS1  = 64|END", FULL, 1},
        {"NAXIS2 is not an integer", "SIMPLE  = T|NAXIS2  = 6.3|END", FULL, 1},
        {"BZERO is not 0", "SIMPLE  = T|BSCALE  = 10.D-1|BZERO   = 32768|END", FULL, 1},
        {"BSCALE is not 1", "SIMPLE  = T|BZERO   = 0.0 / none|BSCALE  = 1.0D1|END", FULL, 1},
        {"ends before its 63 x 63 pixels", square, FULL - 1, 1},
        {"limit of 1 MiB", square, SL_MAX_STAMP_BYTES / 4, 0},
        {"blank_stamp", square, FULL, 0},
        {"blank_stamp", square, FULL, NAN},
    };
    sl_buffer *stamp = &work->stamps[SL_STAMP_DIFFERENCE];
    for (size_t i = 0; i < SL_COUNT(cases); i++) {
        make_stamp(cases[i].cards, cases[i].pixels, cases[i].scale, stamp);
        check_refused(work, cases[i].why);
    }
    make_stamp(square, FULL, 1, stamp);
    stamp->data[stamp->size - 8] ^= 1;
    check_refused(work, "fails its checksum");
    sl_buffer_clear(stamp);
    check_refused(work, "missing_stamp: no difference stamp");
}

static void test_the_fast_norm_agrees_with_the_reference(void **state)
{
    (void)state;
    static const float odd[] = {1, NAN, -FLT_MAX, INFINITY, -INFINITY};
    static float fast[SL_STAMP_FLOATS], plain[SL_STAMP_FLOATS];
    sl_random random = {7};
    for (size_t trial = 0; trial < 100; trial++) {
        double scale = pow(10, sl_random_uniform(&random, -12, 12));
        for (int i = 0; i < SL_STAMP_FLOATS; i++)
            plain[i] = (float)sl_random_normal(&random, scale, scale);
        float planted = odd[trial % SL_COUNT(odd)];
        plain[sl_random_bits(&random) % SL_STAMP_FLOATS] = planted;
        memcpy(fast, plain, sizeof fast);
        CHECK(sl_simd()->normalise(fast, SL_STAMP_FLOATS) &&
                  sl_simd_generic.normalise(plain, SL_STAMP_FLOATS),
              "trial %zu", trial);
        double sum = 0;
        for (int i = 0; i < SL_STAMP_FLOATS; i++) {
            /* 4,032 additions in float32 keep the two norms within 2e-4. */
            CHECK(close_to(fast[i], plain[i], 2e-4, 0), "trial %zu, pixel %d", trial, i);
            sum += (double)fast[i] * fast[i];
        }
        bool overflows = fabsf(planted) > 1;
        CHECK(close_to(sum, overflows ? 0 : 1, 1e-4, 0), "trial %zu: the norm is %g", trial, sum);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(test_a_small_stamp_is_placed_and_normalised, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(test_bad_stamps_give_their_cause, set_up, tear_down),
        cmocka_unit_test(test_the_fast_norm_agrees_with_the_reference)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
