/* What the public handles hold. */
#pragma once

#include <stdatomic.h>

#include "engine/engine.h"
#include "pipeline/source.h"
#include "record/fields.h"
#include "survey/packet.h"
#include "table/curves.h"

struct starling_engine {
    sl_engine *engine;
    const sl_engine_info *info;
    sl_schema *alert_schema, *fit_schema;
    sl_listener notices;
    atomic_bool cancelled; /* cleared as each call starts */
};

static inline starling_status sl_check_cancelled(const starling_engine *engine, starling_error *err)
{
    return engine->cancelled ? sl_fail(err, STARLING_CANCELLED, "cancelled") : STARLING_OK;
}

/* Fails, naming the condition, if the caller has broken it. */
#define SL_NEED(condition)                                                                         \
    do {                                                                                           \
        if (!(condition))                                                                          \
            return sl_fail(err, STARLING_BAD_ARGUMENT, "%s needs %s", __func__, #condition);       \
    } while (0)

enum { SL_MAX_FAULT_MESSAGES = 100 };

/* All zeros is an empty list. */
typedef struct {
    size_t count;
    char *messages[SL_MAX_FAULT_MESSAGES]; /* owned; NULL where memory ran out */
} sl_faults;

void sl_faults_add(sl_faults *faults, const char *message);
void sl_faults_free(sl_faults *faults);

struct starling_curves {
    sl_table_reader reader;
    sl_faults bad_rows; /* those that the reader told of */
    sl_buffer account, warnings;
};

/* Empty results with the faults of `curves`; NULL if memory runs out. */
starling_results *sl_curves_start_results(const starling_curves *curves,
                                          const sl_field *const *columns, int count);

/* Copies a caller's struct that starts with its size, which must be at least `first_size`, to
 * `size` zeroed bytes. `name` is its type's. */
starling_status sl_copy_sized(const char *name, const void *given, size_t first_size, void *known,
                              size_t size, starling_error *err);

/* The caller's alerts as a source. Not to be moved once it is open. */
typedef struct {
    starling_alerts alerts; /* as this version knows them */
    sl_bytes *packets;
    sl_packet_options options;
    sl_source *source;
} sl_alert_input;

/* With one reader or a history, files are read in order. On failure nothing is left open. */
starling_status sl_alert_input_open(sl_alert_input *input, const starling_alerts *alerts,
                                    int readers, starling_error *err);
void sl_alert_input_close(sl_alert_input *input);

/* Results are filled column by column. Each function fails only if memory runs out. */
starling_results *sl_collection_new(const sl_field *const *columns, int count);
bool sl_collection_add(starling_results *results, const sl_value *row);
bool sl_collection_add_results(starling_results *results, const sl_result *rows, size_t count);
sl_faults *sl_collection_faults(starling_results *results);

/* Gives the results to the caller if `status` is STARLING_OK, and else frees them. */
starling_status sl_collection_finish(starling_results *results, starling_status status,
                                     starling_results **finished);
