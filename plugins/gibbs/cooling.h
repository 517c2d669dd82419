// The temperatures of simulated annealing, as the model itself shows them.
//
// A quick cooling traces the chains' mean log measure, from where the measure is flat until it stops rising. Whatever
// their scale and degree, spin glasses and ferromagnets begin to freeze at about two thirds of that rise. So most
// sweeps go to the stretch from there until 99% is won.
#pragma once

#include <functional>

namespace mrf::gibbs {

class Cooling {
 public:
  // settle(beta) sweeps the chains a little, and returns their mean log measure. It is called with rising betas from
  // `flat`, until it returns NaN or has reached `least_cold` and rises no more.
  Cooling(double flat, double least_cold, const std::function<double(double)>& settle);

  // For a share of the sweeps, from 0 to 1.
  double beta_at(double progress) const;

 private:
  // Logs of betas.
  double warm_;
  double freezing_;
  double frozen_;
  double coldest_;
};

}  // namespace mrf::gibbs
