#include "codec/avro_value.h"
#include "codec/stamp.h"
#include "engine/prepare.h"
#include "fuzz/targets.h"
#include "support/avro_agreement.h"
#include "survey/packet.h"

#include <math.h>

static void for_each_alert(sl_bytes packet, sl_alert *alert, void (*use)(void *), void *context)
{
    /* Framed packets have the simulator's schema, or one from the folder that this names. */
    static sl_packet_options options;
    const char *folder = getenv("FUZZ_SCHEMAS");
    if (!options.schemas)
        REQUIRE(sl_schema_store_open(folder ? folder : "/", &options.schemas, NULL) == STARLING_OK);
    sl_packet_reader *reader = sl_packet_reader_new(&options);
    REQUIRE(reader);
    for (sl_packet_start(reader, packet); sl_packet_has_more(reader); sl_alert_clear(alert)) {
        starling_error err = {0};
        starling_status status = sl_packet_next(reader, alert, &err);
        bool told_before = status != STARLING_OK && err.status == status; /* of a missing schema */
        if (!told_before && accepted(status, &err))
            use(context);
    }
    sl_packet_reader_free(reader);
}

static void decode_stamps(void *context)
{
    const sl_alert *alert = context;
    static _Alignas(16) float image[SL_IMAGE_FLOATS];
    sl_reasons reasons = {0};
    sl_stamp_decoder *decoder = sl_stamp_decoder_new();
    REQUIRE(decoder && memchr(alert->object_id, 0, sizeof alert->object_id));
    REQUIRE(sl_image_decode(decoder, alert->stamps, STARLING_EDGE_CORNER, image, &reasons) ||
            reasons.kinds);
    sl_stamp_decoder_free(decoder);
}

/* A packet, down to its stamps' pixels. */
void fuzz_avro(sl_bytes input)
{
    sl_alert alert = {0};
    for_each_alert(input, &alert, decode_stamps, &alert);
    sl_alert_free(&alert);
}

/* A schema, a NUL, and a value of that schema. */
void fuzz_schema(sl_bytes input)
{
    sl_avro_schema *schema;
    starling_error err = {0};
    if (!accepted(sl_avro_schema_parse(take_first_part(&input), &schema, &err), &err))
        return;
    sl_avro_cursor cursor = sl_avro_cursor_over(input);
    const sl_avro_type *root = sl_avro_schema_root(schema);
    sl_avro_skip(&cursor, root);
    REQUIRE(cursor.at <= cursor.end);
    REQUIRE(root->kind != SL_AVRO_RECORD ||
            records_read_alike(root, input, 1 + input.size % 8) >= 0);
    sl_avro_schema_free(schema);
}

typedef struct {
    sl_engine *engine;
    sl_preparer *preparer;
    sl_batch *batch;
} enricher;

static void enrich(void *context)
{
    enricher *with = context;
    with->batch->count = 1;
    REQUIRE(sl_prepare(with->preparer, with->batch, 0, NULL) == STARLING_OK);
    REQUIRE(sl_engine_run(with->engine, 0, with->batch, NULL) == STARLING_OK);
    const sl_result *result = with->batch->results;
    REQUIRE(result->fit.present ? isfinite(result->fit.cost) : result->reasons.kinds != 0);
}

/* A packet, through to its alerts' properties and fits. */
void fuzz_alert(sl_bytes input)
{
    enricher with;
    sl_engine_options options = {.device = "cpu", .no_classify = true, .threads = 1};
    REQUIRE(sl_engine_open(&options, &with.engine, NULL) == STARLING_OK);
    with.preparer = sl_preparer_new(with.engine);
    with.batch = sl_engine_new_batch(with.engine);
    REQUIRE(with.preparer && with.batch);
    for_each_alert(input, with.batch->alerts, enrich, &with);
    sl_engine_free_batch(with.engine, with.batch);
    sl_preparer_free(with.preparer);
    sl_engine_close(with.engine);
}

/* A stamp as it is once inflated. */
void fuzz_fits(sl_bytes input)
{
    static sl_stamp stamp;
    static float plane[SL_STAMP_FLOATS];
    starling_error err = {0};
    if (!accepted(sl_fits_read(input, &stamp, &err), &err))
        return;
    if (!sl_stamp_to_plane(&stamp, (starling_edge_stamps)(input.size % 2), plane))
        return;
    for (int i = 0; i < SL_STAMP_FLOATS; i++)
        REQUIRE(isfinite(plane[i]));
}
