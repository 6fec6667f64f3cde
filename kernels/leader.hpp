#pragma once

#include <limits>

#include "kernels/portable.hpp"
#include "syncline/grouping.hpp"

namespace syncline::detail {

/// The label with the best score; the lowest on a tie.
template <class Score>
struct Leader {
  Score score = -std::numeric_limits<Score>::infinity();
  Label label = ground_label;

  SYNCLINE_HD void consider(Label other, Score other_score) {
    const bool leads = other_score > score || (other_score == score && other < label);
    score = leads ? other_score : score;
    label = leads ? other : label;
  }

  template <class Team>
  [[nodiscard]] SYNCLINE_HD Leader of_team(const Team& team) const {
    const Score best = team_max(team, score);
    return {.score = best,
            .label = team_min(team, score == best ? label : std::numeric_limits<Label>::max())};
  }
};

}  // namespace syncline::detail
