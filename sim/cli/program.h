#pragma once

namespace vpu {

/// Parses the command line, runs the command and returns the exit status.
int run_program(int argc, char** argv);

}  // namespace vpu
