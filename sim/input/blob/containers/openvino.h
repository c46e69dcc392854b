#pragma once

#include "sim/input/blob/blob.h"

namespace vpu {

/// Names the one of NPUW's formats with which the bytes start; empty if neither.
std::string_view npuw_format(Bytes bytes);
bool is_openvino_ir(Bytes bytes);

/// A line of XML, padding, then an export.
bool is_model_cache(Bytes bytes);
Bytes open_model_cache(Bytes bytes);

/// The main schedule, any init schedules, metadata, and a footer.
bool is_export(Bytes bytes);
/// Returns the main schedule. Sets the blob's batch and init schedules, and adds versions and notices.
Bytes open_export(Bytes bytes, Blob& blob);

/// Searches a file of unknown layout for whole exports.
std::vector<Bytes> find_exports(Bytes bytes);

}  // namespace vpu
