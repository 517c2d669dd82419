// Markov networks as external C++ for a Stan program, which declares those that it uses:
//
//   real mrf_log_partition(vector log_tables, array[] int network, array[] int evidence);
//   real mrf_lpmf(array[,] int rows, vector log_tables, array[] int network);
//   array[] int mrf_rng(vector log_tables, array[] int network, array[] int evidence);
//
// `log_tables` has all tables end to end. States count from 1, and 0 marks a variable to be summed out.
// `network` is the structure, as data; mrfkit.stan.network writes it:
//
//   the version of this layout, which is 1
//   the number of variables, and each one's number of states
//   the number of factors, and for each: its table, the size of its scope, and its variables
//   1 to allow an approximate backend, or else 0
//   the length of the backend's name, such as auto, and its bytes
//
// Variables and tables count from 1, tables in the order of their first factors.
// Only the three functions and this layout are promised; the namespace mrfkit may change in any release.
#pragma once

#include <map>
#include <mutex>
#include <ostream>
#include <stan/math/rev.hpp>
#include <stdexcept>
#include <string>
#include <vector>

#include "mrfkit/log_partition.hpp"

namespace mrfkit::stan_adapter {

using Integers = std::vector<int>;

// The session for one `network` array.
class Network {
 public:
  // Sessions last as long as the program, so each network is compiled once.
  static const Network& of(const Integers& description) {
    static std::mutex mutex;
    static auto& networks = *new std::map<Integers, Network>();
    const std::scoped_lock lock(mutex);
    return networks.try_emplace(description, description).first->second;
  }

  explicit Network(const Integers& description) {
    size_t position = 0;
    const auto next = [&] {
      if (position == description.size()) throw mrf::Error(MRF_INVALID, "the network array ends too soon");
      return static_cast<uint32_t>(description[position++]);
    };
    if (const uint32_t version = next(); version != kVersion) {
      throw mrf::Error(MRF_UNSUPPORTED, "the network array is of version " + std::to_string(version) +
                                            ", which this mrfkit cannot read; write it with mrfkit.stan.network");
    }
    const ModelHandle model = read_model(next);
    allow_approximate_ = next() != 0;
    std::string backend;
    for (uint32_t left = next(); left > 0; --left) backend += static_cast<char>(next());
    if (position != description.size()) throw mrf::Error(MRF_INVALID, "the network array goes on past its end");

    auto options = mrf::sized<mrf_backend_options>();
    options.name = backend.c_str();
    const mrf::Handle<mrf_host, mrf_host_free> host(mrf::made<mrf_host*>(mrf_host_new, nullptr));
    session_.reset(mrf::made<mrf_session*>(mrf_session_open, host.get(), model.get(), &options));
  }

  LogPartition log_partition() const { return {session_.get(), allow_approximate_}; }

 private:
  static constexpr uint32_t kVersion = 1;

  using ModelHandle = mrf::Handle<mrf_model, mrf_model_free>;

  template <class Next>
  static ModelHandle read_model(const Next& next) {
    ModelHandle model(mrf::made<mrf_model*>(mrf_model_new));
    for (uint32_t left = next(); left > 0; --left) {
      mrf::check(mrf_model_add_variable(model.get(), nullptr, next(), nullptr));
    }
    for (uint32_t left = next(); left > 0; --left) {
      const uint32_t table = next() - 1;
      std::vector<uint32_t> scope;
      for (uint32_t size = next(); size > 0; --size) scope.push_back(next() - 1);
      add_factor(model.get(), scope, table);
    }
    return model;
  }

  static void add_factor(mrf_model* model, const std::vector<uint32_t>& scope, uint32_t table) {
    const mrf_graph& graph = *mrf_model_graph(model);
    if (table != graph.table_count) {
      return mrf::check(mrf_model_add_tied_factor(model, scope.data(), scope.size(), table));
    }
    uint64_t size = 1;
    for (const uint32_t variable : scope) {
      if (variable >= graph.variable_count) throw mrf::Error(MRF_INVALID, "the network names an unknown variable");
      size *= graph.cardinalities[variable];
      if (size > MRF_MAX_TABLE_SIZE) throw mrf::Error(MRF_TOO_LARGE, "a table of the network is too large");
    }
    const std::vector<double> zeros(size);
    mrf::check(mrf_model_add_factor(model, scope.data(), scope.size(), zeros.data(), size, MRF_LOG_VALUES));
  }

