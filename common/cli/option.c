#include "common/cli/option.h"

#include "common/base/hash.h"
#include "common/base/image.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void phrase_list(Phrase *phrase, const char *word) {
    const size_t used = strlen(phrase->text);
    (void)snprintf(phrase->text + used, sizeof phrase->text - used, "%s%s", used ? ", " : "", word);
}

Phrase option_range(const Option *option) {
    Phrase range = {""};
    if (option->type == OPTION_CHOICE)
        for (const char *const *choice = option->choices; *choice; choice++)
            phrase_list(&range, *choice);
    else if (option->type == OPTION_INT || option->type == OPTION_FLOAT)
        (void)snprintf(range.text, sizeof range.text,
                       option->type == OPTION_INT ? "%.0f to %.0f%s%s" : "%g to %g%s%s",
                       option->least, option->most, option->zero_word ? ", or " : "",
                       option->zero_word ? option->zero_word : "");
    return range;
}

static bool parse_number(const Option *option, const char *text, double *number, Error *error) {
    *number = 0;
    if (option->zero_word && strcmp(text, option->zero_word) == 0)
        return true;
    const bool whole = option->type == OPTION_INT;
    char *end = NULL;
    *number = whole ? (double)strtoll(text, &end, 10) : strtod(text, &end);
    if (end != text && *end == '\0' && *number >= option->least && *number <= option->most)
        return true;
    return error_set(error, "'%s' is not a %snumber from %s", text, whole ? "whole " : "",
                     option_range(option).text);
}

static bool parse_bytes(const char *text, size_t *bytes, Error *error) {
    static const char units[] = "KMGT";
    char *end = NULL;
    double number = strtod(text, &end);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit) {
        number = ldexp(number, 10 * (int)(unit - units + 1));
        end += strcmp(end + 1, "iB") == 0 ? 3 : strcmp(end + 1, "B") == 0 ? 2 : 1;
    }
    if (*end != '\0' || !(number >= 1 && number <= (double)(SIZE_MAX / 2)))
        return error_set(error, "'%s' is not a size such as 512M or 2G", text);
    *bytes = (size_t)number;
    return true;
}

static bool parse_size(const char *text, PictureSize *size, Error *error) {
    char *cross = NULL, *end = NULL;
    const long long width = strtoll(text, &cross, 10);
    const long long height = *cross == 'x' || *cross == 'X' ? strtoll(cross + 1, &end, 10) : 0;
    if (width < 1 || height < 1 || *end != '\0')
        return error_set(error, "'%s' is not a width and a height such as 340x256", text);
    *size = (PictureSize){(size_t)width, (size_t)height};
    return image_check_size(size->width, size->height, error);
}

static bool parse_choice(const Option *option, const char *text, int *index, Error *error) {
    for (int i = 0; option->choices[i]; i++) {
        if (strcmp(text, option->choices[i]) == 0) {
            *index = i;
            return true;
        }
    }
    return error_set(error, "'%s' is not one of %s", text, option_range(option).text);
}

static bool add_text(const char *text, Texts *texts, Error *error) {
    if (texts->count == OPTION_MOST_TEXTS)
        return error_set(error, "given more than %d times", OPTION_MOST_TEXTS);
    texts->each[texts->count++] = text;
    return true;
}

bool option_parse(const Option *option, const char *text, void *settings, Error *error) {
    void *value = (char *)settings + option->offset;
    double number = 0;
    switch (option->type) {
    case OPTION_SWITCH:
        *(bool *)value = text != NULL;
        return true;
    case OPTION_INT:
    case OPTION_FLOAT:
        if (!parse_number(option, text, &number, error))
            return false;
        if (option->type == OPTION_INT)
            *(int *)value = (int)number;
        else
            *(float *)value = (float)number;
        return true;
    case OPTION_CHOICE:
        return parse_choice(option, text, value, error);
    case OPTION_BYTES:
        return parse_bytes(text, value, error);
    case OPTION_SIZE:
        return parse_size(text, value, error);
    case OPTION_TEXTS:
        return add_text(text, value, error);
    case OPTION_TEXT:
    case OPTION_PATH:
        break;
    }
    *(const char **)value = text;
    return *text != '\0' || error_set(error, "the value is empty");
}

Phrase option_text(const Option *option, const void *settings) {
    const void *value = (const char *)settings + option->offset;
    Phrase phrase = {""};
    if (option->type == OPTION_SWITCH) {
        phrase_list(&phrase, *(const bool *)value ? "on" : "off");
    } else if (option->type == OPTION_CHOICE) {
        phrase_list(&phrase, option->choices[*(const int *)value]);
    } else if (option->type == OPTION_TEXT || option->type == OPTION_PATH) {
        phrase_list(&phrase, *(const char *const *)value ? *(const char *const *)value : "");
    } else if (option->type == OPTION_TEXTS) {
        const Texts *texts = value;
        for (size_t i = 0; i < texts->count; i++)
            phrase_list(&phrase, texts->each[i]);
    } else if (option->type == OPTION_SIZE) {
        const PictureSize *size = value;
        if (size->width > 0)
            (void)snprintf(phrase.text, sizeof phrase.text, "%zux%zu", size->width, size->height);
    } else {
        const double number = option->type == OPTION_INT     ? (double)*(const int *)value
                              : option->type == OPTION_FLOAT ? (double)*(const float *)value
                                                             : (double)*(const size_t *)value;
        const bool unset =
            isnan(number) || (number == 0 && (option->type == OPTION_BYTES || option->least > 0));
        if (number == 0 && option->zero_word)
            phrase_list(&phrase, option->zero_word);
        else if (!unset)
            (void)snprintf(phrase.text, sizeof phrase.text,
                           option->type == OPTION_FLOAT ? "%g" : "%.0f", number);
    }
    return phrase;
}

// The text of a value may be rounded, or cut short.
uint64_t option_hash(uint64_t hash, const Option *option, const void *settings) {
    const void *value = (const char *)settings + option->offset;
    if (option->type == OPTION_BYTES)
        return hash;
    if (option->type == OPTION_FLOAT) {
        uint32_t bits = 0;
        memcpy(&bits, value, sizeof bits);
        return hash_number(hash, bits);
    }
    if (option->type == OPTION_PATH)
        return hash_number(hash, *(const char *const *)value != NULL);
    if (option->type == OPTION_TEXT && *(const char *const *)value)
        return hash_text(hash, *(const char *const *)value);
    return hash_text(hash, option_text(option, settings).text);
}
