#include "boom/mongo/client.h"

#include "base/buffer.h"
#include "boom/mongo/uri.h"

#include <mongoc/mongoc.h>
#include <pthread.h>

struct sl_mongo {
    const sl_mongo_config *config;
    const char *collection;
    mongoc_client_pool_t *pool;
    bool asks_if_primary; /* the driver does not, when it uses one host directly */
};

enum { UNAUTHORIZED = 13, NOT_PRIMARY = 13435 };

/* The driver's log quotes URIs, which can hold secrets. Its errors reach us by other means. */
static void start_driver(void)
{
    mongoc_log_set_handler(NULL, NULL);
    mongoc_init();
}

/* `is_member` may be NULL. */
static bool is_primary(mongoc_client_t *client, bool *is_member, bson_error_t *error)
{
    bson_t *hello = BCON_NEW("hello", BCON_INT32(1));
    bson_t reply;
    bool answered = mongoc_client_command_simple(client, "admin", hello, NULL, &reply, error);
    bson_iter_t at;
    bool primary = bson_iter_init_find(&at, &reply, "isWritablePrimary") && bson_iter_as_bool(&at);
    if (is_member)
        *is_member = bson_has_field(&reply, "setName");
    if (answered && !primary)
        bson_set_error(
            error, MONGOC_ERROR_SERVER, NOT_PRIMARY,
            "it is not the primary; with replica_set, and without directConnection=true, "
            "the worker follows the primary");
    bson_destroy(&reply);
    bson_destroy(hello);
    return answered && primary;
}

static starling_status read_cursor(mongoc_cursor_t *cursor, const sl_mongo_query *query,
                                   bson_error_t *error)
{
    sl_mongo_budget *budget = query->budget ? query->budget : &(sl_mongo_budget){SIZE_MAX};
    size_t bytes = 0;
    for (const bson_t *document; !budget->spent && mongoc_cursor_next(cursor, &document);) {
        if (query->each && !query->each(query->context, document))
            return STARLING_NO_MEMORY;
        bytes += document->len;
        budget->spent = bytes >= budget->most_bytes;
    }
    return mongoc_cursor_error(cursor, error) ? STARLING_IO_ERROR : STARLING_OK;
}

/* STARLING_IO_ERROR comes with `error` set. */
static starling_status find(sl_mongo *mongo, const sl_mongo_query *query, bson_error_t *error)
{
    mongoc_client_t *client = mongoc_client_pool_pop(mongo->pool);
    mongoc_collection_t *collection =
        mongoc_client_get_collection(client, mongo->config->name, query->collection);
    mongoc_cursor_t *cursor =
        mongoc_collection_find_with_opts(collection, query->filter, query->options, NULL);
    starling_status status = STARLING_IO_ERROR;
    if (!mongo->asks_if_primary || is_primary(client, NULL, error))
        status = read_cursor(cursor, query, error);
    if (status == STARLING_OK && mongo->asks_if_primary && !is_primary(client, NULL, error))
        status = STARLING_IO_ERROR;
    mongoc_cursor_destroy(cursor);
    mongoc_collection_destroy(collection);
    mongoc_client_pool_push(mongo->pool, client);
    return status;
}

starling_status sl_mongo_find(sl_mongo *mongo, const sl_mongo_query *query, starling_error *err)
{
    bson_error_t error;
    starling_status status = find(mongo, query, &error);
    if (status == STARLING_IO_ERROR)
        return sl_mongo_fail(mongo->config, status, error.message, err);
    return status == STARLING_OK ? status : sl_out_of_memory(err);
}

starling_status sl_mongo_find_once(sl_mongo *mongo, sl_mongo_query query, starling_error *err)
{
    starling_status status = sl_mongo_find(mongo, &query, err);
    bson_destroy((bson_t *)query.filter);
    bson_destroy((bson_t *)query.options);
    return status;
}

starling_status sl_mongo_command(sl_mongo *mongo, bson_t *command, bson_t *reply,
                                 starling_error *err)
{
    mongoc_client_t *client = mongoc_client_pool_pop(mongo->pool);
    bson_error_t error;
    bool done = mongoc_client_write_command_with_opts(client, mongo->config->name, command, NULL,
                                                      reply, &error);
    mongoc_client_pool_push(mongo->pool, client);
    bson_destroy(command);
    return done ? STARLING_OK : sl_mongo_fail(mongo->config, STARLING_IO_ERROR, error.message, err);
}

const char *sl_mongo_collection(const sl_mongo *mongo) { return mongo->collection; }

static starling_status try_reading(sl_mongo *mongo, const char *collection, starling_error *err)
{
    bson_t *filter = BCON_NEW("_id", BCON_INT64(0));
    bson_error_t error;
    starling_status status = find(mongo, &(sl_mongo_query){collection, filter}, &error);
    bson_destroy(filter);
    if (status == STARLING_OK)
        return status;
    /* The driver files a connection that breaks during the log-in under the same code. */
    bool refused =
        (error.domain == MONGOC_ERROR_SERVER && error.code == UNAUTHORIZED) ||
        (error.domain == MONGOC_ERROR_CLIENT && error.code == MONGOC_ERROR_CLIENT_AUTHENTICATE &&
         strstr(error.message, "Authentication failed"));
    return sl_mongo_fail(mongo->config, refused ? STARLING_BAD_INPUT : status, error.message, err);
}

