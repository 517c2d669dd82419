// A program, with no plugin around it.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "plugins/gibbs/program.h"
#include "tests/support/driver.h"

namespace mrf::gibbs {

struct Rig {
  Rig(test::Case given, const std::map<std::string, double>& chosen, mrf_outputs outputs = MRF_MARGINALS,
      double run_count = 1)
      : model(std::move(given)),
        graph(model.graph()),
        options(test::option_values(test::load_plugin("gibbs"), chosen)),
        asked{.size = sizeof(mrf_problem),
              .outputs = outputs,
              .graph = &graph,
              .memory_limit = 1 << 30,
              .time_limit = run_count,
              .run_count = run_count,
              .state_count = 1,
              .log_tables = model.log_tables.data()},
        program(plugin::Problem(&asked), Settings(options.data()),
                choose_sizes(plugin::Problem(&asked), Settings(options.data()))),
        target{model.log_tables.data(), model.evidence.data()} {}

  test::RecordingContext context;
  test::Case model;
  Graph graph;
  std::vector<mrf_value> options;
  mrf_problem asked;
  Program program;
  Target target;
};

}  // namespace mrf::gibbs
