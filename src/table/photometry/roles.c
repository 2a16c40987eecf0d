#include "table/photometry/roles.h"

#include "base/buffer.h"
#include "table/photometry/bands.h"
#include "table/photometry/zero_point.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct {
    const sl_column_choice *choice;
    const sl_table *table;
    const sl_layout *layout;
    sl_headings headings;
    bool by_parts; /* whether a magnitude or a flux may have a name that no list holds */
    const sl_heading *found[SL_ROLE_COUNT];
} assignment;

static bool is_value(sl_role role) { return role == SL_ROLE_MAG || role == SL_ROLE_FLUX; }
static bool is_error(sl_role role) { return role == SL_ROLE_MAG_ERR || role == SL_ROLE_FLUX_ERR; }

static int chosen_rank(const assignment *self, sl_role role, const sl_heading *heading)
{
    const char *name = heading->column->name, *chosen = self->choice->names[role];
    if (*name && strcasecmp(name, chosen) == 0)
        return strcmp(name, chosen) != 0;
    bool counted =
        self->table->format && heading->position == sl_chosen_position(self->choice, role);
    return counted ? 2 : SL_UNSUITED;
}

static bool has_error(sl_headings headings, const sl_heading *value)
{
    for (size_t i = 0; i < headings.count; i++)
        if (sl_names_error_of(headings.items[i].word, value->word))
            return true;
    return false;
}

/* Best is an error that is named after its value, and worst one that could be any value's. */
static int error_rank(const assignment *self, sl_role role, const sl_heading *heading)
{
    const sl_heading *value = self->found[role - 1];
    if (!value)
        return SL_UNSUITED;
    if (sl_names_error_of(heading->word, value->word))
        return 0;
    if (sl_word_rank(role, heading->word) == 0)
        return 1;
    return sl_word_position(heading->word, sl_bare_errors) >= 0 ? 2 : SL_UNSUITED;
}

static int rank(const assignment *self, sl_role role, const sl_heading *heading)
{
    if (self->choice->given[role])
        return chosen_rank(self, role, heading);
    const char *pinned = self->layout->columns[role];
    int suits =
        is_error(role) ? error_rank(self, role, heading) : sl_word_rank(role, heading->word);
    if (pinned && (!*pinned || sl_word_position(heading->word, pinned) >= 0))
        suits = *pinned ? -1 : SL_UNSUITED;
    if (is_value(role) && suits == SL_BY_PARTS &&
        !(self->by_parts && has_error(self->headings, heading)))
        return SL_UNSUITED;
    for (sl_role other = 0; other < SL_ROLE_COUNT && suits < SL_UNSUITED; other++)
        if (self->choice->given[other] && chosen_rank(self, other, heading) < SL_UNSUITED)
            return SL_UNSUITED;
    /* redback has a "time" and a "time (days)". */
    bool qualified = role == SL_ROLE_TIME && strpbrk(heading->column->name, "([");
    return suits < SL_UNSUITED ? 2 * suits + qualified : SL_UNSUITED;
}

static starling_status find(assignment *self, sl_role role, starling_error *err)
{
    const sl_heading *found = NULL, *rival = NULL;
    int best = SL_UNSUITED;
    for (size_t i = 0; i < self->headings.count; i++) {
        int suits = rank(self, role, &self->headings.items[i]);
        if (suits < best) {
            found = &self->headings.items[i];
            rival = NULL;
            best = suits;
        } else if (suits == best && found) {
            rival = &self->headings.items[i];
        }
    }
    self->found[role] = found;
    if (!rival || role >= SL_ROLE_STATUS)
        return STARLING_OK;
    const char *key = sl_role_table[role].key;
    if (strcmp(rival->column->name, found->column->name) == 0)
        return sl_fail(err, STARLING_BAD_INPUT, "two columns are named '%s': rename one",
                       rival->column->name);
    return sl_fail(err, STARLING_BAD_INPUT,
                   "both '%s' and '%s' could be the %s column: choose with --columns %s=NAME",
                   found->column->name, rival->column->name, key, key);
}