  mrf::Handle<mrf_session, mrf_session_free> session_;
  bool allow_approximate_ = false;
};

// One call from Stan. It sums terms of the form weight * log Z(evidence), and their gradients.
// Stan stops at a std::invalid_argument, but at a std::domain_error only rejects the point that it was trying.
template <class Tables>
class Call {
 public:
  static constexpr bool kDifferentiates = stan::is_var<stan::scalar_type_t<Tables>>::value;

  Call(const Tables& log_tables, const Integers& network)
      : operands_(log_tables),
        values_(stan::math::value_of(operands_)),
        log_partition_(Network::of(network).log_partition()),
        gradient_(values_.size()) {
    stan::math::check_size_match("mrfkit", "log_tables", values_.size(), "the network's entries",
                                 log_partition_.entry_total());
  }

  size_t variable_count() const { return log_partition_.variable_count(); }

  void add(double weight, const std::vector<Integers>& rows) {
    Integers evidence;
    for (const Integers& row : rows) {
      const Integers states = from_stan(row);
      evidence.insert(evidence.end(), states.begin(), states.end());
    }
    const std::vector<double> weights(rows.size(), weight);
    rejecting([&] {
      log_partition_.evaluate({rows.size(), evidence.data(), values_.data(), false, weights.data()}, kDifferentiates,
                              [&](size_t /*row*/, double log_z, const double* /*counts*/) {
                                sum_ = log_z == -HUGE_VAL ? log_z : sum_ + weight * log_z;
                              });
    });
    const std::vector<double>& counts = log_partition_.summed_counts();
    for (size_t entry = 0; entry < counts.size(); ++entry) gradient_[entry] += counts[entry];
  }

  auto sum() const {
    if constexpr (kDifferentiates) {
      const std::vector<stan::math::var> operands(operands_.data(), operands_.data() + operands_.size());
      return stan::math::precomputed_gradients(sum_, operands, gradient_);
    } else {
      return sum_;
    }
  }

  Integers draw(const Integers& evidence, uint64_t seed) {
    Integers states(variable_count());
    rejecting([&] { log_partition_.draw(values_.data(), from_stan(evidence).data(), seed, 1, states.data()); });
    for (int& state : states) ++state;
    return states;
  }

 private:
  Integers from_stan(Integers evidence) const {
    stan::math::check_size_match("mrfkit", "evidence", evidence.size(), "the network's variables", variable_count());
    stan::math::check_nonnegative("mrfkit", "evidence", evidence);
    for (int& state : evidence) --state;
    return evidence;
  }

  template <class Body>
  auto rejecting(const Body& body) const {
    try {
      return body();
    } catch (const mrf::Error& error) {
      if (!log_partition_.has_strayed(error, values_.data())) throw;
      throw std::domain_error(error.what());
    }
  }

  Eigen::Matrix<stan::scalar_type_t<Tables>, Eigen::Dynamic, 1> operands_;
  Eigen::VectorXd values_;
  LogPartition log_partition_;
  std::vector<double> gradient_;
  double sum_ = 0;
};

}  // namespace mrfkit::stan_adapter

// Stan looks for external functions in the global namespace.

template <class Tables>
auto mrf_log_partition(const Tables& log_tables, const std::vector<int>& network, const std::vector<int>& evidence,
                       std::ostream* /*messages*/) {
  mrfkit::stan_adapter::Call call(log_tables, network);
  call.add(1, {evidence});
  return call.sum();
}

// The sum over the rows of log Z(row) - log Z.
template <bool kUpToConstant, class Tables>
auto mrf_lpmf(const std::vector<std::vector<int>>& rows, const Tables& log_tables, const std::vector<int>& network,
              std::ostream* /*messages*/) {
  mrfkit::stan_adapter::Call call(log_tables, network);
  call.add(1, rows);
  if (!rows.empty()) call.add(-static_cast<double>(rows.size()), {std::vector<int>(call.variable_count())});
  return call.sum();
}

template <class Tables, class Engine>
std::vector<int> mrf_rng(const Tables& log_tables, const std::vector<int>& network, const std::vector<int>& evidence,
                         Engine& engine, std::ostream* /*messages*/) {
  return mrfkit::stan_adapter::Call(log_tables, network).draw(evidence, engine());
}
