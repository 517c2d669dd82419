// What a conditional random field makes of one input, and how it fares on many.
#pragma once

#include "host/reports/writer.h"
#include "mrf/crf_tagger.hpp"

namespace mrf::reports {

void write_tagging(const Crf& model, const CrfRequest& request, const CrfTagging& tagging, Writer& out);

// The label or type of chunk. In a table it is TARGET=LABEL.
std::string tally_name(const mrf_crf_tally& tally);

void write_crf_scores(const mrf_crf_scores& scores, Warnings warnings, Writer& out);

}  // namespace mrf::reports
