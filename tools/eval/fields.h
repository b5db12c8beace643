// Scores flow and disparity.
#pragma once

#include "tools/eval/scoreboard.h"

Tally fields_score(const Comparison *comparison, const Rules *rules);
