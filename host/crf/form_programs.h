// The programs that a tagger keeps, by the form of the input and what is asked of it.
#pragma once

#include <map>
#include <memory>
#include <tuple>

#include "host/crf/schema.h"
#include "host/runtime/session/backend.h"

namespace mrf::runtime::crf {

class FormPrograms {
 public:
  struct Runner {
    std::unique_ptr<Program> program;
    Program::State state;
  };

  // Without `run_count`, each program is planned as if a fixed number of nodes were all to come in its form.
  FormPrograms(const Schema& schema, Backend backend, double run_count);

  const Budget& budget() const { return backend_.budget(); }

  // Makes the form the current one, and gives its graph. Nothing of an earlier form may be used afterwards.
  const Graph& select(const Form& form);

  // For the current form. A refusal is remembered too, so it is cheap to ask again.
  const Runner& runner(mrf_outputs outputs, uint32_t best_count, Context context);

 private:
  using Question = std::pair<mrf_outputs, uint32_t>;
  struct Entry {
    explicit Entry(core::FactorGraph built) : structure(std::move(built)), graph(structure.view()) {}

    core::FactorGraph structure;
    Graph graph;
    std::map<Question, Runner> runners;
    std::map<Question, Error> refusals;
  };

  Runner compile(mrf_outputs outputs, uint32_t best_count, Context context) const;

  const Schema& schema_;
  Backend backend_;
  double run_count_;
  std::map<Form, Entry> entries_;
  Entry* current_ = nullptr;
  double bytes_ = 0;
};

}  // namespace mrf::runtime::crf
