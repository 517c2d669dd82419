// Models in bulk.
#include "host/python/binding/binding.h"

namespace mrf::python {
namespace {

using Reals = Array<const double>;
using Variables = Array<const uint32_t>;

Model pairwise_of(uint32_t cardinality, const Reals& log_unary, const Variables& edges, const Reals& log_pair,
                  const Reals& weights) {
  const nb::gil_scoped_release released;
  return pairwise(cardinality, span_of(log_unary), span_of(edges), span_of(log_pair), span_of(weights));
}

Model ising_of(const Reals& fields, const Variables& pairs, const Reals& couplings) {
  const nb::gil_scoped_release released;
  return ising(span_of(fields), span_of(pairs), span_of(couplings));
}

// Straight into an array of numpy's, which spares a copy of millions.
nb::object edges_of_grid(const std::vector<uint32_t>& shape, bool diagonal) {
  uint64_t count = 0;
  check(mrf_grid_edges(shape.data(), shape.size(), diagonal ? 1 : 0, nullptr, &count));
  nb::object edges = nb::module_::import_("numpy").attr("empty")(nb::make_tuple(count, 2), "uint32");
  check(mrf_grid_edges(shape.data(), shape.size(), diagonal ? 1 : 0, nb::cast<Array<uint32_t>>(edges).data(), &count));
  return edges;
}

}  // namespace

void bind_pairwise(nb::module_& module) {
  module.def("pairwise", pairwise_of);
  module.def("ising", ising_of);
  module.def("grid_edges", edges_of_grid);
}

}  // namespace mrf::python
