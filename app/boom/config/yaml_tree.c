#include "boom/config/yaml_tree.h"

#include <string.h>
#include <strings.h>

enum { MAX_MERGES = 256 }; /* per key looked up: anchors can form cycles */

/* libyaml's own words do not point to these, and they are hard to see in an editor. */
static const char *likely_slip(const yaml_parser_t *parser)
{
    const uint8_t *text = parser->input.string.start;
    size_t size = (size_t)(parser->input.string.end - text);
    if (memmem(text, size, "\n\t", 2))
        return "; YAML is indented with spaces, not tabs";
    if (memmem(text, size, "\xC2\xA0", 2))
        return "; the file holds a no-break space";
    return memmem(text, size, "```", 3) ? "; remove the ``` lines" : "";
}

static starling_status syntax_error(const yaml_parser_t *parser, starling_error *err)
{
    if (parser->error == YAML_MEMORY_ERROR)
        return sl_out_of_memory(err);
    if (parser->error == YAML_READER_ERROR)
        return sl_fail(err, STARLING_BAD_INPUT, "byte %zu: %s; save it as UTF-8 text",
                       parser->problem_offset + 1, parser->problem);
    return sl_fail(err, STARLING_BAD_INPUT, "line %zu, column %zu: %s%s",
                   parser->problem_mark.line + 1, parser->problem_mark.column + 1, parser->problem,
                   likely_slip(parser));
}

/* libyaml's time is quadratic in nesting and in anchors, and its loader bounds neither. */
static starling_status check_shape(yaml_parser_t *parser, starling_error *err)
{
    int depth = 0;
    int anchors = 0;
    int roots = 0;
    for (;;) {
        yaml_event_t event;
        if (!yaml_parser_parse(parser, &event))
            return syntax_error(parser, err);
        yaml_event_type_t type = event.type;
        size_t line = event.start_mark.line + 1;
        bool opens = type == YAML_MAPPING_START_EVENT || type == YAML_SEQUENCE_START_EVENT;
        roots += opens && depth == 0;
        depth += opens - (type == YAML_MAPPING_END_EVENT || type == YAML_SEQUENCE_END_EVENT);
        anchors += (type == YAML_SCALAR_EVENT && event.data.scalar.anchor) ||
                   (type == YAML_MAPPING_START_EVENT && event.data.mapping_start.anchor) ||
                   (type == YAML_SEQUENCE_START_EVENT && event.data.sequence_start.anchor);
        yaml_event_delete(&event);

        if (depth > SL_MAX_YAML_DEPTH || anchors > SL_MAX_YAML_ANCHORS)
            return sl_fail(err, STARLING_BAD_INPUT, "line %zu: more than %d levels or %d anchors",
                           line, SL_MAX_YAML_DEPTH, SL_MAX_YAML_ANCHORS);
        if (roots > 1)
            return sl_fail(err, STARLING_BAD_INPUT, "line %zu: a second YAML document", line);
        if (type == YAML_STREAM_END_EVENT)
            return STARLING_OK;
    }
}

/* Checks the text if `document` is NULL, else loads it. */
static starling_status read_text(sl_bytes text, yaml_document_t *document, starling_error *err)
{
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser))
        return sl_out_of_memory(err);
    yaml_parser_set_input_string(&parser, text.size ? text.data : (const uint8_t *)"", text.size);
    starling_status status = STARLING_OK;
    if (!document)
        status = check_shape(&parser, err);
    else if (!yaml_parser_load(&parser, document))
        status = syntax_error(&parser, err);
    yaml_parser_delete(&parser);
    return status;
}

starling_status sl_yaml_parse(sl_bytes text, yaml_document_t *document, starling_error *err)
{
    SL_TRY(read_text(text, NULL, err));
    return read_text(text, document, err);
}

static bool is_word(const yaml_node_t *node, const char *word, size_t length)
{
    return node->type == YAML_SCALAR_NODE && node->data.scalar.length == length &&
           strncasecmp((const char *)node->data.scalar.value, word, length) == 0;
}

