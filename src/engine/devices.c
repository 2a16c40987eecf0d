#include "engine/devices.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static bool parse_ordinals(const char *list, sl_device_choice *choice)
{
    for (;;) {
        char *end;
        long ordinal = strtol(list, &end, 10);
        if (!isdigit((unsigned char)*list) || ordinal > INT16_MAX ||
            choice->count == SL_MAX_DEVICES)
            return false;
        choice->ordinals[choice->count++] = (int)ordinal;
        if (*end != ',')
            return *end == '\0';
        list = end + 1;
    }
}

static starling_status check_present(const sl_device_choice *choice, starling_error *err)
{
    int visible;
    SL_TRY(choice->kind->count_devices(&visible, err));
    for (int i = 0; i < choice->count; i++)
        if (choice->ordinals[i] >= visible)
            return sl_fail(err, STARLING_UNAVAILABLE, "there is no %s:%d; %d GPU%s visible",
                           choice->kind->name, choice->ordinals[i], visible,
                           visible == 1 ? " is" : "s are");
    return STARLING_OK;
}

/* Whether `option` is the kind's name, alone or with ordinals. */
static bool names_devices(const char *option, sl_device_choice *choice)
{
    size_t length = strlen(choice->kind->name);
    if (strncasecmp(option, choice->kind->name, length) != 0)
        return false;
    choice->count = option[length] == '\0';
    return choice->count || (option[length] == ':' && parse_ordinals(option + length + 1, choice));
}

starling_status sl_devices_choose(const char *option, sl_device_choice *choice, starling_error *err)
{
    option = option ? option : "auto";
    *choice = (sl_device_choice){.automatic = !strcasecmp(option, "auto")};
    if (!strcasecmp(option, "cpu"))
        return STARLING_OK;
    for (int i = 0; i < SL_BACKEND_KINDS && sl_backend_kinds[i]->count_devices; i++) {
        sl_device_choice tried = {sl_backend_kinds[i], 1, .automatic = choice->automatic};
        if (choice->automatic ? check_present(&tried, &choice->why_no_gpu) == STARLING_OK
                              : names_devices(option, &tried)) {
            *choice = tried;
            starling_status status = check_present(choice, err);
            return status == STARLING_OK ? status
                                         : sl_wrap(err, status, "cannot use device %s", option);
        }
    }
    if (choice->automatic)
        return STARLING_OK;
    return sl_fail(err, STARLING_BAD_ARGUMENT,
                   "the device is auto, cpu, cuda, or up to %d GPUs as in cuda:0,1; not '%s'",
                   SL_MAX_DEVICES, option);
}
