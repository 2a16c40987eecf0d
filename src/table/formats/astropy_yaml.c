/* The description of a table that astropy writes in ECSV's header and in Parquet's footer. */
#include "table/formats/format.h"

#include <string.h>
#include <yaml.h>

static const char *text_of(const yaml_node_t *node)
{
    return node && node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : NULL;
}

static yaml_node_t *member(yaml_document_t *document, const yaml_node_t *map, const char *name)
{
    if (!map || map->type != YAML_MAPPING_NODE)
        return NULL;
    for (yaml_node_pair_t *pair = map->data.mapping.pairs.start; pair < map->data.mapping.pairs.top;
         pair++) {
        const char *key = text_of(yaml_document_get_node(document, pair->key));
        if (key && strcmp(key, name) == 0)
            return yaml_document_get_node(document, pair->value);
    }
    return NULL;
}

/* NULL past the end, and for what is no sequence. */
static yaml_node_t *item(yaml_document_t *document, const yaml_node_t *list, size_t at)
{
    if (!list || list->type != YAML_SEQUENCE_NODE ||
        list->data.sequence.items.start + at >= list->data.sequence.items.top)
        return NULL;
    return yaml_document_get_node(document, list->data.sequence.items.start[at]);
}

static void add_keys(sl_open_table *self, yaml_document_t *document, const yaml_node_t *map)
{
    if (!map || map->type != YAML_MAPPING_NODE)
        return;
    for (yaml_node_pair_t *pair = map->data.mapping.pairs.start; pair < map->data.mapping.pairs.top;
         pair++) {
        const char *key = text_of(yaml_document_get_node(document, pair->key));
        const char *value = text_of(yaml_document_get_node(document, pair->value));
        if (key && value)
            sl_table_add_key(self, key, value);
    }
}

static void read_document(sl_open_table *self, yaml_document_t *document, bool add_columns,
                          char *delimiter)
{
    const yaml_node_t *root = yaml_document_get_root_node(document), *node;
    const yaml_node_t *columns = member(document, root, "datatype");
    for (size_t at = 0; at <= SL_MAX_COLUMNS && (node = item(document, columns, at)); at++) {
        const char *name = text_of(member(document, node, "name"));
        const char *unit = text_of(member(document, node, "unit"));
        if (add_columns)
            sl_table_add_column(self, name, unit);
        for (size_t i = 0; !add_columns && name && unit && i < self->file.column_count; i++)
            if (strcmp(self->file.columns[i].name, name) == 0)
                sl_table_set_unit(self, i, unit);
    }
    const yaml_node_t *meta = member(document, root, "meta");
    add_keys(self, document, meta);
    for (size_t at = 0; at < SL_MAX_TABLE_KEYS && (node = item(document, meta, at)); at++)
        add_keys(self, document, node); /* an ordered map is a sequence of pairs */
    const char *stated = text_of(member(document, root, "delimiter"));
    *delimiter = stated && *stated ? *stated : ' ';
}

/* libyaml's time grows with the square of the depth of brackets. */
static bool too_deep(sl_bytes yaml)
{
    enum { MAX_DEPTH = 1000 };
    size_t depth = 0;
    for (size_t i = 0; i < yaml.size && depth <= MAX_DEPTH; i++) {
        depth += yaml.data[i] == '[' || yaml.data[i] == '{';
        depth -= depth && (yaml.data[i] == ']' || yaml.data[i] == '}');
    }
    return depth > MAX_DEPTH;
}

starling_status sl_table_read_yaml(sl_open_table *self, sl_bytes yaml, bool add_columns,
                                   char *delimiter, starling_error *err)
{
    if (too_deep(yaml))
        return sl_fail(err, STARLING_BAD_INPUT, "its YAML header is nested too deeply");
    yaml_parser_t parser;
    yaml_document_t document;
    if (!yaml_parser_initialize(&parser))
        return sl_out_of_memory(err);
    yaml_parser_set_input_string(&parser, yaml.size ? yaml.data : (const uint8_t *)"", yaml.size);
    bool loaded = yaml_parser_load(&parser, &document);
    if (loaded) {
        read_document(self, &document, add_columns, delimiter);
        yaml_document_delete(&document);
    } else {
        sl_error_set(err, STARLING_BAD_INPUT, "line %zu of its YAML header: %s",
                     parser.problem_mark.line + 1, parser.problem ? parser.problem : "unreadable");
    }
    yaml_parser_delete(&parser);
    return loaded ? STARLING_OK : STARLING_BAD_INPUT;
}
