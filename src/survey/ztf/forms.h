/* ZTF's alerts as ZTF, the brokers, Fink's light transfers and BOOM's Babamul lay them out. */
#pragma once

#include "survey/form.h"

extern const sl_form *const sl_ztf_forms[];
