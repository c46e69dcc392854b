#include <cstdlib>
#include <systemc>

#include "sim/cli/program.h"

int sc_main(int argc, char* argv[]) { return vpu::run_program(argc, argv); }

int main(int argc, char* argv[]) {
    // SystemC would print a banner, and notes on standard output.
    setenv("SC_COPYRIGHT_MESSAGE", "DISABLE", 1);
    sc_core::sc_report_handler::set_actions(sc_core::SC_INFO, sc_core::SC_DO_NOTHING);
    sc_core::sc_report_handler::set_actions(sc_core::SC_WARNING, sc_core::SC_THROW);
    return sc_core::sc_elab_and_sim(argc, argv);
}
