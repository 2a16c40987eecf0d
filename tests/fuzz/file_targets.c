#include "fuzz/targets.h"
#include "history/points_blob.h"
#include "model/models.h"
#include "results/results.h"
#include "support/network_reference.h"
#include "table/catalogue.h"
#include "table/curves.h"

#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

/* The caller closes the descriptor. */
static int as_file(sl_bytes input, char path[32])
{
    int file = memfd_create("input", MFD_CLOEXEC);
    REQUIRE(file >= 0 && write(file, input.data, input.size) == (ssize_t)input.size);
    snprintf(path, 32, "/proc/self/fd/%d", file);
    return file;
}

/* A table of photometry, in any format. */
void fuzz_table(sl_bytes input)
{
    sl_table_reader reader = {0};
    starling_error err = {0};
    char path[32];
    int file = as_file(input, path);
    accepted(sl_table_reader_add_file(&reader, path, NULL, &err), &err);
    close(file);
    sl_account_tell(&reader.account, &reader.bad_row, &reader.bad_row);
    for (size_t i = 0; i < reader.set.count; i++) {
        const sl_named_curve *curve = reader.set.curves[i];
        REQUIRE(memchr(curve->object_id, 0, sizeof curve->object_id));
        for (size_t k = 0; k < curve->count; k++)
            REQUIRE(isfinite(curve->points[k].jd));
    }
    sl_table_reader_free(&reader);
}

/* A catalogue, in any format, and a search of it. */
void fuzz_catalogue(sl_bytes input)
{
    char path[32], request[64];
    int file = as_file(input, path);
    snprintf(request, sizeof request, "cat=%s:36000", path);
    sl_matches matches = {0};
    sl_schema *schema;
    starling_error err = {0};
    REQUIRE(sl_schema_new(SL_ROWS_ALERTS, NULL, 0, &schema, NULL) == STARLING_OK);
    if (accepted(sl_matches_add(&matches, request, schema, (sl_listener){0}, &err), &err)) {
        sl_value *added = calloc((size_t)schema->added_count, sizeof *added);
        REQUIRE(added);
        sl_matches_find(&matches, &(sl_result){.ra = 10, .dec = 5}, added);
        REQUIRE(added[0].null || (added[0].number >= 0 && added[0].number <= 36000));
        free(added);
    }
    sl_schema_free(schema);
    sl_matches_free(&matches);
    close(file);
}

/* One object's points in a history file, then their count as one byte. */
void fuzz_history(sl_bytes input)
{
    sl_photometry photometry = {0};
    starling_error err = {0};
    size_t count = input.size ? input.data[--input.size] : 0;
    if (accepted(sl_points_unpack(input, count, &photometry, &err), &err))
        for (size_t i = 0; i < photometry.count; i++)
            REQUIRE(photometry.points[i].band < SL_BAND_COUNT && isfinite(photometry.points[i].jd));
    sl_photometry_free(&photometry);
}

/* A file of results, in any format. */
void fuzz_results(sl_bytes input)
{
    char path[32];
    int file = as_file(input, path);
    sl_results *results;
    starling_error err = {0};
    if (accepted(sl_results_open(path, &results, &err), &err)) {
        sl_result result;
        for (bool found; accepted(sl_results_next(results, &result, &found, &err), &err) && found;)
            REQUIRE(memchr(result.object_id, 0, sizeof result.object_id) &&
                    result.band <= STARLING_BAND_K);
        sl_results_close(results);
    }
    close(file);
}

static int chained_width(const sl_mlp *mlp, int width)
{
    for (int i = 0; i < mlp->count; i++) {
        REQUIRE(mlp->layers[i].inputs == width);
        width = mlp->layers[i].outputs;
    }
    return width;
}

/* A model file. A matched network's layers must fit together. */
void fuzz_onnx(sl_bytes input)
{
    sl_model model = {0};
    starling_error err = {0};
    sl_buffer_append(&model.file, input.data, input.size);
    if (accepted(sl_model_parse(&model, &err), &err))
        REQUIRE((model.network == NULL) == (*model.unmatched != 0));
    const sl_network *network = model.network;
    if (network) {
        int features = chained_width(&network->head.features, SL_FEATURE_COUNT);
        REQUIRE(chained_width(&network->head.joint, network->embedding_size + features) == 1);
        static const float raw[SL_FEATURE_COUNT];
        float *embedding = calloc((size_t)network->embedding_size, sizeof(float)), logit;
        REQUIRE(embedding && sl_network_logit_ref(network, embedding, raw, &logit));
        free(embedding);
    }
    sl_model_free(&model);
}
