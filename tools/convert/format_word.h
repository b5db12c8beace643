// The word that asked for the output's format, as a Format does not tell pgm from ppm.
#pragma once

// The value of -f, or NULL. Call it before options_parse(), which rearranges `argv`.
const char *format_word_of_options(int argc, char **argv);

// The extension of an output's name where it stands for a format, or else NULL.
const char *format_word_of_path(const char *path);
