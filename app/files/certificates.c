#include "files/certificates.h"

#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void sl_certificates_init(void)
{
    char program[PATH_MAX], list[PATH_MAX + 64];
    if (!realpath("/proc/self/exe", program))
        return;
    snprintf(list, sizeof list, "%s/../share/starling/cacert.pem", dirname(program));
    if (access(list, R_OK) == 0)
        setenv("SSL_CERT_FILE", list, 0);
}

CURL *sl_curl_new(void)
{
    CURL *curl = curl_easy_init();
    const char *list = getenv("SSL_CERT_FILE");
    if (curl && list && *list)
        curl_easy_setopt(curl, CURLOPT_CAINFO, list);
    return curl;
}
