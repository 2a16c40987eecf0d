/* How the field table becomes a schema. */
#include "record/fields_table.h"
#include "support/check.h"

#include <string.h>

/* A flag within `depth` nullable groups, each a byte further into the object's name. */
static starling_status expand_nested(int depth, sl_schema **schema, starling_error *err)
{
    static sl_field_row rows[SL_MAX_GUARDS + 2][2];
    for (int level = 0; level < depth; level++)
        rows[level][0] = (sl_field_row){.name = "group",
                                        .flat = "",
                                        .type = SL_FIELD_GROUP,
                                        .offset = level ? 1 : offsetof(sl_result, object_id),
                                        .members = rows[level + 1],
                                        .guarded = true};
    rows[depth][0] = (sl_field_row){.name = "flag", .flat = "flag", .offset = 1};
    return sl_schema_expand(rows[0], SL_ROWS_ALERTS, NULL, 0, schema, err);
}

static void test_each_nullable_level_guards_a_field(void **state)
{
    (void)state;
    starling_error err;
    sl_schema *schema;
    CHECK_OK(expand_nested(3, &schema, &err));
    sl_result result = {.object_id = {1, 1, 1, 1}};
    assert_false(sl_field_get(schema->columns[0], &result).null);
    for (int level = 0; level < 3; level++) {
        result.object_id[level] = 0;
        assert_true(sl_field_get(schema->columns[0], &result).null);
        result.object_id[level] = 1;
    }
    sl_schema_free(schema);
}

static void test_too_many_nullable_levels_are_refused(void **state)
{
    (void)state;
    starling_error err;
    sl_schema *schema;
    assert_int_equal(expand_nested(SL_MAX_GUARDS + 1, &schema, &err), STARLING_BAD_ARGUMENT);
    assert_non_null(strstr(err.message, "nullable groups"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_each_nullable_level_guards_a_field),
                                       cmocka_unit_test(test_too_many_nullable_levels_are_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