static starling_status require_primary(sl_mongo *mongo, starling_error *err)
{
    mongoc_client_t *client = mongoc_client_pool_pop(mongo->pool);
    bson_error_t error;
    bool primary = is_primary(client, &mongo->asks_if_primary, &error);
    mongoc_client_pool_push(mongo->pool, client);
    return primary ? STARLING_OK
                   : sl_mongo_fail(mongo->config, STARLING_IO_ERROR, error.message, err);
}

static starling_status connect_to(const mongoc_uri_t *uri, const sl_mongo_config *config,
                                  const char *collection, sl_mongo_member member, sl_mongo **mongo,
                                  starling_error *err)
{
    bson_error_t error;
    mongoc_client_pool_t *pool = mongoc_client_pool_new_with_error(uri, &error);
    if (!pool) /* an SRV record is looked up here */
        return sl_mongo_fail(config, config->srv ? STARLING_IO_ERROR : STARLING_BAD_INPUT,
                             error.message, err);
    mongoc_client_pool_set_error_api(pool, MONGOC_ERROR_API_VERSION_2);

    sl_mongo *self = bson_malloc(sizeof *self);
    *self = (sl_mongo){config, collection, pool};
    starling_status status = try_reading(self, collection, err);
    if (status == STARLING_OK && member == SL_PRIMARY_ONLY &&
        mongoc_uri_get_option_as_bool(uri, MONGOC_URI_DIRECTCONNECTION, false))
        status = require_primary(self, err);
    if (status == STARLING_OK)
        *mongo = self;
    else
        sl_mongo_close(self);
    return status;
}

starling_status sl_mongo_open(const sl_mongo_config *config, const char *collection,
                              sl_mongo_member member, sl_mongo **mongo, starling_error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_driver);
    mongoc_uri_t *uri;
    SL_TRY(sl_mongo_uri_new(config, &uri, err));
    starling_status status = STARLING_IO_ERROR;
    bool may_be_direct = sl_mongo_uri_may_be_direct(config, uri);
    if (!may_be_direct || config->replica_set[0])
        status = connect_to(uri, config, collection, member, mongo, err);
    /* BOOM always uses its host directly, so the names that a set gives for its members may be ones
     * that no client can reach. */
    if (may_be_direct && status == STARLING_IO_ERROR) {
        mongoc_uri_set_option_as_bool(uri, MONGOC_URI_DIRECTCONNECTION, true);
        status = connect_to(uri, config, collection, member, mongo, err);
    }
    mongoc_uri_destroy(uri);
    return status;
}

void sl_mongo_close(sl_mongo *mongo)
{
    if (mongo)
        mongoc_client_pool_destroy(mongo->pool);
    bson_free(mongo);
}

void sl_id_filter_begin(sl_id_filter *ids)
{
    ids->count = 0;
    bson_init(&ids->filter);
    BSON_APPEND_DOCUMENT_BEGIN(&ids->filter, "_id", &ids->condition);
    BSON_APPEND_ARRAY_BEGIN(&ids->condition, "$in", &ids->ids);
}

void sl_id_filter_number(sl_id_filter *ids, int64_t id)
{
    char digits[16];
    const char *key;
    bson_uint32_to_string(ids->count++, &key, digits, sizeof digits);
    BSON_APPEND_INT64(&ids->ids, key, id);
}

void sl_id_filter_text(sl_id_filter *ids, const char *id)
{
    char digits[16];
    const char *key;
    bson_uint32_to_string(ids->count++, &key, digits, sizeof digits);
    BSON_APPEND_UTF8(&ids->ids, key, id);
}

starling_status sl_mongo_find_ids(sl_mongo *mongo, sl_id_filter *ids, const bson_t *projection,
                                  sl_mongo_query query, starling_error *err)
{
    bson_append_array_end(&ids->condition, &ids->ids);
    bson_append_document_end(&ids->filter, &ids->condition);
    bson_t options = BSON_INITIALIZER;
    /* Room for one more than can match lets the server close the cursor in its first reply. */
    BSON_APPEND_INT64(&options, "batchSize", (int64_t)ids->count + 1);
    if (projection)
        BSON_APPEND_DOCUMENT(&options, "projection", projection);
    query.filter = &ids->filter;
    query.options = &options;
    if (query.budget)
        query.budget->spent = false;
    starling_status status = ids->count ? sl_mongo_find(mongo, &query, err) : STARLING_OK;
    bson_destroy(&options);
    bson_destroy(&ids->filter);
    return status;
}

/* Codes that blame the document. Any other, such as a step-down or a full disk, is an outage. */
static bool is_permanent(int64_t code)
{
    static const int64_t codes[] = {
        2 /* BadValue */,
        14 /* TypeMismatch */,
        28 /* PathNotViable */,
        121 /* DocumentValidationFailure */,
        171 /* CannotIndexParallelArrays */,
        10334 /* BSONObjectTooLarge */,
        11000 /* DuplicateKey */,
        16755 /* a geospatial index cannot read it */,
        17419 /* too large after the update */,
    };
    for (size_t i = 0; i < SL_COUNT(codes); i++)
        if (code == codes[i])
            return true;
    return false;
}

