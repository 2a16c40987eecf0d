/* What BOOM's other collections say of an alert: its host, its asteroid and its stars. */
#pragma once

#include "boom/footprint.h"
#include "boom/mongo/documents.h"

/* Fills the alert's `facts`. False if memory runs out. */
bool sl_stored_facts_read(const sl_alert_documents *documents, const sl_boom_rules *rules,
                          const sl_footprint *footprint, sl_alert *alert);
