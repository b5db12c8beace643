// The device work of a dense flow tool: the stages before its method, and those after it.
#pragma once

#include "tools/support/transfer.h"

// These are the steps of a Tool whose settings are FlowSettings.
void *flow_plan_create(Device *device, const void *settings, size_t width, size_t height,
                       Error *error) MUST_CHECK;
void flow_plan_destroy(void *plan);
bool flow_plan_begin(void *plan, const Item *item, StagedItem *staged, Error *error) MUST_CHECK;
void flow_plan_prepare(void *plan, int slot, const Frame *frame);
void flow_plan_estimate(void *plan, const StagedItem *staged);
bool flow_plan_fetch(void *plan, Item *item, Error *error) MUST_CHECK;
