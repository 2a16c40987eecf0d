/* A gzip stream that is split anywhere inflates as zlib has it. */
#include "support/check.h"
#include "support/gzip_samples.h"

#include <libdeflate.h>

static size_t below(sl_random *random, size_t end) { return sl_random_bits(random) % end; }

/* Text, runs, far repeats and stamps, each of which holds what looks like the start of a block. */
static void make_contents(sl_random *random, size_t size, sl_buffer *data)
{
    sl_buffer stamp = {0};
    make_random_stamp(random, STAMP_USUAL, &stamp);
    for (sl_buffer_clear(data); data->size < size;) {
        size_t kind = below(random, 5), count = 1 + below(random, 3000);
        for (size_t i = 0; kind < 2 && i < count / 8; i++)
            sl_buffer_printf(data, "\"field%zu\": %zu, ", below(random, 30), below(random, count));
        if (kind == 2)
            sl_buffer_append(data, stamp.data, stamp.size);
        size_t distance = kind == 3 ? 1 + below(random, 20) : 32768 - below(random, 300);
        uint8_t *added = kind > 2 && distance <= data->size ? sl_buffer_extend(data, count) : NULL;
        for (size_t i = 0; added && i < count; i++)
            added[i] = *(added + i - distance);
    }
    sl_buffer_free(&stamp);
}

static void make_stream(sl_random *random, sl_buffer *gzipped)
{
    sl_buffer data = {0};
    sl_buffer_clear(gzipped);
    size_t members = below(random, 2) ? 1 : 1 + below(random, 12);
    for (size_t member = 0; member < members; member++) {
        make_contents(random, below(random, 250000 / members), &data);
        append_random_member(random, sl_buffer_bytes(&data), below(random, 3) == 0, gzipped);
        if (below(random, 8) == 0)
            sl_buffer_append(gzipped, (char[40]){0}, below(random, 40));
    }
    sl_buffer_free(&data);
}

static size_t random_piece_bytes(sl_random *random)
{
    return 16 + below(random, (size_t)1 << (9 + below(random, 8)));
}

static void test_sound_and_damaged_streams_inflate_as_zlib_has_them(void **state)
{
    (void)state;
    sl_buffer gzipped = {0};
    int64_t total = 0, total_skipped = 0;
    for (uint64_t seed = 0; seed < 60; seed++) {
        sl_random random = {seed};
        make_stream(&random, &gzipped);
        for (int trial = 0; trial < 6; trial++) {
            if (trial >= 3)
                damage(&random, &gzipped);
            int64_t skipped;
            CHECK(inflates_as_zlib(sl_buffer_bytes(&gzipped), random_piece_bytes(&random),
                                   trial % 3 == 1, &skipped),
                  "seed %d, trial %d", (int)seed, trial);
            total += trial < 3 ? (int64_t)gzipped.size : 0;
            total_skipped += trial < 3 ? skipped : 0;
        }
    }
    CHECK(total_skipped > total / 4, "zlib inflated all but %d bytes", (int)total_skipped);
    sl_buffer_free(&gzipped);
}

/* One member, as gzip writes it, and small ones, as bgzip does. */
static void test_zlib_is_spared_nearly_all_of_a_usual_stream(void **state)
{
    (void)state;
    static const size_t member_bytes[] = {1 << 30, 65280};
    sl_buffer data = {0}, gzipped = {0};
    make_contents(&(sl_random){1}, 8 << 20, &data);
    struct libdeflate_compressor *packer = libdeflate_alloc_compressor(1);
    for (size_t form = 0; form < SL_COUNT(member_bytes); form++) {
        sl_buffer_clear(&gzipped);
        for (size_t at = 0; at < data.size; at += member_bytes[form]) {
            size_t size = SL_MIN(member_bytes[form], data.size - at), room = size + 9999;
            uint8_t *member = sl_buffer_extend(&gzipped, room);
            gzipped.size -=
                room - libdeflate_gzip_compress(packer, data.data + at, size, member, room);
        }
        int64_t skipped;
        assert_true(inflates_as_zlib(sl_buffer_bytes(&gzipped), 256 << 10, false, &skipped));
        CHECK(skipped > 0.9 * (double)gzipped.size, "form %zu: %d of %zu bytes", form, (int)skipped,
              gzipped.size);
    }
    libdeflate_free_compressor(packer);
    sl_buffer_free(&data);
    sl_buffer_free(&gzipped);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_sound_and_damaged_streams_inflate_as_zlib_has_them),
        cmocka_unit_test(test_zlib_is_spared_nearly_all_of_a_usual_stream),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
