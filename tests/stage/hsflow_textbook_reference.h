// Horn-Schunck's two steps as the paper writes them, in double precision and host memory.
#pragma once

#include "kernels/hsflow/textbook/textbook_stages.h"

void reference_linearise(const HsflowLineariseJob *job);
void reference_solve(const HsflowSolveJob *job);
