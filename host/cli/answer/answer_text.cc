#include <algorithm>
#include <cmath>

#include "host/cli/answer/answer.h"
#include "host/cli/output/table.h"
#include "host/cli/output/text.h"
#include "host/reports/answer.h"

namespace mrf::cli {
namespace {

// Without --all.
constexpr size_t kShownLines = 40;
constexpr size_t kShownStates = 8;
constexpr size_t kShownJointEntries = 32;

class AnswerText {
 public:
  AnswerText(const Request& request, const Result& result, const DisplayLimits& selection, Output& out)
      : request_(request), result_(result), model_(result.model()), selection_(selection), out_(out) {}

  void print() {
    if (result_.has(MRF_MARGINALS) && (request_.joints.empty() || selection_.all || !selection_.variables.empty())) {
      print_marginals();
    }
    if (result_.has(MRF_BEST)) print_best();
    if (result_.has(MRF_JOINTS)) print_joint(request_.joints.front());
    print_figures();
  }

 private:
  std::string name(uint32_t variable) const { return std::string(model_.variable_name(variable)); }
  std::string name(uint32_t variable, uint32_t state) const { return std::string(model_.state_name(variable, state)); }
  bool observed(uint32_t variable) const {
    return !request_.evidence.empty() && request_.evidence[variable] != MRF_UNOBSERVED;
  }
  size_t limit(size_t usual) const { return selection_.all ? SIZE_MAX : usual; }

  // Calls `add_rows`, which returns how many it added, on each variable that is shown; then prints the table.
  template <class AddRows>
  void print_by_variable(Table& table, Scope among, const AddRows& add_rows) {
    if (!selection_.variables.empty()) among = selection_.variables;
    const size_t count = among.empty() ? model_.graph().variable_count : among.size();
    size_t shown = 0;
    for (size_t lines = 0; shown < count && (lines < limit(kShownLines) || !selection_.variables.empty()); ++shown) {
      lines += add_rows(among.empty() ? shown : among[shown]);
    }
    table.print(out_);
    if (shown < count) {
      out_.print("... and {}; see them with --show A,B, --all or --format json\n",
                 counted(count - shown, "more variable"));
    }
    out_.write('\n');
  }

  void print_marginals() {
    const bool sampled = result_.has(MRF_MARGINAL_ERRORS);
    Table table("llr");
    table.add({"variable", "state", "probability"});
    print_by_variable(table, {}, [&](uint32_t variable) -> size_t {
      if (observed(variable)) {
        table.add({name(variable), name(variable, request_.evidence[variable]), "observed"});
        return 1;
      }
      const auto marginal = result_.marginal(variable);
      const std::vector<uint32_t> states = likeliest(marginal, limit(kShownStates));
      double rest = 1;
      for (const uint32_t state : states) {
        std::string figure = probability_text(marginal[state]);
        if (sampled) figure += fmt::format(" ± {:.4f}", result_.standard_errors(variable)[state]);
        table.add({state == states.front() ? name(variable) : "", name(variable, state), figure, bar(marginal[state])});
        rest -= marginal[state];
      }
      if (const size_t hidden = marginal.size() - states.size(); hidden > 0) {
        table.add(
            {"", fmt::format("({} more)", grouped(hidden)), fmt::format("{:.4f}", std::max(rest, 0.0)), bar(rest)});
      }
      return states.size();
    });
  }

  void print_best() {
    const size_t count = result_.answer().best_count;
    Table table;
    std::vector<std::string> heading = {"variable", "best state"};
    for (size_t rank = 1; rank < count; ++rank) heading.push_back(fmt::format("#{}", rank + 1));
    heading.emplace_back();
    table.add(heading);
    print_by_variable(table, request_.maximised, [&](uint32_t variable) -> size_t {
      std::vector<std::string> row = {name(variable)};
      for (size_t rank = 0; rank < count; ++rank) {
        const int32_t state = result_.best(rank)[variable];
        row.push_back(state == MRF_UNOBSERVED ? "(summed)" : name(variable, state));
      }
      row.emplace_back(observed(variable) ? "observed" : "");
      table.add(row);
      return 1;
    });
  }

  void print_joint(Scope scope) {
    const auto joint = result_.joint();
    const std::vector<uint32_t> entries = likeliest(joint, limit(kShownJointEntries));
    Table table(std::string(scope.size(), 'l') + 'r');
    std::vector<std::string> row;
    for (const uint32_t variable : scope) row.push_back(name(variable));
    row.emplace_back("probability");
    table.add(row);
    for (const uint32_t entry : entries) {
      row.resize(scope.size());
      for (size_t place = scope.size(), rest = entry; place-- > 0;) {
        const uint32_t states = model_.graph().cardinalities[scope[place]];
        row[place] = name(scope[place], rest % states);
        rest /= states;
      }
      row.insert(row.end(), {probability_text(joint[entry]), bar(joint[entry])});
      table.add(row);
    }
    table.print(out_);
    if (entries.size() < joint.size()) {
      out_.print("... and {}, none more likely; see them with --all or --format json\n",
                 counted(joint.size() - entries.size(), "more row"));
    }
    out_.write('\n');
  }

  void print_figures() {
    const mrf_answer& answer = result_.answer();
    // The log Z of a Bayesian network is 0, and should not be shown as its rounding error.
    const auto figure = [](double value) { return fmt::format("{:.10g}", std::abs(value) < 1e-13 ? 0 : value); };
    Table table;
    if (result_.has(MRF_LOG_Z_ERROR)) {
      table.add({"log Z", fmt::format("{} ± {:.2g}", figure(answer.log_z), answer.log_z_error)});
    } else if (result_.has(MRF_LOG_Z)) {
      table.add({"log Z", fmt::format("{}  (Z = {})", figure(answer.log_z), exp_text(answer.log_z))});
    }
    if (result_.has(MRF_LOG_Z_LOWER_BOUND)) table.add({"log Z at least", figure(answer.log_z_lower_bound)});
    if (result_.has(MRF_LOG_Z_UPPER_BOUND)) table.add({"log Z at most", figure(answer.log_z_upper_bound)});
    for (size_t rank = 0; result_.has(MRF_BEST) && rank < answer.best_count; ++rank) {
      table.add(
          {rank == 0 ? "log measure" : fmt::format("  of #{}", rank + 1), figure(answer.best_log_measures[rank])});
    }
    if (result_.has(MRF_BEST_UPPER_BOUND)) table.add({"log measure at most", figure(answer.best_upper_bound)});

    const std::string backend =
        fmt::format("{}, {}{}", result_.backend(), answer.quality == MRF_EXACT ? "" : "approximate, ",
                    reports::quality_name(answer.quality));
    table.add({"backend", backend});
    std::string figures;
    for (const auto& [label, value] : result_.diagnostics()) {
      figures += fmt::format("{}{} {:.6g}", figures.empty() ? "" : ", ", label, value);
    }
    if (!figures.empty()) table.add({"diagnostics", figures});
    table.print(out_);
  }

  const Request& request_;
  const Result& result_;
  const Model& model_;
  const DisplayLimits& selection_;
  Output& out_;
};

}  // namespace

void print_answer(const Request& request, const Result& result, const DisplayLimits& selection, Output& out) {
  AnswerText(request, result, selection, out).print();
}

}  // namespace mrf::cli
