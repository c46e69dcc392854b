#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

// How the diff and the gate both show changes. Only this folder's sources include this header.
#include "sim/report/document.h"
#include "sim/report/text_layout.h"
#include "sim/study/gate/comparison.h"

namespace vpu {

/// Empty for a missing figure.
std::string figure_text(std::optional<double> figure);

/// Name, both sides, the change and its percentage.
TextRow change_row(const Change& change);
std::string change_table(const std::string& subject, const std::string& a, const std::string& b,
                         std::span<const Change> changes);

Document changes_json(std::span<const Change> changes, const std::string& a, const std::string& b);

}  // namespace vpu
