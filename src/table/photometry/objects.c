#include "table/photometry/objects.h"

#include "base/path.h"
#include "base/text.h"
#include "table/encoding.h"
#include "table/photometry/bands.h"

#include <stdio.h>
#include <string.h>

#define SAME_STAR_ARCSEC 5.0

/* Whether one of the first few values comes again, as no row's own id would. */
static bool repeats(const sl_column *column, size_t row_count)
{
    char scratch[2][SL_CELL_SCRATCH];
    for (size_t row = 1; row < row_count; row++) {
        const char *text = sl_cell_text(column, row, scratch[0]);
        for (size_t early = 0; early < SL_MIN(row, 8); early++)
            if (strcmp(text, sl_cell_text(column, early, scratch[1])) == 0)
                return true;
    }
    return row_count < 2;
}

static bool is_called(const sl_column *column, const char *words)
{
    char word[SL_WORD_SIZE] = "";
    if (column)
        sl_name_simplify(column->name, word);
    return sl_word_position(word, words) >= 0;
}

/* With its ids set aside, only the positions can show that an IRSA table holds several stars. */
static starling_status check_one_star(const sl_table *table, sl_row *row, starling_error *err)
{
    double first_ra = NAN, first_dec = NAN, ra, dec;
    for (row->row = 0; row->row < table->row_count; row->row++) {
        if (sl_row_number(row, SL_ROLE_RA, &ra) != SL_CELL_NUMBER ||
            sl_row_number(row, SL_ROLE_DEC, &dec) != SL_CELL_NUMBER)
            continue;
        if (isnan(first_ra)) {
            first_ra = ra;
            first_dec = dec;
        }
        double arcsec =
            3600 * hypot(remainder(ra - first_ra, 360) * cos(dec * M_PI / 180), dec - first_dec);
        if (arcsec > SAME_STAR_ARCSEC)
            return sl_fail(
                err, STARLING_BAD_INPUT,
                "rows lie %.0f arcsec apart, and 'oid' differs between one star's bands: "
                "save one star to a file, or add an object_id column",
                arcsec);
    }
    return STARLING_OK;
}

starling_status sl_doubt_ids(const sl_table *table, sl_row *row, sl_roles *roles,
                             starling_error *err)
{
    const sl_column *ids = roles->columns[SL_ROLE_ID];
    if (!ids || !table->row_count)
        return STARLING_OK;
    bool by_band = is_called(ids, "oid") && is_called(roles->columns[SL_ROLE_BAND], "filtercode");
    bool rare = is_called(ids, sl_role_table[SL_ROLE_ID].rarer_names);
    double number;
    /* A column "SN" may be a signal-to-noise ratio, and is only needed if it parts the rows. */
    if (by_band || ((rare || is_called(ids, "id sourceid")) && !repeats(ids, table->row_count)) ||
        (rare && (sl_cell_number(ids, 0, 0, &number) != SL_CELL_OTHER ||
                  sl_row_of_only_id(table, ids) < table->row_count)))
        roles->columns[SL_ROLE_ID] = NULL;
    return by_band ? check_one_star(table, row, err) : STARLING_OK;
}

size_t sl_row_of_only_id(const sl_table *table, const sl_column *ids)
{
    char scratch[2][SL_CELL_SCRATCH];
    size_t first = table->row_count;
    for (size_t row = 0; row < table->row_count; row++) {
        const char *id = sl_cell_text(ids, row, scratch[0]);
        if (*id && first == table->row_count)
            first = row;
        else if (*id && strcmp(id, sl_cell_text(ids, first, scratch[1])) != 0)
            return table->row_count;
    }
    return first;
}

/* Outputs hold only UTF-8, so ids in another encoding could become one. */
const char *sl_id_fault(const char *id)
{
    _Static_assert(SL_NAME_SIZE == 64, "the message states the limit");
    if (!*id || strnlen(id, SL_NAME_SIZE) == SL_NAME_SIZE)
        return "which is over the limit of 63 bytes";
    return sl_is_utf8(id) ? NULL : "which is not UTF-8: " SL_ENCODING_ADVICE("CP1252");
}