static int64_t member_number(const bson_iter_t *document, const char *key)
{
    bson_iter_t member;
    bool found = bson_iter_recurse(document, &member) && bson_iter_find(&member, key);
    return found ? bson_iter_as_int64(&member) : -1;
}

/* True if every update was either applied or refused for good. */
static bool only_refusals(const bson_t *reply, const sl_mongo_updates *updates)
{
    bson_iter_t at;
    bson_iter_t errors;
    if (bson_has_field(reply, "writeConcernErrors") || bson_has_field(reply, "errorReplies") ||
        !bson_iter_init_find(&at, reply, "writeErrors") || !BSON_ITER_HOLDS_ARRAY(&at))
        return false;
    size_t refusals = 0;
    for (bson_iter_recurse(&at, &errors); bson_iter_next(&errors); refusals++)
        if (!is_permanent(member_number(&errors, "code")) ||
            (uint64_t)member_number(&errors, "index") >= updates->count)
            return false;

    for (bson_iter_recurse(&at, &errors); bson_iter_next(&errors);) {
        bson_iter_t text;
        bool worded = bson_iter_recurse(&errors, &text) && bson_iter_find(&text, "errmsg") &&
                      BSON_ITER_HOLDS_UTF8(&text);
        updates->refused(updates->context, (size_t)member_number(&errors, "index"),
                         worded ? bson_iter_utf8(&text, NULL) : "no cause given");
    }
    return refusals > 0;
}

static starling_status add_updates(mongoc_bulk_operation_t *bulk, const sl_mongo_updates *updates,
                                   starling_error *err)
{
    bson_t *options = BCON_NEW("validate", BCON_BOOL(false)); /* the keys are our own */
    bson_t selector = BSON_INITIALIZER;
    bool added = true;
    for (size_t i = 0; added && i < updates->count; i++) {
        int64_t candid = 0;
        sl_bytes operators = updates->describe(updates->context, i, &candid);
        bson_t update;
        bson_reinit(&selector);
        added = BSON_APPEND_INT64(&selector, "_id", candid) &&
                bson_init_static(&update, operators.data, operators.size) &&
                mongoc_bulk_operation_update_one_with_opts(bulk, &selector, &update, options, NULL);
    }
    bson_destroy(&selector);
    bson_destroy(options);
    return added ? STARLING_OK : sl_out_of_memory(err);
}

starling_status sl_mongo_update_alerts(sl_mongo *mongo, const sl_mongo_updates *updates,
                                       starling_error *err)
{
    if (updates->count == 0)
        return STARLING_OK;
    mongoc_client_t *client = mongoc_client_pool_pop(mongo->pool);
    mongoc_collection_t *collection =
        mongoc_client_get_collection(client, mongo->config->name, mongo->collection);
    /* Without the journal, a crash of the server could undo a write that has been forwarded. */
    mongoc_write_concern_t *concern =
        mongoc_write_concern_copy(mongoc_client_get_write_concern(client));
    mongoc_write_concern_set_journal(concern, true);
    bson_t *options = BCON_NEW("ordered", BCON_BOOL(false));
    mongoc_write_concern_append(concern, options);
    mongoc_bulk_operation_t *bulk =
        mongoc_collection_create_bulk_operation_with_opts(collection, options);

    starling_status status = add_updates(bulk, updates, err);
    if (status == STARLING_OK) {
        bson_t reply;
        bson_error_t error;
        if (!mongoc_bulk_operation_execute(bulk, &reply, &error) &&
            !(error.domain == MONGOC_ERROR_SERVER && only_refusals(&reply, updates)))
            status = sl_mongo_fail(mongo->config, STARLING_IO_ERROR, error.message, err);
        bson_destroy(&reply);
    }
    mongoc_bulk_operation_destroy(bulk);
    bson_destroy(options);
    mongoc_write_concern_destroy(concern);
    mongoc_collection_destroy(collection);
    mongoc_client_pool_push(mongo->pool, client);
    return status;
}

starling_status sl_mongo_check_writable(sl_mongo *mongo, starling_error *err)
{
    mongoc_client_t *client = mongoc_client_pool_pop(mongo->pool);
    mongoc_collection_t *collection =
        mongoc_client_get_collection(client, mongo->config->name, mongo->collection);
    bson_t *nothing = BCON_NEW("_id", "{", "$in", "[", "]", "}");
    bson_t *update = BCON_NEW("$set", "{", "updated_at", BCON_DOUBLE(0), "}");
    bson_error_t error;
    bool writable = mongoc_collection_update_one(collection, nothing, update, NULL, NULL, &error);
    bson_destroy(update);
    bson_destroy(nothing);
    mongoc_collection_destroy(collection);
    mongoc_client_pool_push(mongo->pool, client);
    return writable ? STARLING_OK
                    : sl_mongo_fail(mongo->config, STARLING_IO_ERROR, error.message, err);
}
