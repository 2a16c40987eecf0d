#include "base/random.h"
#include "base/text.h"
#include "support/check.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

static void check_reads_back(sl_buffer *text, double value)
{
    sl_buffer_clear(text);
    sl_buffer_number(text, value);
    const char *written = sl_buffer_string(text);
    char *end;
    CHECK(strtod(written, &end) == value && !*end && strpbrk(written, ".e"), "%a was written as %s",
          value, written);
}

static void test_numbers_read_back_exactly(void **state)
{
    (void)state;
    sl_buffer text = {0};
    sl_random random = {1};
    for (int i = 0; i < 200000; i++) {
        double value = sl_random_uniform(&random, -1, 1) * pow(10, i % 34 - 16);
        check_reads_back(&text, value);
        check_reads_back(&text, (float)value);
    }
    for (int exponent = -60; exponent <= 60; exponent++) {
        const double edges[] = {ldexp(1, exponent), pow(10, exponent)};
        for (size_t i = 0; i < SL_COUNT(edges); i++) {
            check_reads_back(&text, edges[i]);
            check_reads_back(&text, nextafter(edges[i], 0));
            check_reads_back(&text, nextafter(edges[i], INFINITY));
        }
    }
    check_reads_back(&text, DBL_MAX);
    check_reads_back(&text, DBL_TRUE_MIN);
    sl_buffer_free(&text);
}

static void test_numbers_are_short(void **state)
{
    (void)state;
    const double values[] = {0, -30, 0.1, 2458909.6140509, -0.00025, 17.82080078125};
    sl_buffer text = {0};
    for (size_t i = 0; i < SL_COUNT(values); i++) {
        sl_buffer_number(&text, values[i]);
        sl_buffer_text(&text, " ");
    }
    sl_buffer_integer(&text, INT64_MIN);
    assert_string_equal(sl_buffer_string(&text), "0.0 -30.0 0.1 2458909.6140509 -0.00025 "
                                                 "17.82080078125 -9223372036854775808");
    sl_buffer_free(&text);
}

static void test_json_strings(void **state)
{
    (void)state;
    static const struct {
        const char *why, *text, *want;
    } cases[] = {
        {"quotes and controls", "a\"b\\c\n", "\"a\\\"b\\\\c\\u000a\""},
        {"the end of a script", "</script>", "\"\\u003c/script>\""},
        {"characters of each size", "é星🌠", "\"é星🌠\""},
        {"Latin-1", "caf\xe9 x", "\"caf? x\""},
        {"a character cut short", "\xe6\x98", "\"??\""},
        {"an overlong form", "\xe0\x80\xaf", "\"???\""},
        {"a surrogate", "\xed\xa0\x80", "\"???\""},
        {"beyond Unicode", "\xf4\x90\x80\x80", "\"????\""},
    };
    for (size_t i = 0; i < SL_COUNT(cases); i++) {
        sl_buffer text = {0};
        sl_buffer_json_string(&text, cases[i].text, strlen(cases[i].text));
        CHECK(strcmp(sl_buffer_string(&text), cases[i].want) == 0, "%s: got %s", cases[i].why,
              sl_buffer_string(&text));
        sl_buffer_free(&text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_numbers_read_back_exactly),
                                       cmocka_unit_test(test_numbers_are_short),
                                       cmocka_unit_test(test_json_strings)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
