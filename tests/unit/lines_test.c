// Lines in each encoding, numbers against the C library's, and tables written and read back.
#include "common/base/text.h"
#include "common/io/text/table.h"
#include "tests/support/check.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BYTES(text) text, sizeof(text) - 1

static Source *open_bytes(const void *bytes, size_t size) {
    static Source source;
    FILE *file = tmpfile();
    CHECK(file && fwrite(bytes, 1, size, file) == size && fseek(file, 0, SEEK_SET) == 0 &&
              dup2(fileno(file), STDIN_FILENO) == STDIN_FILENO && fclose(file) == 0,
          "no temporary file");
    Error error;
    CHECK(source_open(&source, "-", &error), "%s", error.text);
    return &source;
}

// `expected` has a | after each line, and then the error if there is one.
static void check_lines(const char *bytes, size_t size, const char *expected) {
    Error error = {0};
    Lines lines = {.source = open_bytes(bytes, size), .limit = TEXT_LIMIT_SMALL};
    Buffer seen = {0};
    for (char *line = NULL; lines_next(&lines, &line, &error) && line;)
        CHECK(buffer_printf(&seen, &error, "%s|", line), "%s", error.text);
    CHECK(buffer_printf(&seen, &error, "%s", error.text), "%s", error.text);
    CHECK(strcmp((char *)seen.data, expected) == 0, "got %.200s", (char *)seen.data);
    buffer_free(&seen);
    lines_free(&lines);
}

static void test_lines(void) {
    check_lines(BYTES(""), "");
    check_lines(BYTES("a\nb\r\nc\rd\n\n\r\ne"), "a|b|c|d|||e|");
    check_lines(BYTES("\xef\xbb\xbfx\ty\xe4\n"), "x\ty\xe4|");
    check_lines(BYTES("\xff\xfex\0\r\0\n\0\xe4\0\xac\x20\x3d\xd8\x00\xde"), "x|ä€😀|");
    check_lines(BYTES("\xfe\xff\0x\0\n\x0a\x0d"), "x|\xe0\xa8\x8d|");
    check_lines(BYTES("\xff\xfex\0\n\0y"), "x|line 2: truncated or damaged UTF-16");
    check_lines(BYTES("\xff\xfex\0\n\0\x3d\xd8y\0"), "x|line 2: truncated or damaged UTF-16");
    check_lines(BYTES("a\nb\0c"),
                "a|line 2: not text in UTF-8, or in UTF-16 with a byte order mark");
    check_lines(BYTES("<html>"), "an HTML page, perhaps from a failed download");
}

static void test_line_ending_across_two_reads(void) {
    static char text[SOURCE_WINDOW + 3], expected[SOURCE_WINDOW + 3];
    memset(text, 'a', SOURCE_WINDOW - 1);
    memset(expected, 'a', SOURCE_WINDOW - 1);
    memcpy(text + SOURCE_WINDOW - 1, "\r\nb", 4);
    memcpy(expected + SOURCE_WINDOW - 1, "|b|", 4);
    check_lines(text, strlen(text), expected);
}

static void test_utf16_character_across_two_reads(void) {
    enum { LETTERS = SOURCE_WINDOW / 2 - 2 };
    static char text[SOURCE_WINDOW + 2] = "\xff\xfe", expected[LETTERS + sizeof "😀|"];
    for (size_t i = 0; i < LETTERS; i++)
        text[2 + 2 * i] = expected[i] = 'a';
    static const uint8_t pair[] = {0x3d, 0xd8, 0x00, 0xde};
    memcpy(text + SOURCE_WINDOW - 2, pair, sizeof pair);
    memcpy(expected + LETTERS, "😀|", sizeof "😀|");
    check_lines(text, sizeof text, expected);
}

