#pragma once

#include <doctest/doctest.h>

#include <string>

#include "tests/support/arrays.hpp"

/// Checks that evaluating an expression throws an Error whose text includes `text`.
#define CHECK_REFUSED(expression, text)                                                         \
  CHECK(::doctest::String(::tenloom::testing::error_of([&] { (void)(expression); }).c_str()) == \
        ::doctest::Contains(::std::string(text).c_str()))
