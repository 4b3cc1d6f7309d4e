#pragma once

// What the public classes point to. Nothing in `detail`, and no member that mentions it, is part of the interface.

namespace tenloom::detail {

class Index;
struct AxisNode;
struct Compiled;
struct ExprNode;
struct Graph;
struct JaxprDocument;
struct Plan;
struct RoutineTable;
struct Target;
struct TensorNode;

}  // namespace tenloom::detail
