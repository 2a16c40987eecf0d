#include "report/plot_folder.h"

#include "base/path.h"
#include "files/whole_file.h"
#include "report/plot.h"

#include <ctype.h>
#include <string.h>

static bool is_plot(const char *path) { return sl_file_starts_with(path, SL_PLOT_FILE_START); }

static sl_buffer path_of(const char *folder, const char *object_id)
{
    sl_buffer path = {0};
    sl_buffer_printf(&path, "%s/", *folder ? folder : ".");
    for (const char *at = object_id; *at; at++) {
        bool safe = isalnum((unsigned char)*at) || (at > object_id && strchr("._+-", *at));
        sl_buffer_printf(&path, safe ? "%c" : "%%%02X", (unsigned char)*at);
    }
    sl_buffer_text(&path, ".svg");
    return path;
}

bool sl_plot_folder_has(const char *folder, const char *object_id)
{
    sl_buffer path = path_of(folder, object_id);
    bool found = !path.failed && is_plot(sl_buffer_string(&path));
    sl_buffer_free(&path);
    return found;
}

starling_status sl_plot_folder_add(const char *folder, const sl_named_curve *curve,
                                   const sl_result *result, starling_error *err)
{
    sl_buffer path = path_of(folder, curve->object_id), svg = {0};
    sl_plot plot = {curve->points, curve->count, &result->fit, &result->forecast};
    const char *detail = strchr(result->reasons.text, ' ');
    sl_plot_figure(&svg, &plot, curve->object_id, detail ? detail + 1 : "");
    starling_status status =
        path.failed || svg.failed
            ? sl_out_of_memory(err)
            : sl_whole_file_write(sl_buffer_string(&path), is_plot, sl_buffer_bytes(&svg), err);
    sl_buffer_free(&path);
    sl_buffer_free(&svg);
    return status;
}
