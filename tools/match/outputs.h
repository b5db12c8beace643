// What cv-match writes for an item whose records are as matcher.h and verify.h leave them.
#pragma once

#include "common/cli/pipeline.h"
#include "kernels/model/model.h"

// With `names_pair`, each row also says which pair it belongs to.
bool outputs_encode_matches(const Item *item, bool names_pair, Encoding *encoding,
                            Error *error) MUST_CHECK;

bool outputs_encode_model(const Item *item, ModelKind kind, Encoding *encoding,
                          Error *error) MUST_CHECK;

// `image_name` is a template that turns a table's path into the name of its image.
bool outputs_encode_colmap(const Item *item, const char *image_name, Encoding *encoding,
                           Error *error) MUST_CHECK;
