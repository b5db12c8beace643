// Y4M names no colour matrix; like ffmpeg, the tools take BT.601's.
#pragma once

enum { LIMITED_BLACK = 16, LIMITED_LUMA_SPAN = 219, LIMITED_CHROMA_SPAN = 224, CHROMA_ZERO = 128 };

#define RED_SHARE 0.299F
#define BLUE_SHARE 0.114F
#define GREEN_SHARE (1 - RED_SHARE - BLUE_SHARE)
