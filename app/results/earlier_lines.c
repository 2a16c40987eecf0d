#include "results/earlier_lines.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/path.h"

/* A line at a time. A night's rows would take a minute to parse. */
typedef struct {
    FILE *file;
    bool csv;
    bool quoted; /* the line ends within a CSV cell */
    char *text;
    size_t capacity, size;
} scanner;

static bool next_line(scanner *lines)
{
    /* NOLINTNEXTLINE(clang-analyzer-unix.Stream): end_scan closes it */
    ssize_t got = getline(&lines->text, &lines->capacity, lines->file);
    if (got <= 0)
        return false;
    lines->size = (size_t)got;
    for (const char *at = lines->text; lines->csv && (at = strchr(at, '"')); at++)
        lines->quoted = !lines->quoted;
    return true;
}

static starling_status end_scan(scanner *lines, const char *path, starling_status status,
                                starling_error *err)
{
    if (status == STARLING_OK && !feof(lines->file))
        status = sl_file_fault(err, path);
    fclose(lines->file);
    free(lines->text);
    return status;
}

static starling_status scan(scanner *lines, const char *path, sl_resumer candids, off_t *size,
                            starling_error *err)
{
    const char *prefix = lines->csv ? "" : "{\"candid\":";
    int64_t candid = 0;
    bool named = false;
    off_t read = *size = 0;
    for (size_t line = 1; next_line(lines); line++) {
        if (lines->text[lines->size - 1] != '\n')
            return getc(lines->file) == EOF ? STARLING_OK : sl_file_fault(err, path);
        if (strlen(lines->text) != lines->size)
            return sl_fail(err, STARLING_BAD_INPUT,
                           "%s: line %zu holds NUL bytes. Delete that line, and run this again",
                           path, line);
        if (read == *size) {
            char *end = NULL;
            if (strncmp(lines->text, prefix, strlen(prefix)) == 0)
                candid = strtoimax(lines->text + strlen(prefix), &end, 10);
            named = end && *end == ',';
        }
        read += (off_t)lines->size;
        if (lines->quoted)
            continue;
        *size = read;
        if (named && candids.skip && !candids.skip(candids.context, candid, ""))
            return sl_out_of_memory(err);
    }
    return lines->quoted ? sl_fail(err, STARLING_BAD_INPUT, "%s: a quote is never closed", path)
                         : STARLING_OK;
}

starling_status sl_earlier_rows_scan(const char *path, bool csv, sl_resumer candids, off_t *size,
                                     starling_error *err)
{
    scanner lines = {fopen(path, "re"), csv};
    if (!lines.file)
        return sl_file_fault(err, path);
    return end_scan(&lines, path, scan(&lines, path, candids, size, err), err);
}

starling_status sl_earlier_rows_widen(const char *path, const char *header, FILE *to,
                                      starling_error *err)
{
    scanner lines = {fopen(path, "re"), .csv = true};
    if (!lines.file)
        return sl_file_fault(err, path);
    sl_buffer commas = {0};
    for (const char *at = header; (at = strchr(at, ',')); at++)
        sl_buffer_text(&commas, ",");
    for (const char *more = header; next_line(&lines); more = sl_buffer_string(&commas)) {
        size_t size = lines.size;
        while (!lines.quoted && size > 0 && strchr("\r\n", lines.text[size - 1]))
            size--;
        fwrite(lines.text, 1, size, to);
        if (!lines.quoted)
            fprintf(to, "%s\n", more);
    }
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): end_scan frees the text */
    starling_status status = commas.failed ? sl_out_of_memory(err) : STARLING_OK;
    sl_buffer_free(&commas);
    return end_scan(&lines, path, status, err);
}
