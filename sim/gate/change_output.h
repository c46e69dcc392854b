#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sim/gate/comparison.h"
#include "sim/report/text_layout.h"

// How the diff and the gate both show changes. Only this folder's sources include this header.
namespace vpu {

/// Empty for a missing figure.
std::string figure_text(std::optional<double> figure);

/// Name, both sides, the change and its percentage.
TextRow change_row(const Change& change);
std::string change_table(const std::string& subject, const std::string& a, const std::string& b,
                         std::span<const Change> changes);

nlohmann::ordered_json figure_json(std::optional<double> figure);
nlohmann::ordered_json changes_json(std::span<const Change> changes, const std::string& a,
                                    const std::string& b);

/// Indented, and in ASCII, so that no name can steer the terminal that shows it.
std::string json_document(const nlohmann::ordered_json& root);

}  // namespace vpu
