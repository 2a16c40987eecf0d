/* The earlier alerts of the asteroids that a set of ZTF's alerts name. */
#pragma once

#include "boom/mongo/client.h"
#include "boom/mongo/members.h"
#include "science/activity.h"

typedef struct {
    char name[SL_NAME_SIZE];
    sl_asteroid_alert alert;
} sl_named_asteroid_alert;

/* All zeros is empty. */
typedef struct {
    bson_t *wanted; /* an array of filters; or NULL */
    unsigned wanted_count;
    sl_named_asteroid_alert *named; /* by name and time, once loaded */
    sl_asteroid_alert *alerts;      /* the same without the names */
    size_t count, named_capacity, capacity;
} sl_asteroids;

void sl_asteroids_clear(sl_asteroids *asteroids);
void sl_asteroids_free(sl_asteroids *asteroids);

void sl_asteroids_want(sl_asteroids *asteroids, const sl_member *alert);
starling_status sl_asteroids_load(sl_asteroids *asteroids, sl_mongo *mongo, starling_error *err);

/* Borrowed until the next load. */
sl_asteroid_history sl_asteroids_history(const sl_asteroids *asteroids, const sl_member *alert);

/* Its geometry is the stored one, if it has that. */
sl_asteroid_alert sl_asteroid_alert_read(const sl_member *alert);
