// Lines in each encoding, and numbers against the C library's.
#include "common/io/lines.h"
#include "tests/support/check.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BYTES(text) text, sizeof(text) - 1

// `expected` has a | after each line, and then the error if there is one.
static void check_lines(const char *bytes, size_t size, const char *expected) {
    static Source source;
    FILE *file = tmpfile();
    CHECK(file && fwrite(bytes, 1, size, file) == size && fseek(file, 0, SEEK_SET) == 0 &&
              dup2(fileno(file), STDIN_FILENO) == STDIN_FILENO && fclose(file) == 0,
          "no temporary file");
    Error error = {""};
    CHECK(source_open(&source, "-", &error), "%s", error.text);
    Lines lines = {.source = &source};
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

int main(void) {
    test_lines();
    test_line_ending_across_two_reads();
    test_numbers();
    return 0;
}
