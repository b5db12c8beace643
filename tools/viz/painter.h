// The steps of cv-viz's batch: from an item to its picture.
#pragma once

#include "tools/viz/drawing.h"
#include "tools/viz/matches.h"
#include "tools/viz/overlay.h"
#include "tools/viz/scaler.h"

typedef struct {
    VizSettings settings;
    bool grey; // for pgm
    Palette palette;
    Table table;
    Overlay *overlay;   // NULL but for keypoints and tracks
    MatchTable matches; // its table is NULL but for matches
    Comparer comparer;
    Scaler scaler;
} Viz;

// Gives the batch its steps. What `viz` holds by the time that it runs decides what they draw.
void painter_attach(Viz *viz, Batch *batch);
