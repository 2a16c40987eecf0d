#include "boom/mongo/uri.h"

#include <curl/curl.h>
#include <stdio.h>
#include <string.h>

enum { CONNECT_MS = 3000, REPLY_MS = 60000 };

starling_status sl_mongo_fail(const sl_mongo_config *config, starling_status status,
                              const char *cause, starling_error *err)
{
    if (config->srv)
        return sl_fail(err, status, "MongoDB at %s: %s", config->address.host, cause);
    return sl_fail(err, status, "MongoDB at %s:%d: %s", config->address.host, config->address.port,
                   cause);
}

/* The driver ignores an unknown option, and a misspelt `tls` must not mean plain text. */
static starling_status check_option_names(const sl_mongo_config *config, starling_error *err)
{
    static const char *const others[] = {"authMechanism", "authMechanismProperties", "authSource",
                                         "compressors",   "readConcernLevel",        "w"};
    for (const char *at = config->options; *at; at += strspn(at, "&")) {
        char name[64];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(at, "=&"), at);
        bool known = mongoc_uri_option_is_int32(name) || mongoc_uri_option_is_int64(name) ||
                     mongoc_uri_option_is_bool(name) || mongoc_uri_option_is_utf8(name);
        for (size_t i = 0; i < SL_COUNT(others); i++)
            known |= strcasecmp(name, others[i]) == 0;
        if (!known)
            return sl_fail(err, STARLING_BAD_INPUT, "\"%s\" is not a MongoDB option for a worker",
                           name);
        at += strcspn(at, "&");
    }
    return STARLING_OK;
}

/* BOOM pastes credentials into its URI, so operators have percent-encoded some or all of them. */
static void append_credential(sl_buffer *uri, const char *given, const char *separator)
{
    char *plain = curl_easy_unescape(NULL, given, 0, NULL);
    char *encoded = plain ? curl_easy_escape(NULL, plain, 0) : NULL;
    if (encoded)
        sl_buffer_printf(uri, "%s%s", encoded, separator);
    else
        uri->failed = true;
    curl_free(encoded);
    curl_free(plain);
}

static bool logs_in(const sl_mongo_config *config)
{
    return config->username[0] && config->password[0];
}

/* The credentials go in the text, since the driver checks authMechanism against them as it parses.
 */
static mongoc_uri_t *parse_uri(const sl_mongo_config *config)
{
    sl_buffer text = {0};
    sl_buffer_text(&text, config->srv ? "mongodb+srv://" : "mongodb://");
    if (logs_in(config)) {
        append_credential(&text, config->username, ":");
        append_credential(&text, config->password, "@");
    }
    sl_buffer_text(&text, config->address.host);
    if (!config->srv)
        sl_buffer_printf(&text, ":%d", config->address.port);
    sl_buffer_printf(&text, "/?%s", config->options);
    mongoc_uri_t *uri = text.failed ? NULL : mongoc_uri_new(sl_buffer_string(&text));
    sl_buffer_free(&text);
    return uri;
}

static void default_number(mongoc_uri_t *uri, const char *option, int32_t value)
{
    if (!mongoc_uri_has_option(uri, option))
        mongoc_uri_set_option_as_int32(uri, option, value);
}

static mongoc_uri_t *make_uri(const sl_mongo_config *config)
{
    mongoc_uri_t *uri = parse_uri(config);
    if (!uri)
        return NULL;

    default_number(uri, MONGOC_URI_SERVERSELECTIONTIMEOUTMS, CONNECT_MS);
    default_number(uri, MONGOC_URI_CONNECTTIMEOUTMS, CONNECT_MS);
    default_number(uri, MONGOC_URI_SOCKETTIMEOUTMS, REPLY_MS);
    default_number(uri, MONGOC_URI_MAXPOOLSIZE, config->max_pool_size);
    mongoc_uri_set_option_as_int32(uri, MONGOC_URI_WAITQUEUETIMEOUTMS, 0); /* a pop never fails */
    if (!mongoc_uri_has_option(uri, MONGOC_URI_APPNAME))
        mongoc_uri_set_appname(uri, "starling");
    if (config->replica_set[0])
        mongoc_uri_set_option_as_utf8(uri, MONGOC_URI_REPLICASET, config->replica_set);
    if (logs_in(config) && !bson_has_field(mongoc_uri_get_credentials(uri), MONGOC_URI_AUTHSOURCE))
        mongoc_uri_set_auth_source(uri, "admin");
    return uri;
}

/* NULL unless an option would cost alerts or their results. */
static const char *unsafe_option(const mongoc_uri_t *uri)
{
    if (!mongoc_write_concern_is_acknowledged(mongoc_uri_get_write_concern(uri)))
        return "w=0 would forward alerts whose results may not be stored";
    mongoc_read_mode_t mode = mongoc_read_prefs_get_mode(mongoc_uri_get_read_prefs_t(uri));
    if (mode != MONGOC_READ_PRIMARY)
        return "the worker must read from the primary, as other members may lack the newest alerts";
    return NULL;
}

starling_status sl_mongo_uri_new(const sl_mongo_config *config, mongoc_uri_t **uri,
                                 starling_error *err)
{
    SL_TRY(check_option_names(config, err));
    *uri = make_uri(config);
    const char *fault =
        *uri ? unsafe_option(*uri) : "the host, credentials or options are malformed";
    if (!fault)
        return STARLING_OK;
    mongoc_uri_destroy(*uri);
    *uri = NULL;
    return sl_mongo_fail(config, STARLING_BAD_INPUT, fault, err);
}

bool sl_mongo_uri_may_be_direct(const sl_mongo_config *config, const mongoc_uri_t *uri)
{
    return !config->srv && !mongoc_uri_get_hosts(uri)->next &&
           !mongoc_uri_has_option(uri, MONGOC_URI_DIRECTCONNECTION);
}
