#include "table/photometry/pass.h"
#include "table/photometry/objects.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct touched_curve {
    sl_named_curve *curve;
    size_t first_new;
};

void sl_table_reader_complain(sl_table_reader *reader, size_t *bad_rows, const char *name,
                              const char *place, const char *cause)
{
    const char *colon = name ? ": " : "";
    reader->bad_rows++;
    if (++*bad_rows <= SL_MAX_BAD_ROWS_TOLD)
        sl_tell(&reader->bad_row, "%s%s%s: %s", name ? name : "", colon, place, cause);
    else if (*bad_rows == SL_MAX_BAD_ROWS_TOLD + 1)
        sl_tell(&reader->bad_row, "%s%sfurther bad rows are only counted", name ? name : "", colon);
}

static void bad_cell(sl_table_pass *pass, sl_role role, const char *fault)
{
    char scratch[SL_CELL_SCRATCH], place[32], cause[400];
    const char *text = sl_row_text(&pass->row, role, scratch);
    const char *column = pass->row.roles->columns[role]->name;
    if (*text)
        snprintf(cause, sizeof cause, "%.60s is '%.70s', %s", column, text, fault);
    else
        snprintf(cause, sizeof cause, "%.60s is empty", column);
    const sl_table *table = pass->table;
    snprintf(place, sizeof place, "%s %zu", table->lines ? table->row_word : "row",
             table->lines ? table->lines[pass->row.row] : pass->row.row);
    sl_table_reader_complain(pass->reader, &pass->origin->bad_rows, pass->origin->name, place,
                             cause);
}

static bool is_empty(const sl_row *row, sl_role first, sl_role last)
{
    double number;
    for (sl_role role = first; role <= last; role++) {
        sl_cell_kind kind = sl_row_number(row, role, &number);
        if (kind != SL_CELL_EMPTY && kind != SL_CELL_NAN)
            return false;
    }
    return true;
}

static bool is_separator(const sl_row *row)
{
    double time, separator = row->plan->layout->separator;
    return separator && sl_row_number(row, SL_ROLE_TIME, &time) == SL_CELL_NUMBER &&
           time == separator;
}

static const char *band_of(const sl_row *row, char scratch[SL_CELL_SCRATCH])
{
    return *row->roles->band ? row->roles->band : sl_row_text(row, SL_ROLE_BAND, scratch);
}

/* False if memory runs out. */
static bool move_to(sl_table_pass *pass, const char *id)
{
    if (pass->curve && strcmp(id, pass->curve->object_id) == 0)
        return true;
    sl_named_curve *curve = pass->curve = sl_curve_set_get(&pass->reader->set, id);
    if (!curve || curve->last_table == pass->reader->tables)
        return curve != NULL;
    if (!sl_reserve((void *)&pass->touched, &pass->touched_capacity, pass->touched_count + 1,
                    sizeof *pass->touched))
        return false;
    pass->touched[pass->touched_count++] = (struct touched_curve){curve, curve->count};
    curve->last_table = pass->reader->tables;
    return true;
}

/* Starts the object that has the current row as its first, in a table with no ids. */
static bool start_object(sl_table_pass *pass)
{
    const sl_snana_head *head = pass->origin->head;
    size_t first = pass->row.row, count = pass->table->row_count;
    if (head && head->count) {
        while (pass->objects + 1 < head->count &&
               head->objects[pass->objects + 1].first_row <= first)
            pass->objects++;
        const sl_object_start *object = &head->objects[pass->objects];
        if (object->first_row == first && !sl_id_fault(object->id))
            return move_to(pass, object->id);
    }
    sl_row ahead = pass->row;
    while (first == 0 && ahead.row < count && !is_separator(&ahead))
        ahead.row++;
    if (first == 0 && ahead.row + 1 >= count)
        return move_to(pass, pass->origin->default_id);
    char number[24], id[SL_NAME_SIZE];
    snprintf(number, sizeof number, "%zu", pass->touched_count + 1);
    sl_name_with_suffix(pass->origin->default_id, number, id);
    return move_to(pass, id);
}

/* Counts a row that gives no point. */
static sl_row_reading read_point(sl_table_pass *pass, sl_band_name *band)
{
    const sl_row_reading none = {SL_GIVES_NOTHING};
    char scratch[SL_CELL_SCRATCH];
    size_t check = sl_row_failed_check(&pass->row);
    const char *system = sl_row_other_system(&pass->row, scratch);
    if (check < pass->plan->check_count) {
        pass->flagged[check]++;
    } else if (system && (band->band != SL_NO_BAND || band->mistaken_for != SL_NO_BAND)) {
        if (!pass->other_system.rows++)
            snprintf(pass->other_system.name, sizeof pass->other_system.name, "%s", system);
    } else if (band->band == SL_NO_BAND) {
        band->rows++;
    } else {
        sl_row_reading reading = sl_row_read(&pass->row, (starling_band)band->band);
        pass->no_brightness += reading.yield == SL_GIVES_NOTHING;
        pass->no_error += reading.yield == SL_GIVES_NO_ERROR;
        if (reading.yield == SL_GIVES_FAULT)
            bad_cell(pass, reading.role, reading.fault);
        return reading;
    }
    return none;
}

