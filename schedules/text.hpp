#pragma once

#include <string>

#include <tenloom/schedules/module.hpp>

namespace tenloom {

/// A program's text for people to read: each large constant is only described.
std::string outline_text(const Program& program);

}  // namespace tenloom
