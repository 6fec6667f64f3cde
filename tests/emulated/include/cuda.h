#pragma once

// The part of CUDA's driver API that Syncline uses. A context stands for its device.

using CUcontext = const int*;

int cuCtxGetCurrent(CUcontext* context);
int cuCtxSetCurrent(CUcontext context);
