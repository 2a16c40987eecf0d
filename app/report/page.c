#include "report/page.h"

#include "base/path.h"
#include "base/text.h"
#include "results/rows.h"

#include <inttypes.h>
#include <string.h>

extern const char sl_asset_report_html[], sl_asset_report_css[], sl_asset_plot_css[];
extern const char sl_asset_overview_js[], sl_asset_candidates_js[], sl_asset_elements_js[];

/* The candidates may take this much between them, which the usual ones are far from. Where very
 * long light curves use it up, the last go without pictures. */
enum { BYTES_PER_CANDIDATE = 22000, LEAST_BUDGET = 500 * BYTES_PER_CANDIDATE };

static const char page_start[] = "<!DOCTYPE html>\n<!-- Written by starling report. -->\n";

bool sl_is_page(const char *path) { return sl_file_starts_with(path, page_start); }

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

static void write_candidates(sl_buffer *out, const sl_digest *digest, const sl_schema *schema)
{
    size_t room = SL_MAX(digest->candidate_count * BYTES_PER_CANDIDATE, LEAST_BUDGET), left_out = 0;
    sl_buffer_text(out, "\"candidates\":[");
    for (size_t i = 0; i < digest->candidate_count; i++) {
        const sl_report_candidate *candidate = &digest->candidates[i];
        /* JavaScript's numbers cannot hold a candid. */
        sl_buffer_printf(out, "%s\n{\"candid\":\"%" PRId64 "\",", i ? "," : "",
                         candidate->result.candid);
        write_number(out, "merit", candidate->merit);
        if (candidate->pictures.size > room) {
            left_out++;
        } else if (candidate->pictures.size) {
            room -= candidate->pictures.size;
            sl_buffer_printf(out, "\"pictures\":%s,", sl_buffer_string(&candidate->pictures));
        }
        sl_buffer_text(out, "\"alert\":");
        sl_json_row(out, schema, &candidate->result);
        sl_buffer_text(out, "}");
    }
    sl_buffer_printf(out, "],\"pictures_left_out\":%zu", left_out);
}

void sl_page_write(sl_buffer *out, const sl_page *page)
{
    const char *body = strstr(sl_asset_report_html, "</head>");
    sl_buffer_printf(out, "%s%.*s<style>\n%s%s</style>\n%s", page_start,
                     (int)(body - sl_asset_report_html), sl_asset_report_html, sl_asset_report_css,
                     sl_asset_plot_css, body);
    sl_buffer_text(out, "<script id=\"night\" type=\"application/json\">{");
    write_text(out, "name", page->name);
    write_text(out, "version", STARLING_VERSION);
    write_text(out, "device", page->results->device);
    write_text(out, "note", page->note);
    write_overview(out, page->digest, page->results->schema);
    write_candidates(out, page->digest, page->results->schema);
    sl_buffer_printf(out, "}</script>\n<script>\n%s\n%s\n%s</script>\n", sl_asset_elements_js,
                     sl_asset_candidates_js, sl_asset_overview_js);
}
