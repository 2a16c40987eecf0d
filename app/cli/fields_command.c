#include "cli/cli.h"
#include "cli/print.h"
#include "record/fields.h"

extern const sl_command sl_fields_command;

static const char page_start[] =
    "# Fields\n\n"
    "`starling fields --markdown` writes this page from the table that every format is made from.\n"
    "[Output](output.md) describes the formats.\n\n"
    "- A **column** is the name in SQLite, CSV and Python. The **JSON path** is the name in JSON "
    "Lines and,\n  under `classifications`, `properties` and `villar_fit`, in BOOM's database.\n"
    "- A value that is missing or not finite is null. `reasons` says why a score or a fit is.\n"
    "- A band is null if the object has no point in it. Its `rising` (first point to peak) or "
    "`fading`\n  (peak to last point) is null if that part spans 0.01 day or less, or changes by "
    "less than its errors.\n"
    "- In JSON, `properties.photstats` also has the bands `z`, `y`, `u`, `j`, `h` and `k`, and\n"
    "  `properties.multisurvey_photstats` has the same shape. It differs only where the worker "
    "finds LSST points.\n"
    "- Each `--model NAME=FILE` adds the column `NAME` and the path `classifications.NAME`.\n"
    "- The results of `starling fit` have `object_id`, `reasons` and the groups that need no "
    "alert.\n"
    "- `--fields` chooses among these **groups**. A column in no group is always written.\n\n";

static void describe_groups(sl_buffer *text)
{
    sl_buffer_text(text, "| Group | By default | Holds |\n|---|---|---|\n");
    for (const sl_column_group *group = sl_column_groups; group->name; group++)
        sl_buffer_printf(text, "| %s | %s | %s |\n", group->name, group->off ? "off" : "on",
                         group->description);
}

static const char *type_name(const sl_field *field)
{
    static const char *const names[SL_FIELD_GROUP] = {
        [SL_FIELD_BOOL] = "bool",     [SL_FIELD_INT32] = "int32",    [SL_FIELD_INT64] = "int64",
        [SL_FIELD_FLOAT] = "float32", [SL_FIELD_DOUBLE] = "float64", [SL_FIELD_REASONS] = "list"};
    return names[field->type] ? names[field->type] : "text";
}

static int run(int argc, char **argv)
{
    bool markdown = false;
    const sl_flag flags[] = {{"markdown", SL_FLAG_SWITCH, &markdown, NULL,
                              "print the reference page, which has the JSON paths too"},
                             {0}};
    if (sl_parse(&sl_fields_command, argc, argv, (const sl_flag *[]){flags, NULL}).count)
        return sl_usage_error(&sl_fields_command, "fields takes no file");

    starling_error err;
    sl_schema *schema;
    if (sl_schema_new(SL_ROWS_ALERTS, NULL, 0, &schema, &err) != STARLING_OK)
        return sl_exit_failure(&err);
    sl_buffer text = {0};
    if (markdown) {
        sl_buffer_text(&text, page_start);
        describe_groups(&text);
        sl_buffer_text(&text, "\n| Column | JSON path | Type | Unit | Meaning | Group |\n"
                              "|---|---|---|---|---|---|\n");
    }
    for (int i = 0; i < schema->column_count; i++) {
        const sl_field *field = schema->columns[i];
        const char *group = field->column_group ? field->column_group->name : "";
        if (markdown)
            sl_buffer_printf(&text, "| `%s` | `%s` | %s | %s | %s | %s |\n", field->flat,
                             field->path, type_name(field), field->unit, field->description, group);
        else
            sl_buffer_printf(&text, "%-22s %-10s %-8s %-8s %s\n", field->flat, group,
                             type_name(field), field->unit, field->description);
    }
    sl_schema_free(schema);
    return sl_print_and_free(&text, &err) == STARLING_OK ? SL_EXIT_DONE : sl_exit_failure(&err);
}

const sl_command sl_fields_command = {
    .name = "fields",
    .summary = "List the columns of a result, with their groups, types, units and meanings",
    .usage = "[--markdown]",
    .example = "starling fields | grep fit_",
    .run = run,
};
