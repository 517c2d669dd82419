#include "host/reports/crf.h"

#include "host/reports/answer.h"

namespace mrf::reports {
namespace {

void write_labelling(const CrfRequest& request, const CrfTagging& tagging, uint32_t rank, Writer& out) {
  out.key("labels").array([&] {
    for (uint32_t node = 0; node < tagging.node_count; ++node) out.value(tagging.label(node, rank));
  });
  if (!request.probabilities) return;
  out.member("probability", std::exp(tagging.log_probabilities[rank]));
  out.member("log_probability", tagging.log_probabilities[rank]);
}

void write_marginal(const Crf& model, const CrfTagging& tagging, uint32_t node, Writer& out) {
  const uint32_t target = model.target_of(node);
  const auto marginal = tagging.marginal(node);
  for (uint32_t label = 0; label < marginal.size(); ++label) {
    out.member(mrf_crf_label(model.get(), target, label), marginal[label]);
  }
}

void write_rates(const mrf_crf_tally& tally, Writer& out) {
  out.member("precision", tally.precision);
  out.member("recall", tally.recall);
  out.member("f1", tally.f1);
}

void write_tallies(std::span<const mrf_crf_tally> tallies, Writer& out) {
  out.object([&] {
    for (const mrf_crf_tally& tally : tallies) {
      out.key(tally_name(tally)).object([&] {
        out.member("expected", tally.expected);
        out.member("predicted", tally.predicted);
        out.member("correct", tally.correct);
        write_rates(tally, out);
      });
    }
  });
}

}  // namespace

void write_tagging(const Crf& model, const CrfRequest& request, const CrfTagging& tagging, Writer& out) {
  write_labelling(request, tagging, 0, out);
  if (request.best_count > 1) {
    out.key("runners_up").array([&] {
      for (uint32_t rank = 1; rank < tagging.best_count; ++rank) {
        out.object([&] { write_labelling(request, tagging, rank, out); });
      }
    });
  }
  if (request.marginals) {
    out.key("marginals").array([&] {
      for (uint32_t node = 0; node < tagging.node_count; ++node) {
        out.object([&] { write_marginal(model, tagging, node, out); });
      }
    });
  }
  out.member("backend", tagging.backend);
  out.member("quality", quality_name(tagging.quality));
}

std::string tally_name(const mrf_crf_tally& tally) {
  return *tally.target != '\0' ? std::string(tally.target) + '=' + tally.name : tally.name;
}

void write_crf_scores(const mrf_crf_scores& scores, Warnings warnings, Writer& out) {
  out.member("backend", scores.backend);
  out.member("quality", quality_name(scores.quality));
  out.member("examples", scores.input_count);
  out.member("nodes", scores.node_count);
  out.member("accuracy", scores.accuracy);
  out.member("exact_match", scores.exact_match);
  out.member("log_likelihood", if_known(scores.log_likelihood));
  out.member("examples_with_unseen_labels", scores.impossible_count);
  if (scores.chunk_type_count > 0) {
    write_rates(scores.chunks, out);
    write_tallies({scores.chunk_types, scores.chunk_type_count}, out.key("chunks"));
  }
  write_tallies({scores.labels, scores.label_count}, out.key("labels"));
  out.key("warnings").values(warnings);
}

}  // namespace mrf::reports
