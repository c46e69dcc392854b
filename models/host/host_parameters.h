#pragma once

#include "models/support/parameters.h"

namespace vpu {

/// A layer of software that a request passes on its way in and again on its way out.
struct SoftwareLayer {
    double submit_us = 0;
    double complete_us = 0;

    void describe(ParameterTable& table) {
        table.add("submit_us", submit_us, 0, 1e7, "time on the way to the device");
        table.add("complete_us", complete_us, 0, 1e7, "time on the way back");
    }
};

struct HostParameters {
    SoftwareLayer framework, user_driver, os, kernel_driver, job_scheduler;

    void describe(ParameterTable& table) {
        table.group("framework", framework);
        table.group("user_driver", user_driver);
        table.group("os", os);
        table.group("kernel_driver", kernel_driver);
        table.group("job_scheduler", job_scheduler);
    }
};

}  // namespace vpu
