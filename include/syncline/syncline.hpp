#pragma once

// The whole public API.

#include "syncline/array.hpp"
#include "syncline/context.hpp"
#include "syncline/contours.hpp"
#include "syncline/dynamics.hpp"
#include "syncline/error.hpp"
#include "syncline/expansion.hpp"
#include "syncline/gaussian_process.hpp"
#include "syncline/gestalt.hpp"
#include "syncline/grouping.hpp"
#include "syncline/image.hpp"
#include "syncline/kernel.hpp"
#include "syncline/kernel_machines.hpp"
#include "syncline/learning.hpp"
#include "syncline/linear_regression.hpp"
#include "syncline/mlp.hpp"
#include "syncline/progress.hpp"
