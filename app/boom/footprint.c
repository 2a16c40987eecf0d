#include "boom/footprint.h"

#include "base/buffer.h"
#include "table/table_file.h"

#include <math.h>
#include <stdlib.h>

enum { ORDER = 11, SIDE = 1 << ORDER, MAP_ORDER = 29, MOST_EDGES = 1 << 26 };

static starling_status read_edges(sl_footprint *self, sl_table_file *file, starling_error *err)
{
    for (sl_row_outcome outcome;;) {
        SL_TRY(sl_table_file_next_row(file, &outcome, err));
        if (outcome == SL_ROW_END && self->count && self->count % 2 == 0)
            return STARLING_OK;
        const sl_file_cell *cell = &file->columns[0].cell;
        const char *ordering = sl_table_file_key(file, "ORDERING");
        if (outcome != SL_ROW_READ || cell->kind != SL_HOLDS_INTEGER || self->count == MOST_EDGES ||
            (ordering && *ordering != 'R') ||
            (self->count && cell->integer < self->edges[self->count - 1]))
            return sl_fail(err, STARLING_BAD_INPUT, "is not a coverage map of ascending ranges");
        if (!sl_reserve((void *)&self->edges, &self->capacity, self->count + 1,
                        sizeof *self->edges))
            return sl_out_of_memory(err);
        self->edges[self->count++] = cell->integer;
    }
}

starling_status sl_footprint_read(sl_footprint *footprint, const char *path, starling_error *err)
{
    static const sl_table_options first_table;
    sl_table_file *file = NULL;
    starling_status status = sl_table_file_open(path, &first_table, &file, err);
    if (status == STARLING_OK)
        status = read_edges(footprint, file, err);
    sl_table_file_close(file);
    return status == STARLING_OK
               ? status
               : sl_wrap(err, status, "the footprint %s (starling.footprint)", path);
}

void sl_footprint_free(sl_footprint *footprint)
{
    free(footprint->edges);
    *footprint = (sl_footprint){0};
}

/* Gorski et al. 2005, ApJ 622, 759. Two families of diagonal lines number the cells of a face. */
static int64_t nested_cell(double ra, double dec)
{
    double z = sin(dec * M_PI / 180), quarters = fmod(fmod(ra, 360) + 360, 360) / 90;
    int face, x, y;
    if (fabs(z) <= 2.0 / 3) {
        int rising = (int)(SIDE * (0.5 + quarters - 0.75 * z)),
            falling = (int)(SIDE * (0.5 + quarters + 0.75 * z));
        int a = rising / SIDE, b = falling / SIDE;
        face = a == b ? a % 4 + 4 : a < b ? a % 4 : b % 4 + 8;
        x = falling % SIDE;
        y = SIDE - 1 - rising % SIDE;
    } else {
        int quarter = SL_MIN((int)quarters, 3);
        double from_pole = SIDE * sqrt(3 * (1 - fabs(z)));
        int east = SL_MIN((int)((quarters - quarter) * from_pole), SIDE - 1);
        int west = SL_MIN((int)((1 - quarters + quarter) * from_pole), SIDE - 1);
        face = z > 0 ? quarter : quarter + 8;
        x = z > 0 ? SIDE - 1 - west : east;
        y = z > 0 ? SIDE - 1 - east : west;
    }
    int64_t cell = face;
    for (int bit = ORDER - 1; bit >= 0; bit--)
        cell = cell << 2 | (y >> bit & 1) << 1 | (x >> bit & 1);
    return cell;
}

bool sl_footprint_covers(const sl_footprint *footprint, double ra, double dec)
{
    if (!isfinite(ra) || !isfinite(dec))
        return false;
    int64_t cell = nested_cell(ra, dec) << 2 * (MAP_ORDER - ORDER);
    size_t passed = 0;
    for (size_t end = footprint->count; passed < end;) {
        size_t middle = (passed + end) / 2;
        if (footprint->edges[middle] <= cell)
            passed = middle + 1;
        else
            end = middle;
    }
    return passed % 2 == 1;
}
