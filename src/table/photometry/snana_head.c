#include "table/photometry/snana_head.h"

#include "base/buffer.h"
#include "base/path.h"
#include "table/table_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

char *sl_snana_partner(const char *path, const char *own, const char *other)
{
    const char *mark = strstr(sl_file_name(path), own);
    char *partner = mark && strcasestr(mark, ".fits") ? strdup(path) : NULL;
    if (partner)
        memcpy(partner + (mark - path), other, strlen(own));
    if (partner && access(partner, F_OK) == 0)
        return partner;
    free(partner);
    return NULL;
}

static int compare_starts(const void *a, const void *b)
{
    const sl_object_start *p = a, *q = b;
    return (p->first_row > q->first_row) - (p->first_row < q->first_row);
}

static starling_status read_objects(sl_table_file *file, sl_snana_head *head, starling_error *err)
{
    const sl_file_cell *id = NULL, *start = NULL;
    for (sl_file_column *column = file->columns; column < file->columns + file->column_count;
         column++) {
        if (strcasecmp(column->name, "SNID") == 0)
            id = &column->cell;
        else if (strcasecmp(column->name, "PTROBS_MIN") == 0)
            start = &column->cell;
        else
            column->skipped = true;
    }
    if (!id || !start)
        return sl_fail(err, STARLING_BAD_INPUT, "has no SNID or no PTROBS_MIN column");
    const char *zero_point = sl_table_file_key(file, "ZP_FLUXCAL");
    snprintf(head->zero_point, sizeof head->zero_point, "%s", zero_point ? zero_point : "");
    for (;;) {
        sl_row_outcome outcome;
        SL_TRY(sl_table_file_next_row(file, &outcome, err));
        if (outcome == SL_ROW_END)
            break;
        if (outcome == SL_ROW_BAD || start->kind != SL_HOLDS_INTEGER || start->integer < 1)
            continue;
        if (!sl_reserve((void *)&head->objects, &head->capacity, head->count + 1,
                        sizeof *head->objects))
            return sl_out_of_memory(err);
        sl_object_start *object = &head->objects[head->count++];
        char scratch[SL_CELL_SCRATCH];
        object->first_row = (size_t)start->integer - 1;
        snprintf(object->id, sizeof object->id, "%s", sl_file_cell_text(id, scratch));
    }
    if (head->count)
        qsort(head->objects, head->count, sizeof *head->objects, compare_starts);
    return STARLING_OK;
}

starling_status sl_snana_head_read(const char *phot_path, sl_snana_head *head, starling_error *err)
{
    char *path = sl_snana_partner(phot_path, "_PHOT.", "_HEAD.");
    if (!path)
        return STARLING_OK;
    sl_table_options options = {0};
    sl_table_file *file = NULL;
    starling_status status = sl_table_file_open(path, &options, &file, err);
    if (status == STARLING_OK)
        status = read_objects(file, head, err);
    if (status != STARLING_OK)
        sl_error_prefix(err, "%s", sl_file_name(path));
    sl_table_file_close(file);
    free(path);
    return status;
}
