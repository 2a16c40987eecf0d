/* Making, opening and upgrading a history's SQLite file. */
#pragma once

#include "base/database.h"

/* A file that is to be written is made if there is none, and brought to today's format. One that
 * is only read stays as it is, and `*has_places` says whether it is new enough to have them.
 * `path` is borrowed. The caller closes `database->db`, also after a failure. */
starling_status sl_history_file_open(sl_database *database, const char *path, bool writable,
                                     bool *has_places, starling_error *err);

/* Whether the connection's last fault was a damaged page. */
bool sl_history_file_is_damaged(const sl_database *database);

/* As sl_database_fault, with the remedy if the file is damaged. */
starling_status sl_history_file_fault(const sl_database *database, starling_error *err);

#define SL_HISTORY_REMEDY "`starling salvage FILE -o NEW` saves its sound objects; go on with NEW"

/* Whether a regular file's header says that it is a history file, of any version. */
bool sl_is_history_file(const char *path);
