#pragma once

#include <string>

#include <tenloom/schedules/module.hpp>

#include "edsl/text/print.hpp"

namespace tenloom {

/// A program's text, in which `file_of` says what stands for each constant.
std::string text_with(const Program& program, const text::ConstantFile& file_of);

/// A program's text for people to read: each large constant is only described.
std::string outline_text(const Program& program);

}  // namespace tenloom
