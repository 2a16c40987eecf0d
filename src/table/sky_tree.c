/* A range's middle entry parts it in two, down to leaves that are searched one by one. */
#include "table/sky_tree.h"

#include "base/random.h"

#include <math.h>

enum { LEAF = 24, SAMPLES = 16 };

/* A few entries show it well enough. */
static int widest_axis(const sl_sky_entry *entries, size_t count)
{
    int widest = 0;
    double most = 0;
    for (int axis = 0; axis < 3; axis++) {
        double low = 1, high = -1;
        for (size_t i = 0; i < SAMPLES; i++) {
            double value = entries[i * (count - 1) / (SAMPLES - 1)].direction.axis[axis];
            low = SL_MIN(low, value);
            high = SL_MAX(high, value);
        }
        if (high - low > most) {
            most = high - low;
            widest = axis;
        }
    }
    return widest;
}

/* Moves those under `pivot` to the front, and counts them. Every entry is swapped, which is quicker
 * than a branch that cannot be predicted. */
static size_t part(sl_sky_entry *entries, size_t count, int axis, double pivot)
{
    size_t under = 0;
    for (size_t i = 0; i < count; i++) {
        sl_sky_entry entry = entries[i];
        entries[i] = entries[under];
        entries[under] = entry;
        under += entry.direction.axis[axis] < pivot;
    }
    return under;
}

/* Of a few entries drawn at random, the value whose rank is most like that of `nth`. */
static double likely_value(const sl_sky_entry *entries, size_t count, size_t nth, int axis,
                           sl_random *random)
{
    double drawn[SAMPLES];
    size_t draws = count < 200 ? 3 : SAMPLES;
    for (size_t i = 0; i < draws; i++) {
        double value = entries[sl_random_bits(random) % count].direction.axis[axis];
        size_t at = i;
        for (; at > 0 && drawn[at - 1] > value; at--)
            drawn[at] = drawn[at - 1];
        drawn[at] = value;
    }
    return drawn[nth * draws / count];
}

/* Leaves none greater before `nth`, and none less after it. */
static void select_nth(sl_sky_entry *entries, size_t count, size_t nth, int axis, sl_random *random)
{
    while (count > 1) {
        double pivot = likely_value(entries, count, nth, axis, random);
        size_t under = part(entries, count, axis, pivot);
        if (nth < under) {
            count = under;
            continue;
        }
        if (under == 0) /* the least value: all that equal it are then in their place */
            under = part(entries, count, axis, nextafter(pivot, INFINITY));
        if (nth < under)
            return;
        entries += under;
        count -= under;
        nth -= under;
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): each call halves the range */
static void build(sl_sky_entry *entries, size_t count, sl_random *random)
{
    if (count <= LEAF)
        return;
    size_t middle = count / 2;
    int axis = widest_axis(entries, count);
    select_nth(entries, count, middle, axis, random);
    entries[middle].axis = (uint64_t)axis;
    build(entries, middle, random);
    build(entries + middle + 1, count - middle - 1, random);
}

void sl_sky_tree_build(sl_sky_entry *entries, size_t count)
{
    build(entries, count, &(sl_random){1});
}

typedef struct {
    const sl_direction *place;
    const sl_sky_entry *best;
    double chord_squared;
} search;

static void consider(search *state, const sl_sky_entry *entry)
{
    double chord_squared = sl_chord_squared(state->place, &entry->direction);
    if (chord_squared < state->chord_squared || (chord_squared == state->chord_squared &&
                                                 (!state->best || entry->row < state->best->row))) {
        state->best = entry;
        state->chord_squared = chord_squared;
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): each call halves the range */
static void visit(search *state, const sl_sky_entry *entries, size_t count)
{
    if (count <= LEAF) {
        for (size_t i = 0; i < count; i++)
            consider(state, &entries[i]);
        return;
    }
    const sl_sky_entry *middle = entries + count / 2, *halves[] = {entries, middle + 1};
    size_t counts[] = {count / 2, count - count / 2 - 1};
    double beyond = state->place->axis[middle->axis] - middle->direction.axis[middle->axis];
    bool near = beyond > 0;
    visit(state, halves[near], counts[near]);
    if (beyond * beyond <= state->chord_squared) {
        consider(state, middle);
        visit(state, halves[!near], counts[!near]);
    }
}

const sl_sky_entry *sl_sky_tree_nearest(const sl_sky_entry *entries, size_t count,
                                        const sl_direction *place, double *chord_squared)
{
    search state = {place, NULL, *chord_squared};
    visit(&state, entries, count);
    *chord_squared = state.chord_squared;
    return state.best;
}
