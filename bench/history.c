/* What --history costs for each alert, with a hundred thousand and with a million objects stored.
 * Usage: history [FOLDER [POINTS]]   The file is made in FOLDER, and takes about 1 GB.
 *
 * Every object starts with POINTS points (30). Alerts come in batches of 750, each committed and
 * synced. Four in five are of a random stored object and bring three new points in a packet of 30;
 * the fifth is of a new object. The time includes closing the file, with its last checkpoint. */
#include "history/history.h"

#include "base/clock.h"
#include "base/random.h"
#include "record/photometry.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    PACKET_POINTS = 30,
    NEW_POINTS = 3,
    TIMED_ALERTS = 30000,
    ROUNDS = 3,
    BATCH = SL_DEFAULT_BATCH_SIZE
};

typedef struct {
    char path[PATH_MAX];
    int points;  /* that an object starts with */
    int objects; /* stored so far */
    int *latest; /* each object's last day */
    sl_random random;
} workload;

static void check(starling_status status, const starling_error *err)
{
    if (status != STARLING_OK) {
        fprintf(stderr, "%s\n", err->message);
        exit(1);
    }
}

/* Ids are scrambled, so that new ones fall anywhere in the index. */
static void make_alert(workload *load, bool timed, sl_alert *alert)
{
    bool known = timed && sl_random_bits(&load->random) % 5 != 0;
    int object =
        known ? (int)(sl_random_bits(&load->random) % (uint64_t)load->objects) : load->objects++;
    int last = load->latest[object] = known ? load->latest[object] + NEW_POINTS : load->points;
    sl_alert_clear(alert);
    snprintf(alert->object_id, SL_NAME_SIZE, "ZTF%010" PRIx64, sl_mix64((uint64_t)object) >> 24);
    for (int day = last - (timed ? PACKET_POINTS : load->points) + 1; day <= last; day++) {
        sl_point point = sl_point_new(2460000 + day, day & 1, 1, SL_SURVEY_ZTF, SL_KIND_DETECTION);
        if (!sl_photometry_add(&alert->photometry, point))
            exit(1);
    }
    sl_candidate_set(&alert->candidate, SL_CANDIDATE_jd, 2460000 + last);
}

static void feed(workload *load, int alerts, bool timed)
{
    static sl_result results[BATCH];
    starling_error err;
    sl_gate gate;
    sl_sink *sink;
    check(sl_history_open(load->path, (sl_listener){0}, &gate, &sink, &err), &err);
    sl_alert alert = {0};
    for (int i = 0; i < alerts; i++) {
        make_alert(load, timed, &alert);
        bool skip;
        check(gate.admit(gate.context, &alert, &skip, &err), &err);
        memcpy(results[i % BATCH].object_id, alert.object_id, SL_NAME_SIZE);
        if (timed && i % BATCH == BATCH - 1)
            check(sink->write(sink, NULL, results, BATCH, &err), &err);
    }
    check(sink->close(sink, &err), &err);
    sl_alert_free(&alert);
}

static void time_round(workload *load)
{
    int objects = load->objects;
    int64_t cpu = sl_thread_cpu_ns(), wall = sl_now_ns();
    feed(load, TIMED_ALERTS, true);
    printf("%7d objects of %d points: %.1f us of CPU and %.1f us of wall time per alert\n", objects,
           load->points, (double)(sl_thread_cpu_ns() - cpu) / SL_US / TIMED_ALERTS,
           (double)(sl_now_ns() - wall) / SL_US / TIMED_ALERTS);
}

int main(int argc, char **argv)
{
    static const int sizes[] = {100000, 1000000};
    static int latest[1000000 + ROUNDS * TIMED_ALERTS];
    workload load = {.points = argc > 2 ? (int)strtol(argv[2], NULL, 10) : PACKET_POINTS,
                     .latest = latest};
    snprintf(load.path, sizeof load.path, "%s/history-bench-%d.sqlite", argc > 1 ? argv[1] : ".",
             getpid());
    /* Long histories are timed at the smaller size only. */
    for (size_t i = 0; i < (load.points > PACKET_POINTS ? 1 : SL_COUNT(sizes)); i++) {
        feed(&load, sizes[i] - load.objects, false);
        for (int round = 0; round < ROUNDS; round++)
            time_round(&load);
    }
    return unlink(load.path) == 0 ? 0 : 1;
}
