#include "table/photometry/account.h"

#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ENTRIES = 20, MAX_TALLIES = 60, TEXT_SIZE = 400 };

typedef struct {
    sl_tally_kind kind;
    size_t count;
    char text[TEXT_SIZE];
} tally;

struct sl_account_entry {
    char first[TEXT_SIZE], last[TEXT_SIZE], kind[TEXT_SIZE], columns[2 * TEXT_SIZE];
    size_t names, tally_count;
    tally tallies[MAX_TALLIES + SL_TALLY_WARNING + 1]; /* the last ones take all that do not fit */
};

void sl_account_start(sl_account *account, const char *name, const char *kind, const char *columns)
{
    size_t at = 0;
    while (at < SL_MIN(account->count, MAX_ENTRIES) &&
           (strncmp(account->entries[at].kind, kind, TEXT_SIZE - 1) != 0 ||
            strncmp(account->entries[at].columns, columns, 2 * TEXT_SIZE - 1) != 0))
        at++;
    account->failed |= !sl_reserve((void *)&account->entries, &account->capacity, at + 1,
                                   sizeof *account->entries);
    if (account->failed)
        return;
    sl_account_entry *entry = &account->entries[at];
    name = name ? name : "the table";
    if (at == account->count) {
        memset(entry, 0, sizeof *entry);
        snprintf(entry->first, TEXT_SIZE, "%s", name);
        snprintf(entry->kind, TEXT_SIZE, "%s", at < MAX_ENTRIES ? kind : "further layouts");
        snprintf(entry->columns, sizeof entry->columns, "%s",
                 at < MAX_ENTRIES ? columns : "various");
        account->count++;
    }
    entry->names += strncmp(entry->last, name, TEXT_SIZE - 1) != 0;
    snprintf(entry->last, TEXT_SIZE, "%s", name);
    account->current = at;
}

static tally *find_tally(sl_account_entry *entry, sl_tally_kind kind, const char *text)
{
    for (tally *at = entry->tallies; at < entry->tallies + entry->tally_count; at++)
        if (at->kind == kind && strcmp(at->text, text) == 0)
            return at;
    return NULL;
}

void sl_account_add(sl_account *account, sl_tally_kind kind, size_t count, const char *format, ...)
{
    static const char *const others[] = {"others", "left out for other causes",
                                         "left out or corrected for other causes"};
    if (!count || account->failed)
        return;
    sl_account_entry *entry = &account->entries[account->current];
    tally added = {kind};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(added.text, sizeof added.text, format, arguments);
    va_end(arguments);
    if (entry->tally_count >= MAX_TALLIES && !find_tally(entry, kind, added.text))
        snprintf(added.text, sizeof added.text, "%s", others[kind]);
    tally *found = find_tally(entry, kind, added.text);
    if (!found) {
        found = &entry->tallies[entry->tally_count++];
        *found = added;
    }
    found->count += count;
}

/* Names come from users' files, and must not steer a terminal. */
static void tell(const sl_listener *listener, sl_buffer *line)
{
    if (listener->say && line->size && !line->failed) {
        sl_text_for_terminal((char *)line->data);
        listener->say(listener->context, sl_buffer_string(line));
    }
    sl_buffer_clear(line);
}

static void write_names(sl_buffer *line, const sl_account_entry *entry)
{
    sl_buffer_text(line, entry->first);
    if (entry->names > 1)
        sl_buffer_printf(line, " and %zu more", entry->names - 1);
}

void sl_account_tell(const sl_account *account, const sl_listener *lines,
                     const sl_listener *warnings)
{
    sl_buffer line = {0};
    for (size_t i = 0; i < account->count; i++) {
        const sl_account_entry *entry = &account->entries[i];
        const tally *end = entry->tallies + entry->tally_count;
        write_names(&line, entry);
        sl_buffer_printf(&line, ": read as %s", entry->kind);
        tell(lines, &line);
        sl_buffer_printf(&line, "  columns: %s", entry->columns);
        tell(lines, &line);
        for (const tally *at = entry->tallies; at < end; at++)
            if (at->kind == SL_TALLY_USED)
                sl_buffer_printf(&line, "%s%zu %s", line.size ? ", " : "  rows: ", at->count,
                                 at->text);
        tell(lines, &line);
        for (sl_tally_kind kind = SL_TALLY_NOTE; kind <= SL_TALLY_WARNING; kind++)
            for (const tally *at = entry->tallies; at < end; at++) {
                if (at->kind != kind)
                    continue;
                if (kind == SL_TALLY_WARNING)
                    write_names(&line, entry);
                sl_buffer_printf(&line, "%s %zu row%s %s", kind == SL_TALLY_WARNING ? ":" : " ",
                                 at->count, at->count == 1 ? "" : "s", at->text);
                tell(kind == SL_TALLY_WARNING ? warnings : lines, &line);
            }
    }
    sl_buffer_free(&line);
}

void sl_account_free(sl_account *account)
{
    free(account->entries);
    *account = (sl_account){0};
}
