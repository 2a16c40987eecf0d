/* The nearest known word to a mistyped one. */
#pragma once

typedef struct {
    const char *typed;
    const char *best; /* NULL while nothing offered is near */
    int distance;
} sl_suggestion;

void sl_suggestion_offer(sl_suggestion *suggestion, const char *known);
