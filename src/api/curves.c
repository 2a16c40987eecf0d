/* The caller's light curves, their fits and the model's curve. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "api/handles.h"
#include "base/path.h"
#include "base/text.h"
#include "history/file.h"
#include "history/history_curves.h"
#include "record/magnitude.h"
#include "table/curves.h"

static void hear_bad_row(void *faults, const char *line) { sl_faults_add(faults, line); }

starling_status starling_curves_new(const char *roles, starling_curves **curves,
                                    starling_error *err)
{
    SL_NEED(curves);
    sl_column_choice choice = {0};
    if (roles && roles[0])
        SL_TRY(sl_column_choice_parse(&choice, roles, err));
    starling_curves *self = calloc(1, sizeof *self);
    if (!self)
        return sl_out_of_memory(err);
    self->reader.choice = choice;
    self->reader.bad_row = (sl_listener){hear_bad_row, &self->bad_rows};
    *curves = self;
    return STARLING_OK;
}

void starling_curves_free(starling_curves *curves)
{
    if (!curves)
        return;
    sl_curve_set_free(&curves->reader.set);
    sl_faults_free(&curves->bad_rows);
    free(curves);
}

/* Two ids must not become one in the results. */
static starling_status check_id(const char *object_id, starling_error *err)
{
    if (strlen(object_id) >= SL_NAME_SIZE)
        return sl_fail(err, STARLING_BAD_ARGUMENT,
                       "the object id is longer than the limit of %d bytes", SL_NAME_SIZE - 1);
    if (!sl_is_utf8(object_id))
        return sl_fail(err, STARLING_BAD_ARGUMENT, "the object id is not UTF-8");
    return STARLING_OK;
}

starling_status starling_curves_add_points(starling_curves *curves, const char *object_id,
                                           const starling_point *points, size_t count,
                                           starling_error *err)
{
    SL_NEED(curves && object_id && (points || count == 0));
    SL_TRY(check_id(object_id, err));
    for (size_t i = 0; i < count; i++)
        if ((unsigned)points[i].band >= SL_BAND_COUNT)
            return sl_fail(err, STARLING_BAD_ARGUMENT, "point %zu: %d is not a starling_band", i,
                           (int)points[i].band);
    sl_named_curve *curve = sl_curve_set_get(&curves->reader.set, object_id);
    bool added = curve != NULL;
    for (size_t i = 0; added && i < count; i++) {
        starling_point p = points[i];
        added = sl_named_curve_add(
            curve, sl_point_of_flux(p.jd, p.band, p.flux, p.flux_err, p.negative != 0));
    }
    return added ? STARLING_OK : sl_out_of_memory(err);
}

int starling_curves_reads_column(const starling_curves *curves, const char *name)
{
    return sl_roles_of_name(&curves->reader.choice, name) != 0;
}

starling_status starling_curves_add_table(starling_curves *curves, const char *object_id,
                                          const starling_table_column *columns, size_t column_count,
                                          size_t row_count, starling_error *err)
{
    SL_NEED(curves && object_id && (columns || column_count == 0));
    SL_TRY(check_id(object_id, err));
    for (size_t i = 0; i < column_count; i++) {
        SL_NEED(columns[i].name);
        if (row_count > 0 && starling_curves_reads_column(curves, columns[i].name) &&
            !columns[i].numbers == !columns[i].texts)
            return sl_fail(err, STARLING_BAD_ARGUMENT,
                           "the column %s needs either numbers or texts", columns[i].name);
    }
    sl_table table = {columns, column_count, row_count};
    return sl_table_reader_add(&curves->reader, &table, NULL, object_id, err);
}

/* A file that is no table may hold alerts: brokers send those as Parquet too. If it holds neither,
 * the table's fault is the one to tell, unless the name promises alerts. */
starling_status starling_curves_add_file(starling_curves *curves, const char *path,
                                         const char *encoding, starling_error *err)
{
    SL_NEED(curves && path);
    if (sl_is_history_file(path))
        return sl_history_add_curves(&curves->reader, path, err);
    starling_alerts alerts = {sizeof alerts, .paths = &path, .count = 1};
    struct stat file = {0};
    bool promised = stat(path, &file) == 0 && S_ISDIR(file.st_mode);
    static const char *const endings[] = {".avro", ".avro.gz", ".tar", ".tar.gz", ".tgz"};
    for (size_t i = 0; i < SL_COUNT(endings); i++)
        promised = promised || sl_path_ends_with(path, strlen(path), endings[i]);
    if (promised)
        return starling_curves_add_alerts(curves, &alerts, err);
    starling_status status = sl_table_reader_add_file(&curves->reader, path, encoding, err);
    if (status == STARLING_BAD_INPUT && S_ISREG(file.st_mode) &&
        starling_curves_add_alerts(curves, &alerts, NULL) == STARLING_OK)
        return STARLING_OK;
    return status;
}

