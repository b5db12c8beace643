// Where the points of a sheet are: below which titles and headers, and in which columns.
#pragma once

#include "common/io/sheet.h"

#define NO_COLUMN SIZE_MAX

typedef struct {
    size_t x, y, frame;
    size_t size, angle, response; // only where `posed`
    size_t header_width;          // in cells; 0 where there is no header
    size_t first_row;             // of the data
    bool named;                   // a header names x and y
    bool posed;                   // it names a size or an angle too
    bool pairs_only;              // no row has over two cells, so empty ones only align the others
} PointColumns;

// Fails for a sheet with neither points nor a header, and for a header that leaves them in doubt.
bool point_columns_find(Sheet *sheet, PointColumns *columns, Error *error) MUST_CHECK;

// sheet_get_row(), in those columns. False for a row that holds no point: a comment, or the header
// again where files were joined.
bool point_columns_get_row(Sheet *sheet, size_t index, const PointColumns *columns, SheetRow *row);
