// All that the runs of one problem share.
#pragma once

#include <mutex>
#include <span>
#include <vector>

#include "mrf/plugin/inference.hpp"
#include "plugins/gibbs/lane_plan.h"
#include "plugins/gibbs/schedule.h"
#include "plugins/gibbs/settings.h"
#include "plugins/gibbs/sizing.h"

namespace mrf::gibbs {

class Program {
 public:
  Program(const plugin::Problem& asked, const Settings& options, const Sizes& chosen);

  // Most runs never need a schedule, so each is made on first use. With no couplings, it draws each variable alone.
  std::span<const Schedule> block_schedules() const;

  // What BlockChains and annealing sweep by: those, unless the user asked for plain updates.
  std::span<const Schedule> schedules() const;

  bool has_blocks() const;
  bool tables_may_change() const { return problem.table_promise != MRF_TABLES_CONSTANT; }

  // Calls visit(scope, where its table begins) for each joint.
  template <class Visit>
  void for_each_joint(const Visit& visit) const {
    size_t start = 0;
    for (uint32_t joint = 0; joint < problem.joint_count; ++joint) {
      visit(problem.joint(joint), start);
      start += graph.table_size(problem.joint(joint));
    }
  }

  const plugin::Problem problem;
  const Graph graph;
  const Settings settings;
  const Sizes sizes;
  const Incidence incidence;
  const LanePlan lane_plan;
  const std::vector<float> couplings;  // For each factor, by the problem's tables.
  const float strongest_coupling;

 private:
  std::vector<int32_t> settled_variables() const;

  struct Schedules {
    std::once_flag made;
    std::vector<Schedule> all;
  };
  mutable Schedules blocked_;
  mutable Schedules plain_;
};

double mean_seconds(std::span<const Schedule> schedules);
double log_measure_seconds(const Graph& graph);

}  // namespace mrf::gibbs
