/* Which authorities TLS connections trust: those in $SSL_CERT_FILE, if it is set. OpenSSL, and so
 * the Kafka and MongoDB clients, read that variable themselves. */
#pragma once

#include <curl/curl.h>

/* The libraries of an installed copy look for their list where they were built, so this makes the
 * copy's own list the variable's default. Call it before any thread starts. */
void sl_certificates_init(void);

/* curl_easy_init, for a handle that honours the variable. */
CURL *sl_curl_new(void);
