/* The client that streams an input from an http or https address. */
#pragma once

#include "archive/remote.h"

/* An sl_remote_open. A connection that drops is taken up again where it stopped. */
starling_status sl_url_stream_open(const char *url, sl_remote_file **file, starling_error *err);

/* Whether the address holds a password, which messages and result files would then show. */
bool sl_url_has_password(const char *url);
