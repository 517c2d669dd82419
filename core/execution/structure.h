// What programs are made for and share: a graph, with typical tables.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "core/graph/factor_graph.h"
#include "mrf/plugin/inference.h"

namespace mrf::core {

// It is known by its address, and is always held by a shared_ptr.
class Structure : public std::enable_shared_from_this<Structure> {
 public:
  // `log_tables` may be null. `owner` keeps both alive, unless the caller does.
  Structure(const Graph& graph, const double* log_tables, std::shared_ptr<const void> owner = nullptr);
  // It owns both. No tables stand for none that are typical.
  explicit Structure(FactorGraph graph, std::vector<double> log_tables = {});
  Structure(const Structure&) = delete;

  const Graph& graph() const { return graph_; }
  const double* log_tables() const { return log_tables_; }
  // Of what it owns, roughly.
  double bytes() const { return bytes_; }

  // A few passes over every factor's entries, which no run of any program undercuts by much.
  double least_seconds_per_run() const { return least_seconds_; }
  // About the time to plan and compile a small program.
  double seconds_to_compile() const { return 2e-3 + 1e-6 * graph_.factor_count; }

  // Whether these, by entry, are zero wherever its own tables are.
  bool has_its_zeros(const double* log_tables) const;

  // With a factor of ones on each of these variables, whose tables come last. Its own tables must not be null.
  std::shared_ptr<const Structure> with_unary_factors(Scope variables) const;

 private:
  void survey();

  std::shared_ptr<const void> owner_;
  FactorGraph owned_graph_;
  std::vector<double> owned_tables_;
  Graph graph_;
  const double* log_tables_;
  std::vector<size_t> zeros_;
  double bytes_ = 0;
  double least_seconds_ = 1e-6;
};

// Finds the structure for a key again, for as long as a program or a caller holds it. One thread at a time may use it.
template <class Key>
class StructureIndex {
 public:
  template <class Make>
  std::shared_ptr<const Structure> find(const Key& key, const Make& make) {
    if (known_.size() > sweep_at_) {
      std::erase_if(known_, [](const auto& pair) { return pair.second.expired(); });
      sweep_at_ = 2 * known_.size() + 16;
    }
    std::weak_ptr<const Structure>& known = known_[key];
    std::shared_ptr<const Structure> structure = known.lock();
    if (structure == nullptr) known = structure = make();
    return structure;
  }

 private:
  std::map<Key, std::weak_ptr<const Structure>> known_;
  size_t sweep_at_ = 16;
};

}  // namespace mrf::core