bool sl_yaml_is_null(const yaml_node_t *node)
{
    return (is_word(node, "", 0) || is_word(node, "~", 1) || is_word(node, "null", 4)) &&
           node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
}

/* A mapping's own value for a key, or NULL. */
static starling_status own_value(yaml_document_t *document, const yaml_node_t *mapping,
                                 const char *key, size_t length, yaml_node_t **value,
                                 starling_error *err)
{
    *value = NULL;
    for (const yaml_node_pair_t *pair = mapping->data.mapping.pairs.start;
         pair < mapping->data.mapping.pairs.top; pair++) {
        const yaml_node_t *name = yaml_document_get_node(document, pair->key);
        if (!is_word(name, key, length))
            continue;
        if (*value)
            return sl_fail(err, STARLING_BAD_INPUT, "line %zu: `%.*s` is given twice",
                           name->start_mark.line + 1, (int)length, key);
        *value = yaml_document_get_node(document, pair->value);
    }
    return STARLING_OK;
}

/* Looks in the mapping, then depth first in those that it merges. */
static starling_status merged_value(yaml_document_t *document, const yaml_node_t *mapping,
                                    const char *key, size_t length, yaml_node_t **value,
                                    starling_error *err)
{
    const yaml_node_t *pending[MAX_MERGES] = {mapping};
    size_t count = 1;
    size_t pushed = 1;
    *value = NULL;
    while (count > 0 && !*value) {
        const yaml_node_t *node = pending[--count];
        yaml_node_t *merged = NULL;
        size_t more = 0;
        if (node->type == YAML_MAPPING_NODE) {
            SL_TRY(own_value(document, node, key, length, value, err));
            SL_TRY(own_value(document, node, "<<", 2, &merged, err));
            more = merged != NULL;
        } else if (node->type == YAML_SEQUENCE_NODE) {
            more = (size_t)(node->data.sequence.items.top - node->data.sequence.items.start);
        }
        pushed += more;
        if (pushed > MAX_MERGES)
            return sl_fail(err, STARLING_BAD_INPUT, "line %zu: more than %d merges with `<<`",
                           mapping->start_mark.line + 1, MAX_MERGES);
        while (more-- > 0)
            pending[count++] =
                merged ? merged
                       : yaml_document_get_node(document, node->data.sequence.items.start[more]);
    }
    return STARLING_OK;
}

starling_status sl_yaml_find(yaml_document_t *document, const char *path, yaml_node_t **node,
                             starling_error *err)
{
    *node = yaml_document_get_root_node(document);
    for (const char *key = path; *node && *key;) {
        if (sl_yaml_is_null(*node)) {
            *node = NULL;
            break;
        }
        if ((*node)->type != YAML_MAPPING_NODE)
            return sl_fail(err, STARLING_BAD_INPUT, "line %zu: expected keys, such as `%s`",
                           (*node)->start_mark.line + 1, path);
        size_t length = strcspn(key, ".");
        SL_TRY(merged_value(document, *node, key, length, node, err));
        key += length + (key[length] == '.');
    }
    return STARLING_OK;
}

static bool append_scalar(const yaml_node_t *node, sl_buffer *text)
{
    if (node->type != YAML_SCALAR_NODE)
        return false;
    sl_buffer_append(text, node->data.scalar.value, node->data.scalar.length);
    return true;
}

bool sl_yaml_text(yaml_document_t *document, const yaml_node_t *node, sl_buffer *text)
{
    enum { MAX_LIST_TEXT = 4096 }; /* aliases could repeat one long scalar without end */
    if (node->type != YAML_SEQUENCE_NODE)
        return append_scalar(node, text);
    const yaml_node_item_t *first = node->data.sequence.items.start;
    for (const yaml_node_item_t *item = first; item < node->data.sequence.items.top; item++) {
        if (item != first)
            sl_buffer_text(text, ",");
        if (!append_scalar(yaml_document_get_node(document, *item), text) ||
            text->size > MAX_LIST_TEXT)
            return false;
    }
    return true;
}
