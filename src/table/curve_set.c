#include "table/curve_set.h"

#include "fit/prepare.h"
#include "record/photometry.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

/* A curve starts with its id, so the tree can be searched with a bare id. */
static int compare_ids(const void *a, const void *b) { return strncmp(a, b, SL_NAME_SIZE - 1); }

sl_named_curve *sl_curve_set_find(const sl_curve_set *set, const char *object_id)
{
    sl_named_curve **found = (sl_named_curve **)tfind(object_id, &set->by_name, compare_ids);
    return found ? *found : NULL;
}

sl_named_curve *sl_curve_set_get(sl_curve_set *set, const char *object_id)
{
    sl_named_curve *found = sl_curve_set_find(set, object_id);
    if (found)
        return found;
    if (!sl_reserve((void *)&set->curves, &set->capacity, set->count + 1, sizeof(sl_named_curve *)))
        return NULL;
    sl_named_curve *curve = calloc(1, sizeof *curve);
    if (!curve)
        return NULL;
    memcpy(curve->object_id, object_id, strnlen(object_id, SL_NAME_SIZE - 1));
    if (!tsearch(curve, &set->by_name, compare_ids)) {
        free(curve);
        return NULL;
    }
    set->curves[set->count++] = curve;
    return curve;
}

bool sl_named_curve_add(sl_named_curve *curve, sl_point point)
{
    if (!sl_reserve((void *)&curve->points, &curve->capacity, curve->count + 1, sizeof point))
        return false;
    curve->points[curve->count++] = point;
    return true;
}

static void free_curve(void *curve)
{
    free(((sl_named_curve *)curve)->points);
    free(curve);
}

void sl_curve_set_free(sl_curve_set *set)
{
    tdestroy(set->by_name, free_curve);
    free((void *)set->curves);
    *set = (sl_curve_set){0};
}

static bool prepare(const sl_engine_info *engine, const sl_named_curve *from,
                    sl_photometry *measured, sl_villar_curve *curve, sl_result *result)
{
    *result = (sl_result){0};
    memcpy(result->object_id, from->object_id, SL_NAME_SIZE);
    return sl_photometry_measured(from->points, from->count, measured) &&
           sl_fits_prepare(engine, measured, curve, result);
}

size_t sl_curve_set_chunk(const sl_engine_info *engine)
{
    enum { BATCHES_PER_WORKER = 4, LEAST_PER_WORKER = 128 };
    return (size_t)engine->workers *
           (size_t)SL_MAX(BATCHES_PER_WORKER * engine->batch_size, LEAST_PER_WORKER);
}

starling_status sl_curve_set_fit(const sl_curve_set *set, size_t first, size_t count,
                                 sl_engine *engine, sl_result *results, starling_error *err)
{
    sl_villar_curve *curves = calloc(count + 1, sizeof *curves);
    if (!curves)
        return sl_out_of_memory(err);
    sl_photometry measured = {0};
    bool prepared = true;
    for (size_t i = 0; i < count && prepared; i++)
        prepared = prepare(sl_engine_about(engine), set->curves[first + i], &measured, &curves[i],
                           &results[i]);
    starling_status status =
        prepared ? sl_engine_fit(engine, curves, results, count, err) : sl_out_of_memory(err);
    for (size_t i = 0; i < count; i++)
        sl_villar_curve_free(&curves[i]);
    free(curves);
    sl_photometry_free(&measured);
    return status;
}
