#include "engine/devices.h"

#include "backend/backend.h"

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
    SL_TRY(sl_cuda_device_count(&visible, err));
    for (int i = 0; i < choice->count; i++)
        if (choice->ordinals[i] >= visible)
            return sl_fail(err, STARLING_UNAVAILABLE, "there is no cuda:%d; %d GPU%s visible",
                           choice->ordinals[i], visible, visible == 1 ? " is" : "s are");
    return STARLING_OK;
}

starling_status sl_devices_choose(const char *option, sl_device_choice *choice, starling_error *err)
{
    *choice = (sl_device_choice){.automatic = !option || !strcasecmp(option, "auto")};
    if (choice->automatic) {
        choice->count = 1;
        if (check_present(choice, &choice->why_no_gpu) != STARLING_OK)
            choice->count = 0;
        return STARLING_OK;
    }
    if (!strcasecmp(option, "cpu"))
        return STARLING_OK;
    if (!strcasecmp(option, "cuda"))
        choice->count = 1;
    else if (strncasecmp(option, "cuda:", 5) != 0 || !parse_ordinals(option + 5, choice))
        return sl_fail(err, STARLING_BAD_ARGUMENT,
                       "the device is auto, cpu, cuda, or up to %d GPUs as in cuda:0,1; not '%s'",
                       SL_MAX_DEVICES, option);
    starling_status status = check_present(choice, err);
    return status == STARLING_OK ? status : sl_wrap(err, status, "cannot use device %s", option);
}
