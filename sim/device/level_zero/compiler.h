#pragma once

#include "sim/device/level_zero/calls.h"

// The part of the graph extension that is about Intel's compiler.
namespace vpu::device {

/// Gives the blob, or only the names of the nodes that the compiler takes.
std::string compile(const abi::GraphDescription& model, bool only_queries);

Status get_compiler_properties(Handle device, abi::CompilerProperties* properties);
Status list_options(Handle device, std::uint32_t kind, std::size_t* bytes, char* room);
Status check_option(Handle device, std::uint32_t kind, const char* option, const char* value);
Status create_query(Handle context, Handle device, const abi::GraphDescription* model, std::string** nodes);
Status get_query(const std::string* nodes, std::size_t* bytes, char* room);

}  // namespace vpu::device
