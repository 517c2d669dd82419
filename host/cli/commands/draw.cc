#include "host/cli/answer/answer.h"
#include "host/cli/command.h"
#include "host/cli/drawing/dot.h"
#include "host/cli/drawing/graphviz.h"
#include "host/cli/flags/shared_flags.h"
#include "host/cli/interrupts.h"
#include "host/cli/model_files.h"
#include "host/cli/output/text.h"
#include "host/files/input.h"
#include "host/reports/answer.h"

namespace mrf::cli {
namespace {

class Draw : public Command {
 public:
  Flags flags() override {
    return Flags{
               model_argument(path_),
               flag("-o,--output", "FILE", "A .dot, .svg or .png file (default: standard output)", output_)
                   .as(FileUse::kWritten),
               choice_flag("--format", {"dot", "svg", "png"}, "By default from the file's name, or else dot", format_),
               choice_flag("--graph", {"network", "factors"}, "The induced network, or the factor graph", graph_),
               switch_flag("--marginals", "Show each variable's marginal", marginals_)} +
           evidence_.flags() + job_.shared_flags() +
           all_needing({"--marginals", [this] { return marginals_; }}, job_.running_flags());
  }

  void run(Output& out) override {
    const std::string format = format_.empty() ? format_by_name() : format_;
    write_to(output_, out, [&](Output& file) {
      const Model model = load_model(path_);
      if (format == "dot") return file.write(dot_of(model, 1));
      require_drawable(model.graph());
      file.write(render(dot_of(model, 0.5), format));
    });
  }

 private:
  std::string format_by_name() const {
    const std::string extension = files::format_extension(output_);
    if (output_.empty() || output_ == "-" || extension == ".gv") return "dot";
    if (extension == ".dot" || extension == ".svg" || extension == ".png") return extension.substr(1);
    throw UsageError(fmt::format("{} must end in .dot, .svg or .png, unless --format is given", output_.string()));
  }

  // The layout takes time that grows faster than the square of the number of nodes.
  void require_drawable(const Graph& graph) const {
    constexpr size_t kMaxNodes = 3000;
    const size_t nodes = size_t{graph.variable_count} + (graph_ == "factors" ? graph.factor_count : 0);
    if (nodes <= kMaxNodes) return;
    throw Error(MRF_TOO_LARGE, fmt::format("the picture would have {} nodes and the limit is {}; write a .dot instead, "
                                           "and lay it out with `dot -Glayout=sfdp`",
                                           grouped(nodes), grouped(kMaxNodes)));
  }

  // An approximate backend may use all the time that it is given, so it gets only a share if more work follows.
  std::string dot_of(const Model& model, double time_share) const {
    const Assignment evidence = evidence_.read(model);
    Drawing drawing{.factors = graph_ == "factors", .evidence = evidence};
    if (!marginals_) return dot_text(model, drawing);
    BackendOptions options = job_.backend_options();
    options.time_limit *= time_share;
    const Result result = run_watched(job_.host().open(model, options), {.evidence = evidence, .seed = job_.seed});
    drawing.marginals = result.answer().marginals;
    if (result.quality() != MRF_EXACT) {
      drawing.caption =
          fmt::format("approximate marginals: {}, {}", result.backend(), reports::quality_name(result.quality()));
    }
    return dot_text(model, drawing);
  }

  std::string render(const std::string& dot, const std::string& format) const {
    Progress progress;
    return render_with_graphviz(dot, format, [&] {
      progress.step("Graphviz is laying out the picture", 0);
      job_.require_time_left();
    });
  }

  std::filesystem::path path_;
  std::filesystem::path output_;
  std::string format_;
  std::string graph_ = "network";
  bool marginals_ = false;
  EvidenceFlags evidence_;
  JobFlags job_;
};

const Registration<Draw> kDraw({"draw", "Draw a model's network or factor graph, as DOT, SVG or PNG",
                                "mrf draw students.json --graph factors\n"
                                "mrf draw students.json --marginals --observe A=0 -o students.svg"});

}  // namespace
}  // namespace mrf::cli
