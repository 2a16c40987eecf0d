/* The words in which a table's reading is accounted for. */
#include "table/photometry/pass.h"

#include <string.h>

static void describe_columns(const sl_plan *plan, sl_buffer *text)
{
    const sl_roles *first = plan->views;
    for (sl_role role = 0; role < SL_ROLE_RA; role++) {
        for (const sl_roles *view = first; view < first + plan->view_count; view++) {
            const sl_column *column = view->columns[role];
            if (view == first && column)
                sl_buffer_printf(text, "%s%s=%.40s", text->size ? ", " : "",
                                 sl_role_table[role].key, column->name);
            else if (column && column != first->columns[role])
                sl_buffer_printf(text, " %.40s", column->name);
        }
    }
    if (first->columns[SL_ROLE_TIME] && strcasestr(first->columns[SL_ROLE_TIME]->name, "tai"))
        sl_buffer_text(text, "; times from TAI to UTC");
    if (!first->columns[SL_ROLE_FLUX])
        sl_buffer_text(text, first->vega ? "; Vega magnitudes" : "; AB magnitudes");
    else if (first->columns[SL_ROLE_ZP])
        sl_buffer_text(text, "; fluxes at each row's zero point");
    else
        sl_buffer_printf(text, "; fluxes at zero point %.4g%s, %s", first->flux_zp,
                         fabs(first->flux_zp - 23.9) < 1e-9   ? " (uJy)"
                         : fabs(first->flux_zp - 31.4) < 1e-9 ? " (nJy)"
                                                              : "",
                         first->zp_source);
    if (first->unused_flux)
        sl_buffer_printf(text, ", as '%.40s' has no zero point", first->unused_flux->name);
}

static void start_entry(const sl_table_pass *pass)
{
    sl_buffer kind = {0}, columns = {0};
    sl_buffer_text(&kind, pass->table->format ? pass->table->format : "a table in memory");
    if (pass->plan->layout->name)
        sl_buffer_printf(&kind, ", in the layout of %s", pass->plan->layout->name);
    sl_buffer_text(&kind, pass->plan->wide ? ", with columns for each band" : "");
    describe_columns(pass->plan, &columns);
    sl_account_start(&pass->reader->account, pass->origin->name, sl_buffer_string(&kind),
                     sl_buffer_string(&columns));
    sl_buffer_free(&kind);
    sl_buffer_free(&columns);
}

static void count_bands(const sl_table_pass *pass, sl_account *account)
{
    sl_buffer others = {0};
    size_t other_rows = 0;
    for (const sl_band_name *at = pass->bands.names; at < pass->bands.names + pass->bands.count;
         at++) {
        if (at->mistaken_for != SL_NO_BAND)
            sl_account_add(account, SL_TALLY_WARNING, at->rows,
                           "left out: beside the other bands, '%s' is not taken for %s; if it is "
                           "that band, in AB magnitudes, say --bands %s=%s",
                           at->name, sl_band_names[at->mistaken_for], at->name,
                           sl_band_names[at->mistaken_for]);
        else if (at->band != SL_NO_BAND && strcmp(at->name, sl_band_names[at->band]) == 0)
            sl_account_add(account, SL_TALLY_USED, at->rows, "%s", at->name);
        else if (at->band != SL_NO_BAND)
            sl_account_add(account, SL_TALLY_USED, at->rows, "%s ('%s')", sl_band_names[at->band],
                           at->name);
        else if (at->rows) {
            if (others.size < 120)
                sl_buffer_printf(&others, "%s%s", others.size ? ", " : "", at->name);
            other_rows += at->rows;
        }
    }
    sl_account_add(account, SL_TALLY_WARNING, other_rows,
                   "left out: in bands that starling does not use (%s%s); --bands NAME=BAND takes "
                   "another name for one of u, g, r, i, z, y, c and o",
                   sl_buffer_string(&others), others.size < 120 ? "" : " ...");
    sl_buffer_free(&others);
}

static void count_flagged(const sl_table_pass *pass, sl_account *account)
{
    for (size_t i = 0; i < pass->plan->check_count; i++)
        sl_account_add(account, SL_TALLY_WARNING, pass->flagged[i],
                       "left out: bad quality, with %s; --keep-flagged keeps such rows",
                       pass->plan->checks[i].rule->fault);
}

void sl_summarise_pass(const sl_table_pass *pass)
{
    sl_account *account = &pass->reader->account;
    start_entry(pass);
    count_bands(pass, account);
    sl_account_add(account, SL_TALLY_USED, pass->limits, "with an upper limit");
    sl_account_add(account, SL_TALLY_NOTE, pass->no_brightness, "left out: no brightness");
    sl_account_add(account, SL_TALLY_NOTE, pass->repeats.remeasured,
                   "left out: another table has a measurement of the same exposure");
    count_flagged(pass, account);
    sl_account_add(account, SL_TALLY_WARNING, pass->no_error,
                   "left out: a magnitude with no error");
    sl_account_add(account, SL_TALLY_WARNING, pass->no_band, "left out: no band");
    sl_account_add(account, SL_TALLY_WARNING, pass->no_id, "left out: a limit with no object's id");
    sl_account_add(account, SL_TALLY_WARNING, pass->other_system.rows,
                   "left out: the magnitude system is %s, not AB", pass->other_system.name);
    sl_account_add(account, SL_TALLY_WARNING, pass->repeats.identical,
                   "left out: repeats of other rows");
    sl_account_add(account, SL_TALLY_WARNING, pass->odd_fluxes,
                   "with a flux that is unusable or disagrees with the magnitude, which is used");
    if (pass->disagreement.rows)
        sl_account_add(account, SL_TALLY_WARNING, pass->disagreement.rows,
                       "with a flux ('%.40s') and a magnitude ('%.40s') that disagree by %.1f mag; "
                       "the %s are used",
                       pass->disagreement.flux->name, pass->disagreement.mag->name,
                       fabs(pass->disagreement.mags),
                       pass->reader->choice.given[SL_ROLE_ZP] ? "fluxes" : "magnitudes");
    if (!pass->measured && !pass->origin->has_siblings)
        sl_account_add(account, SL_TALLY_WARNING, pass->limits,
                       "with an upper limit, and none with a measurement");
}
