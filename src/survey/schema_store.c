#include "survey/schema_store.h"

#include "base/clock.h"
#include "base/path.h"
#include "base/text.h"
#include "codec/avro_schema.h"
#include "survey/registry.h"
#include "survey/rubin/simulated.h"

#include <ctype.h>
#include <errno.h>
#include <jansson.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* After a failure, the place is left alone for a second, and for this many times as long as the
 * attempt took, so that a registry that hangs does not stall every packet. */
enum { PAUSE_PER_ATTEMPT = 4, CACHE_NAME_BYTES = 200 };

typedef struct {
    sl_buffer json;          /* empty until it is found; never changed after */
    starling_status failure; /* of the last attempt */
    int64_t next_attempt_ns;
} entry;

struct sl_schema_store {
    pthread_mutex_t lock;
    char *registry;    /* NULL for a folder */
    const char *shown; /* the place as messages name it, without a password */
    sl_buffer folder;  /* or the registry's cache; empty if the user has no cache folder */
    entry *entries[UINT16_MAX + 1];
};

static starling_status use_registry(sl_schema_store *store, const char *address,
                                    starling_error *err)
{
    size_t length = strlen(address);
    while (address[length - 1] == '/' && address[length - 2] != '/')
        length--;
    if (!(store->registry = strndup(address, length)))
        return sl_out_of_memory(err);
    const char *host = strstr(store->registry, "//") + 2;
    const char *login_end = memrchr(host, '@', strcspn(host, "/"));
    store->shown = login_end ? login_end + 1 : store->registry;

    /* Registries number their schemas differently, so each has its own folder. */
    if (!sl_cache_folder("schemas/", &store->folder))
        return STARLING_OK;
    const char *name = login_end ? login_end + 1 : host;
    for (size_t i = 0; name[i] && i < CACHE_NAME_BYTES; i++)
        sl_buffer_append(&store->folder, isalnum((unsigned char)name[i]) ? &name[i] : "-", 1);
    return STARLING_OK;
}

static starling_status use_folder(sl_schema_store *store, const char *folder, starling_error *err)
{
    struct stat about;
    bool found = stat(folder, &about) == 0;
    if (!found || !S_ISDIR(about.st_mode))
        return sl_fail(err, STARLING_BAD_ARGUMENT,
                       "schemas: %s: %s; name a folder of ID.json files, or a registry's http:// "
                       "or https:// address",
                       folder, strerror(found ? ENOTDIR : errno));
    sl_buffer_text(&store->folder, folder);
    store->shown = sl_buffer_string(&store->folder);
    return STARLING_OK;
}

starling_status sl_schema_store_open(const char *place, sl_schema_store **store,
                                     starling_error *err)
{
    const char *named = getenv("STARLING_SCHEMAS");
    if (!place)
        place = named && *named ? named : SL_DEFAULT_SCHEMAS;
    sl_schema_store *opened = calloc(1, sizeof *opened);
    if (!opened)
        return sl_out_of_memory(err);
    pthread_mutex_init(&opened->lock, NULL);
    bool remote = strncasecmp(place, "http://", 7) == 0 || strncasecmp(place, "https://", 8) == 0;
    starling_status status =
        remote ? use_registry(opened, place, err) : use_folder(opened, place, err);
    if (opened->folder.failed)
        status = sl_out_of_memory(err);
    if (status == STARLING_OK)
        *store = opened;
    else
        sl_schema_store_close(opened);
    return status;
}

void sl_schema_store_close(sl_schema_store *store)
{
    if (!store)
        return;
    for (size_t id = 0; id < SL_COUNT(store->entries); id++) {
        if (store->entries[id])
            sl_buffer_free(&store->entries[id]->json);
        free(store->entries[id]);
    }
    pthread_mutex_destroy(&store->lock);
    sl_buffer_free(&store->folder);
    free(store->registry);
    free(store);
}

