#pragma once

// A Signature as the one line of ASCII that emitted code carries. docs/standalone.md gives the grammar, which is part
// of embedded::library_format.

#include <string>
#include <string_view>

#include "runtime/signature.hpp"

namespace tenloom {

std::string encode_signature(const Signature& signature);

/// Throws unless `text` is a signature whose sizes can be evaluated.
Signature decode_signature(std::string_view text);

}  // namespace tenloom