static starling_status lacks(const assignment *self, sl_role role, starling_error *err)
{
    const sl_table *table = self->table;
    const char *key = sl_role_table[role].key;
    sl_buffer names = {0};
    for (size_t i = 0; i < table->column_count && names.size < 300; i++)
        sl_buffer_printf(&names, "%s%.40s", i ? ", " : "", table->columns[i].name);
    sl_buffer_text(&names, names.size < 300 ? "" : " ...");
    const char *list = sl_buffer_string(&names);
    if (self->choice->names[role][0])
        sl_error_set(err, STARLING_BAD_INPUT, "no column is named '%s' (the columns are: %s)",
                     self->choice->names[role], list);
    else if (is_value(role))
        sl_error_set(err, STARLING_BAD_INPUT,
                     "found no mag or flux column: name fluxes with --columns "
                     "flux=NAME,flux_err=NAME, or magnitudes with mag=NAME,mag_err=NAME (the "
                     "columns are: %s)",
                     list);
    else
        sl_error_set(err, STARLING_BAD_INPUT,
                     "found no %s column: name it with --columns %s=NAME%s (the columns are: %s)",
                     key, key, role == SL_ROLE_BAND ? ", or give all rows one, as in band=r" : "",
                     list);
    sl_buffer_free(&names);
    return STARLING_BAD_INPUT;
}

/* Naming one of mag and flux rules out the other. */
static starling_status find_brightness(assignment *self, starling_error *err)
{
    bool mag = self->choice->names[SL_ROLE_MAG][0], flux = self->choice->names[SL_ROLE_FLUX][0];
    for (sl_role role = SL_ROLE_MAG; role <= SL_ROLE_FLUX_ERR; role++)
        if (role <= SL_ROLE_MAG_ERR ? mag || !flux : flux || !mag)
            SL_TRY(find(self, role, err));
    return STARLING_OK;
}

static bool is_whole(const assignment *self, sl_role value)
{
    return self->found[value] && self->found[value + 1];
}

/* A table of non-detections has limits, and nothing that could be a measurement. */
static bool holds_only_limits(const assignment *self)
{
    const sl_heading *limit = self->found[SL_ROLE_LIMIT];
    for (size_t i = 0; limit && i < self->headings.count; i++)
        if (&self->headings.items[i] != limit &&
            sl_word_contains(self->headings.items[i].word, "mag flux fnu jy err unc sig count"))
            return false;
    return limit != NULL;
}

/* Leaves each of flux and mag with its error or with nothing. */
static starling_status settle_brightness(assignment *self, starling_error *err)
{
    const sl_heading **found = self->found;
    bool mag = is_whole(self, SL_ROLE_MAG), flux = is_whole(self, SL_ROLE_FLUX);
    if (!mag && !flux && !holds_only_limits(self)) {
        sl_role missing = found[SL_ROLE_FLUX] ? SL_ROLE_FLUX_ERR : SL_ROLE_MAG;
        return lacks(self, found[SL_ROLE_MAG] ? SL_ROLE_MAG_ERR : missing, err);
    }
    if (mag && flux && found[SL_ROLE_MAG_ERR] == found[SL_ROLE_FLUX_ERR])
        return sl_fail(err, STARLING_BAD_INPUT,
                       "'%s' could be the error of '%s' or of '%s': choose with --columns mag=NAME "
                       "or flux=NAME",
                       found[SL_ROLE_MAG_ERR]->column->name, found[SL_ROLE_MAG]->column->name,
                       found[SL_ROLE_FLUX]->column->name);
    if (!mag)
        found[SL_ROLE_MAG] = found[SL_ROLE_MAG_ERR] = NULL;
    if (!flux)
        found[SL_ROLE_FLUX] = found[SL_ROLE_FLUX_ERR] = NULL;
    return STARLING_OK;
}

static bool is_a_band(const char *name)
{
    sl_band_map map = {0};
    return strlen(name) < SL_WORD_SIZE && strspn(name, "0123456789") == 0 &&
           sl_band_map_get(&map, name)->band != SL_NO_BAND;
}

static starling_status assign(assignment *self, sl_roles *roles, starling_error *err)
{
    const sl_column_choice *choice = self->choice;
    for (sl_role role = 0; role < SL_ROLE_COUNT; role++)
        if (!is_value(role) && !is_error(role))
            SL_TRY(find(self, role, err));
    SL_TRY(find_brightness(self, err));
    self->by_parts = !is_whole(self, SL_ROLE_MAG) && !is_whole(self, SL_ROLE_FLUX);
    if (self->by_parts)
        SL_TRY(find_brightness(self, err));
    if (!self->found[SL_ROLE_BAND] && is_a_band(choice->names[SL_ROLE_BAND]))
        memcpy(roles->band, choice->names[SL_ROLE_BAND], SL_WORD_SIZE);

    for (sl_role role = 0; role < SL_ROLE_COUNT; role++) {
        double number;
        bool needed = choice->names[role][0] || role == SL_ROLE_TIME || role == SL_ROLE_BAND;
        if (role == SL_ROLE_BAND)
            needed = !*roles->band;
        if (role == SL_ROLE_ZP)
            needed &=
                sl_text_number(choice->names[role], SL_DECIMAL_POINT, &number) != SL_CELL_NUMBER;
        if (needed && !self->found[role])
            return lacks(self, role, err);
    }
    SL_TRY(settle_brightness(self, err));
    for (sl_role role = 0; role < SL_ROLE_COUNT; role++)
        roles->columns[role] = self->found[role] ? self->found[role]->column : NULL;
    return sl_settle_units(choice, self->table, self->layout, self->found, roles, err);
}

