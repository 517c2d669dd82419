#include "host/cli/answer/answer.h"
#include "host/cli/command.h"
#include "host/cli/flags/shared_flags.h"
#include "host/cli/model_files.h"
#include "host/cli/output/json_writer.h"
#include "host/files/input.h"
#include "host/formats/uai.h"
#include "host/reports/answer.h"

namespace mrf::cli {
namespace {

class Infer : public Command {
 public:
  Flags flags() override {
    const Prerequisite best = {"--task map or mmap", [this] { return outputs() == MRF_BEST; }};
    const Prerequisite not_uai = {"--format text or json", [this] { return format_ != "uai"; }};
    const Prerequisite text = {"--format text", [this] { return format_ == "text"; }};
    const Prerequisite by_variable = {"a task other than pr", [this] { return task() != MRF_TASK_PR; }};
    const Prerequisite any_table = {"--joint if the task is pr",
                                    [this] { return task() != MRF_TASK_PR || !joint_.empty(); }};
    return Flags{model_argument(path_),
                 choice_flag("--task", {"mar", "pr", "map", "mmap"},
                             "Marginals, log Z, best assignment or marginal MAP", task_),
                 list_flag("--query", "The variables to maximise, or a UAI .query file", query_)
                     .needing({"--task mmap", [this] { return task() == MRF_TASK_MMAP; }}),
                 list_flag("--joint", "Also give the joint distribution of these variables", joint_).needing(not_uai),
                 count_flag("--best", "Give the N best assignments", best_count_, kMostBest)
                     .needing(best)
                     .needing(not_uai),
                 start_.flag(),
                 format_flag(format_, {"text", "json", "uai"}),
                 list_flag("--show", "Show these variables, not the first few", shown_)
                     .needing(text)
                     .needing(by_variable),
                 switch_flag("--all", "Leave nothing out", all_).needing(text).needing(any_table)} +
           evidence_.flags() + likelihoods_.flags() + job_.flags();
  }

  void run(Output& out) override {
    if (task() == MRF_TASK_MMAP && query_.empty()) throw UsageError("--task mmap needs --query A,B");
    const Host host = job_.host();
    const Model model = load_model(path_);
    const DisplayLimits selection{model.variables(shown_), all_};
    const Request request = request_for(model);
    const Result result = run_watched(host.open(model, job_.backend_options()), request);

    if (format_ == "json") {
      JsonWriter json(out);
      json.object([&] { reports::write_answer(request, result, warnings_given(), json); });
    } else if (format_ == "uai") {
      out.write(formats::uai_result_text(model.graph(), task(), result.answer()));
    } else {
      print_answer(request, result, selection, out);
    }
  }

 private:
  mrf_task task() const {
    return task_ == "mar" ? MRF_TASK_MAR : task_ == "pr" ? MRF_TASK_PR : task_ == "map" ? MRF_TASK_MAP : MRF_TASK_MMAP;
  }

  mrf_outputs outputs() const {
    return task() == MRF_TASK_MAR ? MRF_MARGINALS : task() == MRF_TASK_PR ? MRF_LOG_Z : MRF_BEST;
  }

  std::vector<uint32_t> maximised(const Model& model) const {
    uint32_t variable = 0;
    const bool is_file = query_.size() == 1 && files::format_extension(query_[0]) == ".query" &&
                         mrf_model_find_variable(model.get(), query_[0].c_str(), &variable) != MRF_OK;
    return is_file ? read_query(model, query_[0]) : model.variables(query_);
  }

  Request request_for(const Model& model) const {
    Request request{.outputs = outputs(),
                    .evidence = evidence_.read(model),
                    .best_count = best_count_,
                    .maximised = maximised(model),
                    .seed = job_.seed};
    request.likelihoods = likelihoods_.read(model);
    request.start = start_.read(model, request.evidence);
    if (!joint_.empty()) request.joints = {model.variables(joint_)};
    return request;
  }

  std::filesystem::path path_;
  std::string task_ = "mar";
  Names query_;
  Names joint_;
  uint32_t best_count_ = 1;
  StartFlag start_;
  std::string format_ = "text";
  Names shown_;
  bool all_ = false;
  EvidenceFlags evidence_;
  LikelihoodFlag likelihoods_;
  JobFlags job_;
};

const Registration<Infer> kInfer({"infer", "Compute marginals, log Z or the best assignment, given evidence",
                                  "mrf infer students.json --observe A=0 --joint B,C\n"
                                  "mrf infer rain.json --observe Wet=yes --task map --format json"});

}  // namespace
}  // namespace mrf::cli
