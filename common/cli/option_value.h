// One option's value, from text and back.
#pragma once

#include "common/cli/options.h"

typedef struct {
    char text[256];
} Phrase;

// Stores `text` in `settings`. For a switch, any text sets it and NULL clears it.
bool option_value_parse(const Option *option, const char *text, void *settings,
                        Error *error) MUST_CHECK;

// The value in `settings`; empty where there is none.
Phrase option_value_text(const Option *option, const void *settings);

// The values that the option takes, such as "1 to 8"; empty for a switch, text or size.
Phrase option_value_range(const Option *option);

// Adds `word` to a list separated by commas.
void phrase_list(Phrase *phrase, const char *word);

Phrase phrase_of_formats(const Format *formats);