void sl_name_with_suffix(const char *base, const char *suffix, char id[SL_NAME_SIZE])
{
    snprintf(id, SL_NAME_SIZE, "%.*s-%.20s", SL_NAME_SIZE - 22, base, suffix);
    sl_text_for_terminal(id); /* valid UTF-8, so that what differs here differs in the output */
}

void sl_name_after_file(const sl_curve_set *set, const char *path, char id[SL_NAME_SIZE])
{
    const char *name = sl_file_name(path);
    size_t length = strlen(name);
    length -= length > 3 && sl_path_ends_with(name, length, ".gz") ? 3 : 0;
    const char *dot = memrchr(name, '.', length);
    char base[SL_NAME_SIZE], suffix[24];
    snprintf(base, sizeof base, "%.*s", (int)(dot && dot > name ? (size_t)(dot - name) : length),
             name);
    memcpy(id, base, SL_NAME_SIZE);
    sl_text_for_terminal(id);
    for (size_t number = set->count; sl_curve_set_find(set, id);) {
        snprintf(suffix, sizeof suffix, "%zu", ++number);
        sl_name_with_suffix(base, suffix, id);
    }
}

/* The parts of one object's photometry, as services name them. */
static bool names_a_section(const char *word)
{
    return sl_word_contains(word, "cand detect forced phot source limit lightcurve hist alert") ||
           sl_word_position(word, "data results items lc fp obs observations") >= 0;
}

/* The last part of the table's place that may name an object. False if there is none. */
static bool object_in_place(const char *place, char part[SL_NAME_SIZE])
{
    for (const char *end = place + strlen(place), *start; end > place;
         end = start - (start > place)) {
        const char *slash = memrchr(place, '/', (size_t)(end - place));
        start = slash ? slash + 1 : place;
        snprintf(part, SL_NAME_SIZE, "%.*s", (int)(end - start), start);
        char word[SL_WORD_SIZE];
        sl_squeeze(part, strlen(part), word);
        sl_band_map bands = {0};
        bool numbered = strpbrk(part, "0123456789") != NULL;
        if (numbered ||
            (!names_a_section(word) && sl_band_map_get(&bands, part)->band == SL_NO_BAND))
            return true;
    }
    return false;
}

void sl_name_after_table(const sl_table_file *file, const char *file_id, char id[SL_NAME_SIZE])
{
    /* A lone table keeps its file's name, unless a service wrote the object's. A mere "name" could
     * be the same in files of different objects. */
    const char *named = NULL;
    int best = SL_RARER;
    for (size_t i = 0; i < file->key_count; i++) {
        const char *value = file->keys[i].value;
        char word[SL_WORD_SIZE];
        sl_name_simplify(file->keys[i].name, word);
        int rank = sl_word_rank(SL_ROLE_ID, word);
        bool vague = sl_word_position(word, "name id target object") >= 0;
        bool heads = strncmp(file->place, value, strlen(value)) == 0 && strchr(file->place, '/');
        bool trusted = file->several || (strcmp(file->format, "JSON") == 0 && (!vague || heads));
        if (rank < best && trusted && !sl_id_fault(value)) {
            named = value;
            best = rank;
        }
    }
    char part[SL_NAME_SIZE];
    if (named || !file->several || !object_in_place(file->place, part))
        snprintf(id, SL_NAME_SIZE, "%s", named ? named : file_id);
    else if (!strpbrk(part, "0123456789") ||
             (!part[strspn(part, "0123456789")] && strlen(part) < 8))
        sl_name_with_suffix(file_id, part, id);
    else
        snprintf(id, SL_NAME_SIZE, "%s", part);
    sl_text_for_terminal(id);
}
