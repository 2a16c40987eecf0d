/* Small macros that every layer uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SL_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define SL_MIN(a, b) ((a) < (b) ? (a) : (b))
#define SL_MAX(a, b) ((a) > (b) ? (a) : (b))
#define SL_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

/* Borrowed bytes. */
typedef struct {
    const uint8_t *data;
    size_t size;
} sl_bytes;
