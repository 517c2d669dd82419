// The C++ API of libmrf. It is all inline, on top of the C API, so it works with any compiler and standard library.
// Failures are thrown as mrf::Error. What is in a namespace `detail` is plumbing, and may change in any release.
//
//   mrf::Model model;
//   model.add_variable("Rain", {"no", "yes"});
//   model.add_variable("Wet", {"no", "yes"});
//   model.add_factor({"Rain"}, {0.8, 0.2});
//   model.add_factor({"Rain", "Wet"}, {0.9, 0.1, 0.2, 0.8});
//
//   mrf::Host host;
//   mrf::Session session = host.open(model);
//   double rain = session.infer({{"Wet", "yes"}}).marginal("Rain", "yes");
#pragma once

#include "mrf/host.hpp"
#include "mrf/model.hpp"
#include "mrf/pairwise.hpp"
#include "mrf/session.hpp"
