// A row of an option table, and its value from text and back.
#pragma once

#include "common/base/error.h"

typedef enum {
    OPTION_SWITCH, // bool; --NAME sets it and --no-NAME clears it
    OPTION_INT,    // int within [least, most]
    OPTION_FLOAT,  // float within [least, most]; a default of NaN means none
    OPTION_CHOICE, // enum or int: the index of one of `choices`
    OPTION_TEXT,   // const char *
    OPTION_PATH,   // const char *: where a file is, which says nothing of the result
    OPTION_TEXTS,  // Texts: every use of the option adds one
    OPTION_BYTES,  // size_t, a memory limit like 512M or 2G, which changes no result
    OPTION_SIZE,   // PictureSize, written like 340x256; zero means none
} OptionType;

typedef struct {
    size_t width, height;
} PictureSize;

enum { OPTION_MOST_TEXTS = 32 };

typedef struct {
    const char *each[OPTION_MOST_TEXTS];
    size_t count;
} Texts;

typedef struct {
    const char *name; // long name; NULL ends a table
    char letter;      // short name, or 0
    OptionType type;
    size_t offset;     // of the value in the tool's settings
    const char *value; // what the help calls the value, such as "N"
    const char *help;  // a phrase; the range and the defaults are added
    double least, most;
    const char *const *choices; // ends with NULL
    const char *zero_word;      // for numbers: a word, such as "auto", that stands for 0
} Option;

typedef struct {
    char text[256];
} Phrase;

// Adds `word` to a list separated by commas.
void phrase_list(Phrase *phrase, const char *word);

// Stores `text` in `settings`. For a switch, any text sets it and NULL clears it.
bool option_parse(const Option *option, const char *text, void *settings, Error *error) MUST_CHECK;

// The value in `settings`; empty where there is none.
Phrase option_text(const Option *option, const void *settings);

// The values that the option takes, such as "1 to 8"; empty for a switch, text or size.
Phrase option_range(const Option *option);

// Continues `hash` over the exact value in `settings`, as far as a result can depend on it.
uint64_t option_hash(uint64_t hash, const Option *option, const void *settings);
