#include <cstdlib>
#include <systemc>

#include "sim/cli/log.h"
#include "sim/cli/program.h"

int sc_main(int argc, char* argv[]) { return vpu::run_program(argc, argv); }

int main(int argc, char* argv[]) {
    // SystemC would print a banner.
    setenv("SC_COPYRIGHT_MESSAGE", "DISABLE", 1);
    vpu::take_systemc_reports();
    return sc_core::sc_elab_and_sim(argc, argv);
}