/* `text` is a schema, or a registry's answer whose member `schema` holds one as a string. */
static starling_status take_schema(sl_bytes text, sl_buffer *json, starling_error *err)
{
    if (text.size >= 3 && memcmp(text.data, "\xef\xbb\xbf", 3) == 0)
        text = (sl_bytes){text.data + 3, text.size - 3};
    json_t *answer = json_loadb((const char *)text.data, text.size, 0, NULL);
    const char *within = json_string_value(json_object_get(answer, "schema"));
    if (within)
        text = sl_text_bytes(within);
    sl_avro_schema *schema = NULL;
    starling_status status = sl_avro_schema_parse(text, &schema, err);
    if (status == STARLING_OK)
        sl_buffer_append(json, text.data, text.size);
    sl_avro_schema_free(schema);
    json_decref(answer);
    return json->failed ? sl_out_of_memory(err) : status;
}

/* Another process may be reading, so the file appears whole. A cache that cannot be written costs
 * only a later request. */
static void keep(const char *folder, const char *path, sl_bytes json)
{
    char partial[PATH_MAX + 8];
    snprintf(partial, sizeof partial, "%s.XXXXXX", path);
    int file = sl_make_folders(folder, NULL) == STARLING_OK ? mkstemp(partial) : -1;
    if (file < 0)
        return;
    bool written = write(file, json.data, json.size) == (ssize_t)json.size;
    if (close(file) != 0 || !written || rename(partial, path) != 0)
        unlink(partial);
}

static starling_status find(const sl_schema_store *store, uint16_t id, sl_buffer *json,
                            starling_error *err)
{
    if (id == SL_SIMULATED_SCHEMA_ID) {
        sl_simulated_schema_write(json);
        return json->failed ? sl_out_of_memory(err) : STARLING_OK;
    }
    const char *folder = sl_buffer_string(&store->folder);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%d.json", folder, id);
    sl_buffer text = {0};
    starling_status status = STARLING_BAD_INPUT;
    if (!*folder || access(path, F_OK) != 0)
        sl_error_set(err, status, "it has no such file");
    else if (sl_buffer_read_file(&text, path, SL_AVRO_MAX_SCHEMA_BYTES, err) == STARLING_OK)
        status = take_schema(sl_buffer_bytes(&text), json, err);

    if (status != STARLING_OK && store->registry &&
        (status = sl_registry_ask(store->registry, id, &text, err)) == STARLING_OK) {
        if (take_schema(sl_buffer_bytes(&text), json, err) != STARLING_OK)
            status = sl_wrap(err, STARLING_UNAVAILABLE, "its answer is no schema");
        else if (*folder)
            keep(folder, path, sl_buffer_bytes(json));
    }
    sl_buffer_free(&text);
    return status;
}

static starling_status get_locked(sl_schema_store *store, uint16_t id, starling_error *err)
{
    if (!store->entries[id] && !(store->entries[id] = calloc(1, sizeof(entry))))
        return sl_out_of_memory(err);
    entry *known = store->entries[id];
    starling_status told = known->failure;
    starling_error cause = {0};
    int64_t began_ns = sl_now_ns();
    if (known->json.size == 0 && began_ns >= known->next_attempt_ns) {
        known->failure = find(store, id, &known->json, &cause);
        int64_t now_ns = sl_now_ns();
        known->next_attempt_ns = now_ns + SL_SECOND + PAUSE_PER_ATTEMPT * (now_ns - began_ns);
    }
    if (known->failure == STARLING_OK)
        return STARLING_OK;
    if (known->failure == told)
        return sl_fail(err, told, "%s", "");
    return sl_fail(err, known->failure,
                   "schema %d cannot be had from %.150s: %.200s. Name a registry, or a folder with "
                   "ID.json for this id, in --schemas",
                   id, store->shown, cause.message);
}

starling_status sl_schema_store_get(sl_schema_store *store, uint16_t id, sl_bytes *json,
                                    starling_error *err)
{
    pthread_mutex_lock(&store->lock);
    starling_status status = get_locked(store, id, err);
    if (status == STARLING_OK)
        *json = sl_buffer_bytes(&store->entries[id]->json);
    pthread_mutex_unlock(&store->lock);
    return status;
}
