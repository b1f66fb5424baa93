// One piece of time in each lane of a block, and the map between a cause's predictors and that piece's.
#pragma once

#include "jointhaz/detail/likelihood/pieces.hpp"
#include "jointhaz/detail/likelihood/stratified_hazard.hpp"

namespace jointhaz::detail {

/// A lane without a piece has an empty range and weights of 0.
class lane_piece {
 public:
  void clear(const piece_maker& maker) {
    map_ = &maker.map;
    weights_.resize(maker.map.size());
    fill(weights_, 0);
    from = to = {0.0, log_time(0)};
    stratum = origin = is_there = 0.0;
  }

  /// The part of a table's piece that lies in (start, end].
  void set(Index lane, const piece_table& table, Index k, double start, double end) {
    const piece& one = table.pieces[k];
    from.set(lane, {std::max(one.from, start) - one.origin});
    to.set(lane, {std::min(one.to, end) - one.origin});
    stratum[lane] = one.stratum;
    origin[lane] = one.origin;
    is_there[lane] = 1;
    for (Index j = 0; j < weights_.size(); ++j) weights_[j][lane] = table.weights_of(k)[j];
  }

  /// Call once every lane is set.
  void finish() {
    stratum = select(is_there > 0.0, stratum, largest_of(stratum));
    used_.clear();
    for (Index j = 0; j < weights_.size(); ++j) {
      if (!is_zero(weights_[j])) used_.push_back(j);
    }
  }

  [[nodiscard]] lane_range range() const {
    return {any(from.at > 0.0) ? from.view() : times{}, to.view(), stratum, origin};
  }

  void to_local(slice<const block> predictors, slice<block> local) const {
    fill(local, 0);
    for (const Index j : used_) local[(*map_)[j].local] += weights_[j] * predictors[(*map_)[j].predictor];
  }

  void add_gradient(slice<const block> local, slice<block> sums) const {
    for (const Index j : used_) sums[(*map_)[j].predictor] += weights_[j] * local[(*map_)[j].local];
  }

  /// Both are packed triangles. The map's entries are in order of predictor.
  void add_curvature(slice<const block> local, slice<block> scratch, slice<block> sums) const {
    for (Index first = 0, end = 0; first < used_.size(); first = end) {
      const Index predictor = (*map_)[used_[first]].predictor;
      fill(scratch, 0);
      for (; end < used_.size() && (*map_)[used_[end]].predictor == predictor; ++end) {
        for (Index k = 0; k < scratch.size(); ++k)
          scratch[k] += weights_[used_[end]] * local[packed((*map_)[used_[end]].local, k)];
      }
      for (const Index j : used_.all().part(0, end))
        sums[packed(predictor, (*map_)[j].predictor)] += weights_[j] * scratch[(*map_)[j].local];
    }
  }

  lane_times from;
  lane_times to;
  block stratum;
  block origin;
  block is_there;

 private:
  const list<piece_maker::map_entry>* map_ = nullptr;
  block_vector weights_;
  list<Index> used_;  // The entries that are not 0 in every lane.
};

/// Each lane's pieces in turn. It keeps its memory from one block to the next.
class lane_pieces {
 public:
  /// Calls choose(lane, piece), which gives the part of that piece to take, as a pair of times that may be equal.
  template <class Choose>
  void gather(const piece_table& table, const lane_integrals& integrals, const Choose& choose) {
    size_ = 0;
    for (Index lane = 0; lane < lanes; ++lane) {
      for (Index next = 0, k = table.first[integrals[lane].row]; k < table.first[integrals[lane].row + 1]; ++k) {
        const auto [start, end] = choose(lane, table.pieces[k]);
        if (std::max(start, table.pieces[k].from) >= std::min(end, table.pieces[k].to)) continue;
        if (next == all_.size()) all_.emplace_back();
        if (next == size_) all_[size_++].clear(table.maker);
        all_[next++].set(lane, table, k, start, end);
      }
    }
    for (Index k = 0; k < size_; ++k) all_[k].finish();
  }

  [[nodiscard]] slice<const lane_piece> all() const { return all_.all().part(0, size_); }

 private:
  list<lane_piece> all_;
  Index size_ = 0;
};

}  // namespace jointhaz::detail
