#include "report/page.h"

#include "base/path.h"
#include "base/text.h"
#include "files/whole_file.h"
#include "report/entries.h"

#include <inttypes.h>
#include <string.h>

extern const char sl_asset_report_html[], sl_asset_report_css[], sl_asset_plot_css[];
extern const char sl_asset_elements_js[], sl_asset_astronomy_js[], sl_asset_candidates_js[],
    sl_asset_stamps_js[], sl_asset_rows_js[], sl_asset_list_js[], sl_asset_scanning_js[],
    sl_asset_exports_js[], sl_asset_overview_js[];

static const char *const scripts[] = {
    sl_asset_elements_js, sl_asset_astronomy_js, sl_asset_candidates_js,
    sl_asset_stamps_js,   sl_asset_rows_js,      sl_asset_list_js,
    sl_asset_scanning_js, sl_asset_exports_js,   sl_asset_overview_js};

/* The candidates may take this much between them, which the usual ones are far from. Where very
 * long light curves use it up, the last go without pictures. */
enum { BYTES_PER_CANDIDATE = 22000, LEAST_BUDGET = 500 * BYTES_PER_CANDIDATE };

static const char page_start[] = "<!DOCTYPE html>\n<!-- Written by starling report. -->\n";

static bool is_page(const char *path) { return sl_file_starts_with(path, page_start); }

static void write_text(sl_buffer *out, const char *key, const char *text)
{
    sl_buffer_printf(out, "\"%s\":", key);
    sl_buffer_json_string(out, text, strlen(text));
    sl_buffer_text(out, ",");
}

static void write_number(sl_buffer *out, const char *key, double value)
{
    sl_buffer_printf(out, "\"%s\":", key);
    sl_buffer_json_number(out, value);
    sl_buffer_text(out, ",");
}

static void write_counts(sl_buffer *out, const uint64_t *counts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        sl_buffer_printf(out, "%c%" PRIu64, i ? ',' : '[', counts[i]);
    sl_buffer_text(out, "]");
}

static void write_overview(sl_buffer *out, const sl_digest *digest, const sl_schema *schema)
{
    write_number(out, "alerts", (double)digest->alerts);
    write_number(out, "scored", (double)digest->scored);
    write_number(out, "fitted", (double)digest->fitted);
    write_number(out, "rocks", (double)digest->rocks);
    write_number(out, "stars", (double)digest->stars);
    write_number(out, "likely_transients", (double)digest->likely_transients);
    write_number(out, "first_jd", digest->first_jd);
    write_number(out, "last_jd", digest->last_jd);
    sl_buffer_printf(out, "\"untrained\":%s,\"reasons\":{", digest->untrained ? "true" : "false");
    for (int reason = 0; reason < SL_REASON_COUNT; reason++)
        sl_buffer_printf(out, "%s\"%s\":%" PRIu64, reason ? "," : "", sl_reason_names[reason],
                         digest->reasons[reason]);
    sl_buffer_text(out, "},\"histograms\":{");
    for (int model = 0; model < schema->model_count; model++) {
        sl_buffer_text(out, model ? "," : "");
        sl_buffer_json_string(out, schema->models[model], strlen(schema->models[model]));
        sl_buffer_text(out, ":");
        write_counts(out, digest->histograms[model], SL_SCORE_BINS);
    }
    sl_buffer_text(out, "},\"sky\":");
    for (int row = 0; row < SL_SKY_ROWS; row++) {
        sl_buffer_text(out, row ? "," : "[");
        write_counts(out, digest->sky[row], SL_SKY_COLUMNS);
    }
    sl_buffer_text(out, "],");
}

static void write_candidates(sl_buffer *out, sl_ranking ranking, const sl_schema *schema)
{
    sl_buffer_text(out, "\"columns\":[");
    for (int i = 0; i < schema->column_count; i++) {
        sl_buffer_text(out, i ? "," : "");
        sl_buffer_json_string(out, schema->columns[i]->flat, strlen(schema->columns[i]->flat));
    }
    size_t room = SL_MAX(ranking.count * BYTES_PER_CANDIDATE, LEAST_BUDGET), left_out = 0;
    sl_buffer_text(out, "],\"candidates\":[");
    for (size_t i = 0; i < ranking.count; i++) {
        const sl_listed *listed = ranking.items[i];
        sl_buffer_printf(out, "%s\n{\"candid\":\"%" PRId64 "\",\"factors\":[%.2f,%.2f,%.2f],",
                         i ? "," : "", listed->result.candid, listed->rank.transient,
                         listed->rank.young, listed->rank.bright);
        if (listed->pictures.size > room) {
            left_out++;
        } else if (listed->pictures.size) {
            room -= listed->pictures.size;
            sl_buffer_text(out, "\"pictures\":");
            sl_buffer_append(out, listed->pictures.data, listed->pictures.size);
            sl_buffer_text(out, ",");
        }
        sl_buffer_text(out, "\"values\":");
        sl_buffer_append(out, listed->values.data, listed->values.size);
        sl_buffer_text(out, "}");
    }
    sl_buffer_printf(out, "],\"pictures_left_out\":%zu", left_out);
}

static void write_site(sl_buffer *out, const sl_site *site)
{
    sl_buffer_text(out, "\"site\":{");
    write_number(out, "latitude", site->latitude);
    write_number(out, "longitude", site->longitude);
    sl_buffer_printf(out, "\"name\":\"%s\"},", site->name);
}

void sl_page_compose(sl_buffer *out, const sl_page *page, sl_digest *digest)
{
    sl_ranking ranking = sl_shortlist_ranking(digest->shortlist);
    out->failed |= !sl_entries_make(ranking, digest->schema, page->threads);
    const char *body = strstr(sl_asset_report_html, "</head>");
    sl_buffer_printf(out, "%s%.*s<style>\n%s%s</style>\n%s", page_start,
                     (int)(body - sl_asset_report_html), sl_asset_report_html, sl_asset_plot_css,
                     sl_asset_report_css, body);
    sl_buffer_text(out, "<script id=\"night\" type=\"application/json\">{");
    write_text(out, "name", page->source);
    write_text(out, "version", STARLING_VERSION);
    write_text(out, "device", page->device);
    write_text(out, "note", page->note);
    sl_buffer_text(out, page->stream ? "\"stream\":true," : "");
    if (page->site.name)
        write_site(out, &page->site);
    write_overview(out, digest, digest->schema);
    write_candidates(out, ranking, digest->schema);
    sl_buffer_text(out, "}</script>\n<script>\n");
    for (size_t i = 0; i < SL_COUNT(scripts); i++)
        sl_buffer_text(out, scripts[i]);
    sl_buffer_text(out, "</script>\n");
}

starling_status sl_page_check(const sl_page *page, starling_error *err)
{
    sl_whole_file trial;
    SL_TRY(sl_whole_file_begin(&trial, page->path, is_page, err));
    (void)sl_whole_file_end(&trial, STARLING_CANCELLED, NULL);
    return STARLING_OK;
}

starling_status sl_page_save(const sl_page *page, const sl_buffer *html, starling_error *err)
{
    return html->failed ? sl_out_of_memory(err)
                        : sl_whole_file_write(page->path, is_page, sl_buffer_bytes(html), err);
}
