#include "runtime/call_graph.h"

#include <algorithm>

#include "runtime/attribute.h"

namespace befrt {
namespace {

// For each body, its neighbours.
using Graph = std::vector<std::vector<uint32_t>>;

std::vector<uint32_t> FindCallees(const bef::File& file,
                                  const bef::Body& body) {
  std::vector<uint32_t> callees;
  auto add = [&](const AttributeView& attribute) {
    const auto function = attribute.function();
    if (!function) return;
    const int32_t callee = file.program().functions()->Get(*function)->body();
    if (callee >= 0) callees.push_back(callee);
  };
  for (const bef::Op* op : bef::Items(body.ops())) {
    for (uint32_t region : bef::Indices(op->regions())) {
      callees.push_back(region);
    }
    for (const auto& [name, attribute] : AttributesOf(file, op)) {
      add(attribute);
      std::ranges::for_each(attribute.elements(), add);
    }
  }
  return callees;
}

// Appends the unseen bodies that `root` leads to, in post-order. It uses up
// their edges.
void Walk(uint32_t root, Graph& graph, std::vector<bool>& seen,
          std::vector<uint32_t>& order) {
  std::vector<uint32_t> path;
  auto visit = [&](uint32_t body) {
    if (!seen[body]) path.push_back(body);
    seen[body] = true;
  };
  for (visit(root); !path.empty();) {
    std::vector<uint32_t>& edges = graph[path.back()];
    if (edges.empty()) {
      order.push_back(path.back());
      path.pop_back();
    } else {
      visit(edges.back());
      edges.pop_back();
    }
  }
}

}  // namespace

// Kosaraju's algorithm.
std::vector<uint32_t> FindRecursionGroups(const bef::File& file) {
  const uint32_t count = bef::Items(file.program().bodies()).size();
  Graph callees(count);
  Graph callers(count);
  for (uint32_t body = 0; body < count; ++body) {
    callees[body] = FindCallees(file, file.body(body));
    for (uint32_t callee : callees[body]) callers[callee].push_back(body);
  }

  std::vector<bool> seen(count);
  std::vector<uint32_t> order;
  for (uint32_t body = 0; body < count; ++body)
    Walk(body, callees, seen, order);
  std::ranges::reverse(order);

  seen.assign(count, false);
  std::vector<uint32_t> groups(count);
  for (uint32_t root : order) {
    std::vector<uint32_t> members;
    Walk(root, callers, seen, members);
    for (uint32_t member : members) groups[member] = root;
  }
  return groups;
}

}  // namespace befrt
