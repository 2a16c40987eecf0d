/* A YAML document whose values are looked up by dotted path. */
#pragma once

#include "base/buffer.h"

#include <yaml.h>

enum { SL_MAX_YAML_DEPTH = 64, SL_MAX_YAML_ANCHORS = 1024 };

/* On success, free the document with yaml_document_delete. An error never quotes a value. */
starling_status sl_yaml_parse(sl_bytes text, yaml_document_t *document, starling_error *err);

/* Sets `*node` to NULL if the path is absent. Keys match in any case; `<<` merges are followed. */
starling_status sl_yaml_find(yaml_document_t *document, const char *path, yaml_node_t **node,
                             starling_error *err);

bool sl_yaml_is_null(const yaml_node_t *node);

/* Appends a scalar's text, or a list's scalars joined by commas. False for anything else. */
bool sl_yaml_text(yaml_document_t *document, const yaml_node_t *node, sl_buffer *text);