/* The columns of one band under their roles' words, then those that belong to no band. */
static sl_headings band_view(sl_headings all, char band, sl_heading *items)
{
    sl_headings view = {items};
    for (int own = 1; own >= 0; own--) {
        sl_headings owned = view;
        for (size_t i = 0; i < all.count; i++) {
            sl_heading heading = all.items[i];
            if (sl_split_band(heading.column->name, heading.word) != (own ? band : '\0'))
                continue;
            bool shadowed = sl_word_rank(SL_ROLE_TIME, heading.word) < SL_UNSUITED &&
                            sl_heading_called(owned, sl_role_table[SL_ROLE_TIME].names);
            if (own || (!shadowed && sl_word_position(heading.word, sl_bare_errors) < 0))
                items[view.count++] = heading;
        }
    }
    return view;
}

/* Gives no views unless the table has columns for each band. */
static starling_status plan_wide(const assignment *whole, sl_plan *plan, starling_error *err)
{
    char bands[SL_MAX_BAND_COLUMNS + 1] = "", word[SL_WORD_SIZE];
    for (const sl_heading *at = whole->headings.items;
         at < whole->headings.items + whole->headings.count; at++) {
        if (sl_word_rank(SL_ROLE_BAND, at->word) < SL_BY_PARTS ||
            sl_word_rank(SL_ROLE_MAG, at->word) == 0 || sl_word_rank(SL_ROLE_FLUX, at->word) == 0)
            return STARLING_OK;
        char band = sl_split_band(at->column->name, word);
        if (band && !strchr(bands, band) &&
            (!sl_word_rank(SL_ROLE_MAG, word) || !sl_word_rank(SL_ROLE_FLUX, word)))
            bands[strlen(bands)] = band;
    }
    sl_heading *items = calloc(whole->headings.count + 1, sizeof *items);
    starling_status status = items ? STARLING_OK : sl_out_of_memory(err);
    for (const char *band = bands; *band && status == STARLING_OK; band++) {
        assignment one = *whole;
        one.headings = band_view(whole->headings, *band, items);
        /* Without an error it is something else, such as a redshift z. */
        if (!sl_heading_called(one.headings, "err") &&
            !sl_heading_called(one.headings, sl_role_table[SL_ROLE_MAG_ERR].names) &&
            !sl_heading_called(one.headings, sl_role_table[SL_ROLE_FLUX_ERR].names))
            continue;
        sl_roles *roles = &plan->views[plan->view_count++];
        roles->band[0] = *band;
        status = assign(&one, roles, err);
    }
    free(items);
    plan->wide = plan->view_count > 0;
    return status;
}

starling_status sl_plan_table(const sl_column_choice *choice, const sl_table *table, sl_plan *plan,
                              starling_error *err)
{
    assignment self = {choice, table, .headings = sl_headings_of(table)};
    if (!self.headings.items)
        return sl_out_of_memory(err);
    self.layout = sl_layout_of(self.headings, table->keys, table->key_count);
    *plan = (sl_plan){.layout = self.layout};
    for (const sl_quality_rule *rule = sl_quality_rules; rule->column && !choice->keep_flagged;
         rule++) {
        const sl_heading *heading = sl_heading_called(self.headings, rule->column);
        if (heading && sl_headings_include(self.headings, rule->beside) &&
            plan->check_count < SL_MAX_QUALITY_CHECKS) {
            plan->checks[plan->check_count].rule = rule;
            plan->checks[plan->check_count++].column = heading->column;
        }
    }
    bool named = choice->names[SL_ROLE_BAND][0] || choice->names[SL_ROLE_MAG][0] ||
                 choice->names[SL_ROLE_FLUX][0];
    starling_status status = named ? STARLING_OK : plan_wide(&self, plan, err);
    if (status == STARLING_OK && !plan->wide)
        status = assign(&self, &plan->views[plan->view_count++], err);
    free(self.headings.items);
    return status;
}

bool sl_plan_reads(const sl_plan *plan, const sl_column *column)
{
    bool read = false;
    for (size_t view = 0; view < plan->view_count; view++)
        for (sl_role role = 0; role < SL_ROLE_COUNT; role++)
            read |= plan->views[view].columns[role] == column;
    for (size_t i = 0; i < plan->check_count; i++)
        read |= plan->checks[i].column == column;
    return read;
}
