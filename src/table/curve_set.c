#include "table/curve_set.h"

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
