#include <gmock/gmock.h>

#include <cmath>

#include "mrf/crf_tagger.hpp"
#include "tests/support/failure.h"

namespace mrf::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// A word's one attribute is itself. "?" is an unknown label.
CrfInput sentence(const Names& words, const Names& labels = {}) {
  CrfInput input;
  for (size_t i = 0; i < words.size(); ++i) {
    input.add_node(i < labels.size() && labels[i] != "?" ? CrfInput::Label(labels[i]) : std::nullopt).add(words[i]);
  }
  return input;
}

class Field : public testing::Test {
 protected:
  Field() {
    data.add(sentence({"the", "cat", "ran"}, {"B-NP", "I-NP", "O"}));
    data.add(sentence({"cat", "ran", "the", "dog"}, {"B-NP", "O", "B-NP", "I-NP"}));
    data.add(sentence({"the", "dog"}, {"B-NP", "?"}));
  }

  Host host;
  CrfData data;
  CrfOptions options = {.training = {.l2 = 0.05, .tolerance = 1e-10}};
};

TEST_F(Field, AReloadReachesAnOpenTagger) {
  CrfTagger tagger(host, train_crf(host, data, options).model, {"chain"});
  CrfInput input = sentence({"the", "dog", "ran"});
  const auto name_in_use = [&] { return static_cast<const void*>(tagger.tag(input).backend); };
  const void* old_name = name_in_use();
  host.reload_plugin("chain");
  EXPECT_NE(name_in_use(), old_name);
  EXPECT_EQ(name_in_use(), host.plugin("chain").name().data());
}

TEST_F(Field, TheObjectiveIsTheEvaluatedLikelihoodAndThePenalty) {
  const TrainedCrf trained = train_crf(host, data, options);
  EXPECT_EQ(trained.report.weight_count, 5 + 9);
  CrfTagger tagger(host, trained.model);
  CrfEvaluation evaluation;
  evaluation.add(tagger, sentence({"the", "cat", "ran"}, {"B-NP", "I-NP", "O"}));
  evaluation.add(tagger, sentence({"cat", "ran", "the", "dog"}, {"B-NP", "O", "B-NP", "I-NP"}));
  evaluation.add(tagger, sentence({"the", "dog"}, {"B-NP", "?"}));
  double penalty = 0;
  for (uint64_t i = 0; i < trained.model.weight_count(); ++i)
    penalty += 0.05 * std::pow(trained.model.weight(i).attribute.value, 2);
  EXPECT_NEAR(trained.report.objective, penalty - evaluation.scores().log_likelihood, 1e-9);

  options.training.backend.name = "enumeration";
  EXPECT_NEAR(train_crf(host, data, options).report.objective, trained.report.objective, 1e-7);
  options.warm_start = trained.model;
  options.training.max_iterations = 1;
  EXPECT_NEAR(train_crf(host, data, options).report.objective, trained.report.objective, 1e-7);
}

TEST_F(Field, OptionsChooseTheWeights) {
  options.min_count = 2;
  EXPECT_EQ(train_crf(host, data, options).report.weight_count, 2 + 9);
  options.all_pairs = true;
  options.min_count = 3;
  EXPECT_EQ(train_crf(host, data, options).report.weight_count, 3 + 9);
  options.training.l1 = 0.5;
  EXPECT_LT(train_crf(host, data, options).model.weight_count(), 3 + 9);
}

TEST_F(Field, TaggingAgreesWithTheExportedNetwork) {
  const Crf model = Crf::from_bytes(train_crf(host, data, options).model.to_bytes());
  CrfInput input = sentence({"the", "unseen", "ran"}, {"?", "O"});
  const Session network = host.open(model.network(input), "enumeration");
  CrfTagger tagger(host, model);

  const CrfTagging all = tagger.tag(input, {.best_count = 100, .probabilities = true});
  EXPECT_THAT(all.labels(), ElementsAre("B-NP", "I-NP", "O"));
  ASSERT_EQ(all.best_count, 27);
  double total = 0;
  for (uint32_t rank = 0; rank < all.best_count; ++rank) total += std::exp(all.log_probabilities[rank]);
  EXPECT_NEAR(total, 1, 1e-12);

  const CrfTagging fixed = tagger.tag(input, {.marginals = true, .fixes_labels = true});
  EXPECT_EQ(fixed.label(1), "O");
  EXPECT_NEAR(fixed.marginal(2)[0], network.infer({{"1", "O"}}).marginal("2", model.labels()[0]), 1e-12);
}

TEST_F(Field, ChunksFollowConllevalAndUnseenLabelsAreErrors) {
  CrfTagger tagger(host, train_crf(host, data, options).model);
  CrfEvaluation evaluation;
  evaluation.add(tagger, sentence({"the", "cat", "ran"}, {"I-NP", "I-NP", "B-VP"}));  // I begins a chunk too.
  evaluation.add(tagger, sentence({"the", "cat", "ran"}, {"B-NP", "B-NP", "O"}));
  const mrf_crf_scores scores = evaluation.scores();
  EXPECT_DOUBLE_EQ(scores.accuracy, 0.5);
  EXPECT_EQ(scores.impossible_count, 1);
  EXPECT_DOUBLE_EQ(scores.chunks.precision, 0.5);
  EXPECT_DOUBLE_EQ(scores.chunks.recall, 0.25);
}

TEST_F(Field, EveryCutOfAModelIsRefused) {
  const std::string bytes = train_crf(host, data, options).model.to_bytes();
  for (size_t length = 0; length < bytes.size(); ++length) {
    EXPECT_THAT(failure([&] { Crf::from_bytes(bytes.substr(0, length)); }), HasSubstr("the model in memory"));
  }
}

TEST_F(Field, ARefusedInputChangesNothing) {
  const std::string before = train_crf(host, data, options).model.to_bytes();
  EXPECT_THAT(failure([&] { data.add(sentence({"new", "cat"}, {"X", "\xff"})); }), HasSubstr("UTF-8"));
  EXPECT_THAT(failure([&] { data.add(sentence({"cat"}, {"Y"}).add("size", NAN)); }), HasSubstr("size"));
  EXPECT_EQ(train_crf(host, data, options).model.to_bytes(), before);
}

}  // namespace
}  // namespace mrf::test
