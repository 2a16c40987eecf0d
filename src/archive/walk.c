#include "archive/walk.h"

#include "base/buffer.h"
#include "base/path.h"

#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

sl_named sl_name_kind(const char *path)
{
    static const char *const compressors[] = {".gz", ".bz2", ".xz", ".zst"};
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    if (name[0] == '.')
        return SL_NAMED_HIDDEN;
    size_t length = strlen(name);
    for (size_t i = 0; i < SL_COUNT(compressors); i++)
        if (sl_path_ends_with(name, length, compressors[i]))
            length -= strlen(compressors[i]);
    if (sl_path_ends_with(name, length, ".avro"))
        return SL_NAMED_PACKET;
    if (sl_path_ends_with(name, length, ".tar") || sl_path_ends_with(name, length, ".tgz") ||
        sl_path_ends_with(name, length, ".zip"))
        return SL_NAMED_ARCHIVE;
    return SL_NAMED_OTHER;
}

bool sl_is_url(const char *path)
{
    return strncasecmp(path, "http://", 7) == 0 || strncasecmp(path, "https://", 8) == 0;
}

bool sl_walk_is_bulk(const sl_walk_entry *entry)
{
    return entry->kind == SL_NAMED_ARCHIVE ||
           sl_path_ends_with(entry->path, strlen(entry->path), ".parquet");
}

const char *sl_walk_fault(const sl_walk_entry *entry)
{
    if (entry->is_empty_folder)
        return "the folder holds no Avro files or tar archives";
    return entry->fault ? strerror(entry->fault) : NULL;
}

static bool add_entry(sl_walk *walk, const char *path, sl_walk_entry entry)
{
    if (!sl_reserve((void *)&walk->entries, &walk->capacity, walk->count + 1, sizeof entry) ||
        !(entry.path = strdup(path)))
        return false;
    walk->entries[walk->count++] = entry;
    return true;
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static bool visit(sl_walk *walk, FTS *tree, FTSENT *node)
{
    sl_walk_entry entry = {.kind = sl_name_kind(node->fts_name)};
    if (node->fts_level > FTS_ROOTLEVEL && entry.kind == SL_NAMED_HIDDEN) {
        fts_set(tree, node, FTS_SKIP);
        return true;
    }
    switch (node->fts_info) {
    case FTS_F:
        entry.size = node->fts_statp->st_size;
        break;
    case FTS_DNR:
    case FTS_ERR:
    case FTS_NS:
        entry = (sl_walk_entry){.kind = SL_NAMED_PACKET, .fault = node->fts_errno};
        break;
    case FTS_SLNONE: /* a broken link */
        entry.fault = ENOENT;
        break;
    default: /* folders, and pipes and sockets, on which a read could wait for ever */
        return true;
    }
    return add_entry(walk, node->fts_path, entry);
}

static bool add_folder(sl_walk *walk, const char *path)
{
    char *roots[] = {(char *)path, NULL};
    FTS *tree = fts_open(roots, FTS_LOGICAL | FTS_NOCHDIR, by_name);
    if (!tree)
        return add_entry(walk, path, (sl_walk_entry){.fault = errno});
    size_t before = walk->count;
    bool added = true;
    for (FTSENT *node; added && (node = fts_read(tree));)
        added = visit(walk, tree, node);
    int fault = errno; /* fts_read leaves 0 at the true end */
    fts_close(tree);
    if (added && (fault || walk->count == before))
        return add_entry(walk, path, (sl_walk_entry){.fault = fault, .is_empty_folder = !fault});
    return added;
}

starling_status sl_walk_add(sl_walk *walk, const char *path, starling_error *err)
{
    struct stat facts = {0};
    sl_walk_entry entry = {.kind = SL_NAMED_PACKET};
    entry.is_url = sl_is_url(path);
    if (strcmp(path, "-") != 0 && !entry.is_url && stat(path, &facts) != 0)
        entry.fault = errno;
    if (S_ISREG(facts.st_mode))
        entry.size = facts.st_size;
    if (sl_name_kind(path) == SL_NAMED_ARCHIVE)
        entry.kind = SL_NAMED_ARCHIVE;
    bool added = S_ISDIR(facts.st_mode) ? add_folder(walk, path) : add_entry(walk, path, entry);
    return added ? STARLING_OK : sl_out_of_memory(err);
}

void sl_walk_free(sl_walk *walk)
{
    for (size_t i = 0; i < walk->count; i++)
        free(walk->entries[i].path);
    free(walk->entries);
    *walk = (sl_walk){0};
}