starling_results *sl_curves_start_results(const starling_curves *curves,
                                          const sl_field *const *columns, int count)
{
    starling_results *results = sl_collection_new(columns, count);
    for (size_t i = 0; results && i < curves->reader.bad_rows; i++)
        sl_faults_add(sl_collection_faults(results),
                      i < SL_MAX_FAULT_MESSAGES ? curves->bad_rows.messages[i] : NULL);
    return results;
}

static bool add_points(starling_results *results, const sl_named_curve *curve)
{
    for (size_t i = 0; i < curve->count; i++) {
        if (curve->points[i].state != SL_POINT_USABLE)
            continue;
        sl_flux_point point = sl_point_as_flux(&curve->points[i]), *p = &point;
        const sl_value row[] = {{.null = !curve->object_id[0], .text = curve->object_id},
                                {.null = !isfinite(p->jd), .number = p->jd},
                                {.text = sl_band_names[p->band]},
                                {.null = !isfinite(p->flux), .number = p->flux},
                                {.null = !isfinite(p->flux_err), .number = p->flux_err}};
        if (!sl_collection_add(results, row))
            return false;
    }
    return true;
}

starling_status starling_curves_points(const starling_curves *curves, starling_results **results,
                                       starling_error *err)
{
    SL_NEED(curves && results);
    const sl_field *const columns[] = {
        &(sl_field){.flat = "object_id", SL_FIELD_TEXT, "", "Name of the object"},
        &(sl_field){.flat = "jd", SL_FIELD_DOUBLE, "JD", "Time of the point"},
        &(sl_field){.flat = "band", SL_FIELD_TEXT, "", "Its filter"},
        &(sl_field){.flat = "flux", SL_FIELD_DOUBLE, "uJy", "Its flux"},
        &(sl_field){.flat = "flux_err", SL_FIELD_DOUBLE, "uJy", "1-sigma error of its flux"}};
    starling_results *points = sl_curves_start_results(curves, columns, SL_COUNT(columns));
    bool added = points != NULL;
    for (size_t i = 0; added && i < curves->reader.set.count; i++)
        added = add_points(points, curves->reader.set.curves[i]);
    return sl_collection_finish(points, added ? STARLING_OK : sl_out_of_memory(err), results);
}

static starling_status fit_chunks(starling_engine *engine, const sl_curve_set *set, sl_result *rows,
                                  size_t chunk, starling_results *fits, starling_error *err)
{
    for (size_t first = 0; first < set->count; first += chunk) {
        size_t count = SL_MIN(chunk, set->count - first);
        SL_TRY(sl_check_cancelled(engine, err));
        SL_TRY(sl_curve_set_fit(set, first, count, engine->engine, rows, err));
        if (!sl_collection_add_results(fits, rows, count))
            return sl_out_of_memory(err);
    }
    return STARLING_OK;
}

starling_status starling_fit(starling_engine *engine, const starling_curves *curves,
                             starling_results **results, starling_error *err)
{
    SL_NEED(engine && curves && results);
    engine->cancelled = false;
    const sl_engine_info *info = engine->info;
    if (!info->fits)
        return sl_fail(err, STARLING_BAD_ARGUMENT, "this engine was opened without the fit");
    const sl_curve_set *set = &curves->reader.set;
    size_t chunk = sl_curve_set_chunk(info);
    sl_result *rows = calloc(SL_MIN(chunk, set->count) + 1, sizeof *rows);
    starling_results *fits = sl_curves_start_results(curves, engine->fit_schema->columns,
                                                     engine->fit_schema->column_count);
    starling_status status =
        rows && fits ? fit_chunks(engine, set, rows, chunk, fits, err) : sl_out_of_memory(err);
    free(rows);
    return sl_collection_finish(fits, status, results);
}

void starling_villar_curve(const starling_villar_model *model, const double *jd, size_t count,
                           double *flux, double *mag)
{
    const double values[SL_VILLAR_PARAMETERS] = {
        [SL_VILLAR_A] = model->a,
        [SL_VILLAR_BETA] = model->beta,
        [SL_VILLAR_GAMMA] = model->gamma,
        [SL_VILLAR_T_0] = model->t_0,
        [SL_VILLAR_TAU_RISE] = model->tau_rise,
        [SL_VILLAR_TAU_FALL] = model->tau_fall,
    };
    for (size_t i = 0; i < count; i++) {
        double phase = jd[i] - model->reference_jd;
        double value = isnan(phase) ? NAN : sl_villar_flux(values, phase);
        if (flux)
            flux[i] = value;
        if (mag)
            mag[i] = value > 0 ? sl_mag_from_flux(value) : NAN;
    }
}
