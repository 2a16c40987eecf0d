/* Records read by their shapes, against the same records read field by field. */
#include "base/random.h"
#include "base/text.h"
#include "codec/avro_writer.h"
#include "support/avro_agreement.h"
#include "support/check.h"

static const char schema_text[] =
    "{\"type\": \"record\", \"name\": \"point\", \"fields\": ["
    "{\"name\": \"jd\", \"type\": \"double\"},"
    "{\"name\": \"candid\", \"type\": \"long\"},"
    "{\"name\": \"mag\", \"type\": [\"float\", \"null\"]},"
    "{\"name\": \"file\", \"type\": [\"null\", \"string\"]},"
    "{\"name\": \"sign\", \"type\": [\"null\", \"boolean\", \"int\"]},"
    "{\"name\": \"list\", \"type\": {\"type\": \"array\", \"items\": \"int\"}},"
    "{\"name\": \"a\", \"type\": \"int\"}, {\"name\": \"b\", \"type\": \"int\"},"
    "{\"name\": \"c\", \"type\": \"int\"}, {\"name\": \"d\", \"type\": \"int\"}]}";

enum { RECORDS = 300, LAST_FIELDS = 4, LONG_TEXT = 1100 };

static void add_noise(sl_buffer *data, sl_random *random, uint64_t size)
{
    for (uint64_t i = 0; i < size; i++)
        sl_buffer_append(data, &(uint8_t){(uint8_t)sl_random_bits(random)}, 1);
}

/* The shape follows from `style`; the values differ from record to record. */
static void add_record(sl_buffer *data, sl_random *random, uint64_t style)
{
    sl_random form = {style};
    add_noise(data, random, sizeof(double));
    sl_avro_write_long(data, (int64_t)sl_random_bits(random) >> sl_random_bits(&form) % 64);
    bool no_mag = sl_random_bits(&form) % 2, has_file = sl_random_bits(&form) % 4;
    sl_avro_write_long(data, no_mag);
    add_noise(data, random, no_mag ? 0 : sizeof(float));
    sl_avro_write_long(data, has_file);
    if (has_file) {
        uint64_t length = style % 10 == 9 ? LONG_TEXT : sl_random_bits(&form) % 100;
        sl_avro_write_long(data, (int64_t)length);
        add_noise(data, random, length);
    }
    int64_t branch = (int64_t)(sl_random_bits(&form) % 3), items = style % 4 == 3;
    sl_avro_write_long(data, branch);
    if (branch)
        sl_buffer_append(data, &(uint8_t){sl_random_bits(random) % 2}, 1);
    for (int64_t i = 0; i < 2 * items; i++)
        sl_avro_write_long(data, 1); /* the count, then the item */
    sl_avro_write_long(data, 0);
    for (int i = 0; i < LAST_FIELDS; i++)
        sl_avro_write_long(data, (int64_t)(sl_random_bits(random) % 64));
}

static void test_shapes_agree_with_the_plain_reader_on_sound_and_damaged_records(void **state)
{
    (void)state;
    sl_avro_schema *schema;
    starling_error err;
    CHECK_OK(sl_avro_schema_parse(sl_text_bytes(schema_text), &schema, &err));
    const sl_avro_type *record = sl_avro_schema_root(schema);
    sl_random random = {11};
    int cut_short = 0;
    for (uint64_t styles = 1; styles <= 40; styles++) { /* in the end, more than are remembered */
        sl_buffer data = {0};
        for (int i = 0; i < RECORDS; i++)
            add_record(&data, &random, sl_random_bits(&random) % styles);
        CHECK(!data.failed, "out of memory");
        for (size_t stride = 1; stride <= 3; stride++)
            assert_int_equal(records_read_alike(record, sl_buffer_bytes(&data), stride), RECORDS);
        for (int trial = 0; trial < 40; trial++) {
            uint8_t *byte = data.data + sl_random_bits(&random) % data.size, was = *byte;
            *byte ^= (uint8_t)(1 << trial % 8);
            long whole = records_read_alike(record, sl_buffer_bytes(&data), 2);
            CHECK(whole >= 0, "%d styles, trial %d", (int)styles, trial);
            cut_short += whole < RECORDS;
            *byte = was;
        }
        sl_buffer_free(&data);
    }
    CHECK(cut_short > 0, "no damage was noticed");
    sl_avro_schema_free(schema);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_shapes_agree_with_the_plain_reader_on_sound_and_damaged_records)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
