#include "host/cli/command.h"
#include "host/cli/crf/crf_arguments.h"
#include "host/cli/model_files.h"
#include "host/cli/output/text.h"
#include "host/formats/formats.h"

namespace mrf::cli {
namespace {

class CrfExport : public Command {
 public:
  Flags flags() override {
    return arguments_.flags() +
           Flags{flag("-o,--output", "FILE", "A .json, .mrf, .uai or .fg file; .gz may follow", output_)
                     .required()
                     .as(FileUse::kWritten),
                 count_flag("--example", "Which example of DATA, counted from 1 (default: 1)", number_)} +
           job_.shared_flags();
  }

  void run(Output& /*out*/) override {
    formats::check_model_writable(output_);
    const Crf model = load_crf(arguments_.model_path);
    const auto reader = arguments_.open_data(model);
    const mrf_crf_input* input = nullptr;
    for (uint64_t read = 0; read < number_; ++read) {
      input = reader->next();
      if (input == nullptr)
        throw Error(MRF_INVALID, fmt::format("{}: it has {}", reader->name(), counted(read, "example")));
    }
    warn(reader->warnings());
    save_model(reader->blaming_input([&] { return model.network(*input); }), output_);
  }

 private:
  CrfArguments arguments_;
  std::filesystem::path output_;
  uint64_t number_ = 1;
  JobFlags job_;
};

const Registration<CrfExport> kCrfExport({"crf export", "Write the distribution of one example's labels as a network",
                                          "mrf crf export orders.crf orders.test.txt --example 2 -o order.json"});

}  // namespace
}  // namespace mrf::cli
