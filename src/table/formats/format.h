/* What each format of table provides, and what the formats share. */
#pragma once

#include "table/formats/source.h"
#include "table/table_file.h"

enum { SL_MAX_LINES_BEFORE_HEADER = 2000, SL_MAX_TABLE_KEYS = 4096 };

typedef struct sl_table_format sl_table_format;

typedef struct {
    sl_table_file file;
    const sl_table_options *options;
    const sl_table_format *format;
    sl_source source;
    void *state; /* the format's own: `state_size` bytes, all zeros at first */

    size_t column_capacity, key_capacity;
    bool failed;         /* memory ran out in adding a column or a key */
    size_t table, count; /* where the format counts its tables: this one, and how many there are */
} sl_open_table;

struct sl_table_format {
    const char *name, *row_word;
    size_t state_size;
    bool (*recognises)(const sl_csv_cursor *start);

    /* Describes the first table. Or, if the format has `describe`, only sets `count`. */
    starling_status (*open)(sl_open_table *self, starling_error *err);
    starling_status (*describe)(sl_open_table *self, size_t table, starling_error *err);

    /* `*outcome` starts as SL_ROW_READ. */
    starling_status (*next_row)(sl_open_table *self, sl_row_outcome *outcome, starling_error *err);

    /* Optional, for a format that learns of its next table only by reading on. */
    starling_status (*read_on)(sl_open_table *self, bool *found, starling_error *err);
    void (*close)(sl_open_table *self);
};

extern const sl_table_format sl_fits_format, sl_parquet_format, sl_json_format, sl_ecsv_format,
    sl_aas_format, sl_snana_format, sl_text_format, sl_votable_format;

/* These copy their texts. `unit` may be NULL. A key replaces one of the same name. */
void sl_table_add_column(sl_open_table *self, const char *name, const char *unit);
void sl_table_add_key(sl_open_table *self, const char *name, const char *value);
void sl_table_set_unit(sl_open_table *self, size_t column, const char *unit);
void sl_table_forget_header(sl_open_table *self);

/* Makes the cells of `row`, from its `first` on, the current row. */
void sl_table_take_cells(sl_open_table *self, const sl_csv_row *row, size_t first);

/* Sets SL_ROW_BAD, with the cause. */
void sl_table_wrong_width(size_t cells, size_t columns, sl_row_outcome *outcome,
                          starling_error *err);

/* Adds the units and keys in the YAML that astropy writes above a table, and gives its delimiter.
 * With `add_columns` it makes the columns, and otherwise finds them by name. */
starling_status sl_table_read_yaml(sl_open_table *self, sl_bytes yaml, bool add_columns,
                                   char *delimiter, starling_error *err);

/* Whether `line` starts so, after any blanks. */
bool sl_line_starts_with(sl_bytes line, const char *start);

/* Whether one of the lines that may stand above a header starts so. */
bool sl_header_has_line(const sl_csv_cursor *text, const char *start);
