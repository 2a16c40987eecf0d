#include "boom/cutouts/encodings.h"
#include "fuzz/targets.h"

/* An S3 object for candid 1, and the same bytes as a cache entry. */
void fuzz_s3(sl_bytes input)
{
    sl_cutouts cutouts = {0};
    starling_error err = {0};
    if (!accepted(sl_cutouts_from_json(input, 1, &cutouts, &err), &err))
        for (int i = 0; i < SL_STAMP_COUNT; i++)
            REQUIRE(cutouts.stamps[i].size == 0);
    if (sl_cutouts_unpack(input, &cutouts)) {
        sl_buffer entry = {0};
        sl_cutouts_pack(&cutouts, &entry);
        REQUIRE(entry.size <= input.size && memcmp(entry.data, input.data, entry.size) == 0);
        sl_buffer_free(&entry);
    }
    sl_cutouts_free(&cutouts);
}

/* The worker's YAML, a NUL, and a .env file. */
void fuzz_config(sl_bytes input)
{
    static const char *const process[] = {"PORT=6380", "EMPTY=", NULL};
    static sl_config config;
    sl_environment environment = {.process = process};
    sl_bytes yaml = take_first_part(&input);
    starling_error err = {0};
    if (accepted(sl_environment_parse(&environment, input, &err), &err) &&
        accepted(sl_config_parse(yaml, &environment, SL_SURVEY_RUBIN, &config, &err), &err))
        REQUIRE(config.batch_size > 0 && config.redis.port > 0 && config.redis.port <= UINT16_MAX);
    sl_environment_free(&environment);
}
