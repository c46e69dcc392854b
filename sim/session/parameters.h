#pragma once

// What a user's own SystemC platform includes to load the chip: `load_blob`, `load_parameters`, `check_fit`
// and `cargo_of`.

#include "sim/input/parameters.h"
