#include "boom/mongo/stored_facts.h"

#include "boom/mongo/asteroids.h"
#include "science/orbit.h"

static void read_stars(const sl_member *object, const sl_footprint *footprint, sl_alert *alert)
{
    enum { DISTANCE, SCORE, MAG, MEMBERS };
    sl_stored_facts *facts = &alert->facts;
    sl_member matches = sl_member_find(object, "cross_matches.LSPSC");
    bson_iter_t at;
    for (bool any = sl_member_iterate(&matches, &at); any && bson_iter_next(&at);) {
        sl_member match = sl_member_at(&at), of[MEMBERS];
        sl_members_pick(&match, (const char *const[]){"distance_arcsec", "score", "mag_white"},
                        MEMBERS, of);
        facts->stars_known = true;
        facts->near_galaxy |= of[SCORE].number <= 0.5;
        facts->star |= of[SCORE].number > 0.5 && of[DISTANCE].number <= 1;
        facts->near_brightstar |=
            of[SCORE].number > 0.5 && of[DISTANCE].number <= 20 && of[MAG].number <= 15;
    }
    facts->stars_known =
        facts->stars_known ||
        sl_footprint_covers(footprint, sl_candidate_or_nan(&alert->candidate, SL_CANDIDATE_ra),
                            sl_candidate_or_nan(&alert->candidate, SL_CANDIDATE_dec));
}

static sl_geometry read_geometry(const sl_member *orbit, double jd)
{
    static const char *const names[] = {"e",  "incl", "node",     "peri",        "q",
                                        "tp", "a",    "epoch_jd", "mean_anomaly"};
    if (orbit->kind == SL_MEMBER_ABSENT)
        return (sl_geometry){0};
    sl_member at[SL_COUNT(names)];
    sl_members_pick(orbit, names, SL_COUNT(names), at);
    return sl_orbit_geometry((sl_orbit){at[0].number, at[1].number, at[2].number, at[3].number,
                                        at[4].number, at[5].number, at[6].number, at[7].number,
                                        at[8].number},
                             jd);
}

static sl_asteroid_baseline read_baseline(const sl_member *baselines, int64_t fid)
{
    char path[32];
    snprintf(path, sizeof path, "bands.%d", (int)fid);
    sl_member band = sl_member_find(baselines, path), at[3];
    sl_members_pick(&band, (const char *const[]){"h", "g12", "scatter"}, 3, at);
    return (sl_asteroid_baseline){at[0].number, at[1].number, at[2].number};
}

bool sl_stored_facts_read(const sl_alert_documents *documents, const sl_boom_rules *rules,
                          const sl_footprint *footprint, sl_alert *alert)
{
    sl_stored_facts *facts = &alert->facts;
    if (alert->survey == SL_SURVEY_RUBIN) {
        read_stars(&documents->object, footprint, alert);
        return true;
    }
    sl_member host = sl_member_find(&documents->object, "host_galaxy");
    facts->host_sought = host.kind != SL_MEMBER_ABSENT;
    facts->hosted = sl_member_find(&host, "best_host").kind != SL_MEMBER_ABSENT;
    if (!alert->candidate.ssnamenr[0])
        return true;
    sl_asteroid_alert own = sl_asteroid_alert_read(&documents->alert);
    own.geometry = facts->geometry = read_geometry(&documents->orbit, own.jd);
    return (!rules->outbursts || sl_outburst_compute(&own, documents->asteroid,
                                                     read_baseline(&documents->baseline, own.fid),
                                                     &facts->outburst, &alert->outburst_points)) &&
           (!rules->morphology ||
            sl_morphology_compute(&own, documents->asteroid, &facts->morphology));
}
