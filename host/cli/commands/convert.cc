#include "host/cli/command.h"
#include "host/cli/flags/shared_flags.h"
#include "host/cli/model_files.h"
#include "host/cli/output/json_writer.h"
#include "host/formats/formats.h"

namespace mrf::cli {
namespace {

class Convert : public Command {
 public:
  Flags flags() override {
    return Flags{positional("IN", "A .json, .mrf, .uai, .bif, .xml or .fg file; .gz may follow", from_),
                 positional("OUT", "One of the same; .bif and .xml take only a Bayesian network", to_),
                 choice_flag("--form", {"same", "log-linear", "tables"},
                             "With a named weight for each entry, or with none", form_),
                 format_flag(format_)} +
           job_.shared_flags();
  }

  void run(Output& out) override {
    formats::check_model_writable(to_);
    Model model = load_model(from_);
    if (form_ == "log-linear") model.to_log_linear();
    if (form_ == "tables") model.to_tables();
    save_model(model, to_);
    if (format_ != "json") return;
    JsonWriter json(out);
    json.object([&] {
      json.member("variables", model.graph().variable_count);
      json.member("factors", model.graph().factor_count);
      json.key("warnings").values(warnings_given());
    });
  }

 private:
  std::filesystem::path from_;
  std::filesystem::path to_;
  std::string form_ = "same";
  std::string format_ = "text";
  JobFlags job_;
};

const Registration<Convert> kConvert({"convert", "Write a model in another format",
                                      "mrf convert students.json students.uai.gz\n"
                                      "mrf convert rain.json weighted.json --form log-linear"});

}  // namespace
}  // namespace mrf::cli
