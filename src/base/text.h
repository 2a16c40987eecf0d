/* Numbers and other people's text, written so that they read back as what they are. */
#pragma once

#include "base/buffer.h"

void sl_buffer_integer(sl_buffer *buffer, int64_t value);

/* A finite number, with a point or an exponent, in digits that read back as the same double. */
void sl_buffer_number(sl_buffer *buffer, double value);

/* The same, or null if it is not finite. */
void sl_buffer_json_number(sl_buffer *buffer, double value);

/* False unless all of `text` is one decimal integer that fits. */
bool sl_parse_integer(const char *text, int64_t *value);

/* strtod with a decimal point, whatever locale a program that embeds the library has set. */
double sl_strtod(const char *text, char **end);

/* Without the NUL. */
sl_bytes sl_text_bytes(const char *text);
bool sl_bytes_equal(sl_bytes bytes, const char *text);

bool sl_is_utf8(const char *text);

/* Valid UTF-8 of the same length: each byte that is part of no character becomes "?". */
void sl_buffer_utf8(sl_buffer *buffer, const char *text, size_t size);

/* The same, and control characters become "?" too, so that the text cannot steer a terminal. */
void sl_buffer_terminal_text(sl_buffer *buffer, const char *text);
void sl_text_for_terminal(char *text); /* in place */

/* A JSON string with its quotes. Also safe inside an HTML script element. */
void sl_buffer_json_string(sl_buffer *buffer, const char *text, size_t size);