/* False if memory runs out. */
static bool read_row(sl_table_pass *pass)
{
    const sl_row *row = &pass->row;
    const sl_column *ids = row->roles->columns[SL_ROLE_ID];
    char id_scratch[SL_CELL_SCRATCH], band_scratch[SL_CELL_SCRATCH];
    if (is_separator(row)) {
        pass->curve = NULL;
        return true;
    }
    if (!ids && !pass->curve && !start_object(pass))
        return false;
    const char *name = band_of(row, band_scratch);
    if (pass->plan->wide ? is_empty(row, SL_ROLE_MAG, SL_ROLE_FLUX_ERR) &&
                               is_empty(row, SL_ROLE_LIMIT, SL_ROLE_LIMIT)
                         : (!*name || *row->roles->band) && is_empty(row, 0, SL_ROLE_COUNT - 1))
        return true;
    if (!*name) {
        if (pass->plan->layout->no_error == SL_NO_ERROR_IS_USUAL)
            pass->no_band++;
        else
            bad_cell(pass, SL_ROLE_BAND, "");
        return true;
    }
    sl_band_name *band = sl_band_map_get(&pass->bands, name);
    sl_row_reading reading = read_point(pass, band);
    bool is_point = reading.yield == SL_GIVES_POINT;
    bool is_limit = is_point && reading.point.kind == SL_KIND_LIMIT;

    if (ids) {
        const char *id = sl_cell_text(ids, row->row, id_scratch);
        if (!*id && is_limit && pass->only_id_row < pass->table->row_count)
            id = sl_cell_text(ids, pass->only_id_row, id_scratch);
        const char *fault = sl_id_fault(id);
        pass->no_id += fault && is_limit;
        if (fault && is_point && !is_limit)
            bad_cell(pass, SL_ROLE_ID, fault);
        if (fault)
            return true;
        if (!move_to(pass, id))
            return false;
    }
    pass->limits += is_limit;
    pass->odd_fluxes += reading.odd_flux;
    pass->measured += is_point && !is_limit;
    band->rows += is_point && !is_limit;
    return !is_point || sl_named_curve_add(pass->curve, reading.point);
}

/* Learns what only the rows can show, before any of them is added. */
static starling_status survey_rows(sl_table_pass *pass, sl_roles *roles, starling_error *err)
{
    const sl_table *table = pass->table;
    sl_row *row = &pass->row;
    row->roles = roles;
    for (sl_role role = SL_ROLE_TIME; role <= SL_ROLE_ZP; role++)
        if (role != SL_ROLE_BAND && roles->columns[role])
            row->marks |= sl_column_decimal_marks(roles->columns[role], table->row_count);
    char scratch[SL_CELL_SCRATCH];
    for (row->row = 0; row->row < table->row_count; row->row++)
        if (!is_separator(row))
            sl_band_map_get(&pass->bands, band_of(row, scratch));
    if (!pass->reader->choice.given[SL_ROLE_ID])
        SL_TRY(sl_doubt_ids(table, row, roles, err));
    if (roles->columns[SL_ROLE_ID])
        pass->only_id_row = sl_row_of_only_id(table, roles->columns[SL_ROLE_ID]);
    return sl_cross_check(pass, roles, err);
}

static void discount_repeats(sl_table_pass *pass)
{
    pass->limits -= pass->repeats.limits;
    for (size_t i = pass->bands.count; i-- > 0;) {
        sl_band_name *name = &pass->bands.names[i];
        if (name->band == SL_NO_BAND)
            continue;
        size_t rows = SL_MIN(name->rows, pass->repeats.measured[name->band]);
        name->rows -= rows;
        pass->repeats.measured[name->band] -= rows;
    }
}

static starling_status add_rows(sl_table_pass *pass, starling_error *err)
{
    sl_plan *plan = pass->plan;
    if (plan->layout->bands)
        SL_TRY(sl_band_aliases_parse(&pass->layout_bands, plan->layout->bands, err));
    for (size_t view = 0; view < plan->view_count; view++)
        SL_TRY(survey_rows(pass, &plan->views[view], err));
    sl_band_map_settle(&pass->bands);

    pass->reader->tables++;
    bool added = pass->table->row_count || plan->views[0].columns[SL_ROLE_ID] ||
                 move_to(pass, pass->origin->default_id);
    for (pass->row.row = 0; added && pass->row.row < pass->table->row_count; pass->row.row++)
        for (size_t view = 0; added && view < plan->view_count; view++) {
            pass->row.roles = &plan->views[view];
            added = read_row(pass);
        }
    for (size_t i = 0; added && i < pass->touched_count; i++)
        added = sl_drop_repeats(pass->touched[i].curve, pass->touched[i].first_new,
                                pass->origin->follows_sibling, &pass->repeats);
    discount_repeats(pass);
    pass->reader->points += pass->measured;
    sl_summarise_pass(pass);
    return added && !pass->reader->account.failed ? STARLING_OK : sl_out_of_memory(err);
}

starling_status sl_table_reader_add_planned(sl_table_reader *reader, const sl_table *table,
                                            sl_plan *plan, sl_table_origin *origin,
                                            starling_error *err)
{
    sl_table_pass pass = {reader, table, origin, plan, .row = {plan}};
    pass.bands.aliases[0] = &reader->choice.bands;
    pass.bands.aliases[1] = &pass.layout_bands;
    starling_status status = add_rows(&pass, err);
    free(pass.touched);
    return status;
}

starling_status sl_table_reader_add(sl_table_reader *reader, const sl_table *table,
                                    const char *name, const char *default_id, starling_error *err)
{
    sl_plan plan;
    SL_TRY(sl_plan_table(&reader->choice, table, &plan, err));
    return sl_table_reader_add_planned(reader, table, &plan, &(sl_table_origin){name, default_id},
                                       err);
}

void sl_table_reader_free(sl_table_reader *reader)
{
    sl_curve_set_free(&reader->set);
    sl_account_free(&reader->account);
    tdestroy(reader->files, free);
    reader->files = NULL;
}
