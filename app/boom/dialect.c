#include "boom/dialect.h"

#include "boom/enrichment_set.h"
#include "boom/mongo/members.h"
#include "boom/mongo/stored_alert.h"

#include <inttypes.h>

enum { NEWEST_ALERTS = 2000 }; /* the search ends there, however many starling has enriched */

typedef struct {
    char sign[160];      /* of later BOOM; empty if none shows */
    bool fit_has_fluxes; /* the alert that shows it has a fit of the older kind */
    bool seen_one_of_booms, seen_any;
} evidence;

static bool has_path(const bson_t *document, const char *path)
{
    bson_iter_t at, found;
    return bson_iter_init(&at, document) && bson_iter_find_descendant(&at, path, &found);
}

static void look_for_later_fields(const bson_t *alert, int64_t candid, evidence *found)
{
    static const char *const later[] = {"enrichment_set",
                                        "properties.episode_history",
                                        "villar_fit.peak_mag",
                                        "properties.photstats.g.nb_data",
                                        "properties.photstats.r.nb_data",
                                        "properties.photstats.i.nb_data"};
    for (size_t i = 0; i < SL_COUNT(later) && !found->sign[0]; i++)
        if (has_path(alert, later[i])) {
            snprintf(found->sign, sizeof found->sign, "BOOM wrote %s for candid %" PRId64, later[i],
                     candid);
            found->fit_has_fluxes =
                has_path(alert, "villar_fit.peak_flux") && !has_path(alert, "villar_fit.peak_mag");
        }
}

/* Alerts come newest first. Only the newest of each kind counts, as BOOM may have been rolled back.
 */
static bool look_at_alert(void *context, const bson_t *document)
{
    evidence *found = context;
    sl_member alert = sl_member_of_document(document);
    int64_t candid = sl_member_find(&alert, "_id").integer;
    if (!found->seen_one_of_booms && has_path(document, "properties") &&
        !has_path(document, "starling")) {
        found->seen_one_of_booms = true;
        look_for_later_fields(document, candid, found);
    }
    sl_member candidate = sl_member_find(&alert, "candidate");
    if (!found->seen_any && !found->sign[0] && has_path(document, "candidate.fid") &&
        sl_flux_scale_of(&candidate) == SL_TRUE_NANOJANSKY)
        snprintf(found->sign, sizeof found->sign,
                 "BOOM stored the flux of candid %" PRId64 " in true nJy", candid);
    found->seen_any = true;
    return true;
}

static starling_status look_at_alerts(sl_mongo *database, evidence *found, starling_error *err)
{
    static const char *const paths[] = {"candidate.fid",
                                        "candidate.psfFlux",
                                        "candidate.magpsf",
                                        "starling.format",
                                        "enrichment_set",
                                        "properties.rock",
                                        "properties.episode_history",
                                        "properties.photstats.g.nb_data",
                                        "properties.photstats.r.nb_data",
                                        "properties.photstats.i.nb_data",
                                        "villar_fit.peak_mag",
                                        "villar_fit.peak_flux"};
    bson_t *options =
        BCON_NEW("sort", "{", "_id", BCON_INT32(-1), "}", "limit", BCON_INT64(NEWEST_ALERTS));
    bson_t projection;
    BSON_APPEND_DOCUMENT_BEGIN(options, "projection", &projection);
    for (size_t i = 0; i < SL_COUNT(paths); i++)
        BSON_APPEND_INT32(&projection, paths[i], 1);
    bson_append_document_end(options, &projection);
    bson_t *numbered = BCON_NEW("_id", "{", "$type", "number", "}");
    return sl_mongo_find_once(
        database,
        (sl_mongo_query){sl_mongo_collection(database), numbered, options, look_at_alert, found},
        err);
}

static starling_status gather(sl_mongo *database, evidence *found, starling_error *err)
{
    SL_TRY(look_at_alerts(database, found, err));
    bool any = false;
    if (!found->sign[0] && !found->seen_one_of_booms)
        SL_TRY(sl_enrichment_set_of_booms_exists(database, &any, err));
    if (any)
        snprintf(found->sign, sizeof found->sign, "BOOM has recorded an enrichment set");
    return STARLING_OK;
}

starling_status sl_dialect_choose(const sl_config *config, sl_mongo *database, sl_dialect *dialect,
                                  starling_error *err)
{
    evidence found = {0};
    const char *why = "that was asked for";
    sl_boom_version version = config->boom;
    if (version == SL_BOOM_AUTO) {
        SL_TRY(gather(database, &found, err));
        version = found.sign[0] ? SL_BOOM_2026_10 : SL_BOOM_2026_08;
        why = found.sign[0] ? found.sign : "nothing in the database shows a later one";
    }
    *dialect = (sl_dialect){version, *sl_boom_rules_of(version)};
    dialect->rules.fit_mags &= !found.fit_has_fluxes;

    sl_buffer account = {0};
    sl_buffer_printf(&account, "writing as BOOM of %s does, as %s%s",
                     sl_boom_version_names[version], why,
                     found.fit_has_fluxes ? "; but its fit has fluxes, so fit_mags is off" : "");
    for (int rule = 0; rule < SL_BOOM_RULE_COUNT; rule++) {
        bool *on = &dialect->rules.on[rule], usual = *on;
        *on = config->boom_rules[rule] ? config->boom_rules[rule] == SL_TURNED_ON : usual;
        if (*on != usual)
            sl_buffer_printf(&account, "; %s is set %s", sl_boom_rule_names[rule],
                             *on ? "on" : "off");
        *on &= config->survey == SL_SURVEY_ZTF || sl_boom_lsst_rules.on[rule];
    }
    snprintf(dialect->account, sizeof dialect->account, "%s", sl_buffer_string(&account));
    sl_buffer_free(&account);
    return STARLING_OK;
}
