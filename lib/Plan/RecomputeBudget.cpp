#include "RecomputeBudget.h"

#include <cmath>

namespace kerf {

/// After one that fits has been found.
constexpr int mostTries = 5;
/// A plan that leaves less than this part of what the ends differ by is near enough.
constexpr double slack = 0.02;

Result<double> findRecomputedShare(int64_t limit, function_ref<Result<Report>(double)> planWith) {
  struct Trial {
    double share, excess, seconds;
  };
  auto tryShare = [&](double share) -> Result<Trial> {
    KERF_LET(report, planWith(share));
    return Trial{share, double(report.memory.total - limit), report.estimatedStepSeconds};
  };
  KERF_LET(over, tryShare(0));
  if (over.excess <= 0)
    return 0.0;
  KERF_LET(under, tryShare(1));
  // A block that keeps nothing is computed again all at once, which can take more than it saves.
  for (double share : {0.95, 0.85, 0.7}) {
    KERF_LET(trial, tryShare(share));
    if (trial.excess <= 0 || trial.excess < under.excess)
      under = trial;
    if (under.excess <= 0)
      break;
  }
  const double near = slack * (over.excess - under.excess);
  Trial best = under;
  // Memory falls about evenly with the share, until something else sets the peak. So this is false
  // position, in which an end that stays counts half (the Illinois method).
  bool fitted = false;
  for (int tries = 0; tries < mostTries && best.excess < -near; ++tries) {
    const double part = (over.excess + near / 2) / (over.excess - under.excess);
    KERF_LET(trial, tryShare(std::lerp(over.share, under.share, std::clamp(part, 0.1, 0.9))));
    const bool fits = trial.excess <= 0;
    if (fits && trial.seconds <= best.seconds)
      best = trial;
    (fits ? under : over) = trial;
    if (std::exchange(fitted, fits) == fits && tries > 0)
      (fits ? over : under).excess /= 2;
  }
  return best.share;
}

} // namespace kerf