static void test_numbers(void) {
    static const char *const refused[] = {"",   "-",   ".",   "1e",   "e5",    "1,5", "1.2.3", " 1",
                                          "1 ", "nan", "inf", "0x10", "1e999", "--1", "2O"};
    double value = 0;
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        CHECK(!text_parse_number(refused[i], &value), "'%s' passes", refused[i]);
    CHECK(text_parse_number("+.5", &value) && value == 0.5, "+.5 is %g", value);
    CHECK(text_parse_number("-7.", &value) && value == -7, "-7. is %g", value);
    for (int trial = 0; trial < 20000; trial++) {
        char text[64];
        const double number = (double)random_float(-1, 1) * random_int(1, 1 << random_int(0, 30));
        (void)snprintf(text, sizeof text, trial % 4 ? "%.*f" : "%.*e", random_int(0, 22), number);
        CHECK(text_parse_number(text, &value) && value == strtod(text, NULL), "%s is %.17g", text,
              value);
    }
    size_t count = 0;
    CHECK(text_parse_count("0012", &count) && count == 12, "0012 is %zu", count);
    CHECK(!text_parse_count("-1", &count) && !text_parse_count("1.0", &count) &&
              !text_parse_count("", &count) && !text_parse_count("18446744073709551617", &count),
          "a bad count passes");
}

// Any bits, or a tie between two roundings.
static float random_number(void) {
    const union {
        uint32_t bits;
        float number;
    } any = {random_bits()};
    return isfinite(any.number) && random_int(0, 1) ? any.number
                                                    : (float)random_int(-99999, 99999) / 128;
}

static void unescape(char *cell) {
    static const char letters[] = "tnr\\\"", meanings[] = "\t\n\r\\\"";
    for (char *to = cell; (*to = *cell++); to++)
        if (*to == '\\')
            *to = meanings[strchr(letters, *cell++) - letters];
}

static void test_table_round_trip(void) {
    enum { ROWS = 3000, LONGEST_NAME = 8 };
    static const char letters[] = "\t\n\r\\\"'%-#tn\xe4";
    static struct { char name[LONGEST_NAME + 1], number[64]; } rows[ROWS];
    Error error;
    Buffer text = {0};
    CHECK(buffer_printf(&text, &error, "x\ty\n"), "%s", error.text);
    for (size_t i = 0; i < ROWS; i++) {
        for (int at = random_int(0, LONGEST_NAME); at-- > 0;)
            rows[i].name[at] = letters[random_int(0, sizeof letters - 2)];
        const float number = random_number();
        const int decimals = random_int(0, TABLE_MAX_DECIMALS);
        (void)snprintf(rows[i].number, sizeof rows[i].number, "%.*f", decimals, number);
        CHECK(table_append_path(&text, rows[i].name, &error) &&
                  buffer_append(&text, "\t", 1, &error) &&
                  table_append_number(&text, number, decimals, '\n', &error),
              "%s", error.text);
    }
    Table table;
    CHECK(table_start(&table, open_bytes(text.data, text.size), &error), "%s", error.text);
    for (size_t i = 0; i < ROWS; i++) {
        double number = 0;
        CHECK(table_next_row(&table, &error) && table.has_row &&
                  table_get_numbers(&table, (size_t[]){1}, 1, &number, &error),
              "row %zu is lost", i);
        CHECK(strcmp(table.row.cells[1], rows[i].number) == 0 &&
                  number == strtod(rows[i].number, NULL),
              "%s comes back as %s", rows[i].number, table.row.cells[1]);
        unescape(table.row.cells[0]);
        const size_t shield = *rows[i].name == '-' && rows[i].name[1] ? strlen("./") : 0;
        CHECK(strcmp(table.row.cells[0] + shield, rows[i].name) == 0, "'%s' comes back as '%s'",
              rows[i].name, table.row.cells[0]);
    }
    table_free(&table);
    buffer_free(&text);
}

int main(void) {
    test_lines();
    test_line_ending_across_two_reads();
    test_utf16_character_across_two_reads();
    test_numbers();
    test_table_round_trip();
    return 0;
}
