#include "host/ranks/split.hpp"

#include <algorithm>

#include "host/core/check.hpp"

namespace syncline::detail {

Split Split::within(Range some) const {
  Split part = *this;
  for (Index& start : part.starts_) start = std::clamp(start, some.begin, some.end) - some.begin;
  return part;
}

void Split::require_some_for_each(std::string_view items) const {
  for (int rank = 0; is_shared() && rank < ranks_->count(); ++rank) {
    require(!of(rank).empty(), "rank {} of {} has none of the {} {}; use fewer ranks", rank,
            ranks_->count(), total(), items);
  }
}

void Split::share_bytes(Backend& backend, void* items, std::size_t item_bytes) const {
  if (backend.is_host() || total() == 0) {
    ranks_->gather(items, item_bytes, starts_);
    return;
  }
  std::vector<std::byte> all(total() * item_bytes);
  if (const std::size_t first = own().begin * item_bytes; !own().empty())
    backend.download(&all[first], static_cast<std::byte*>(items) + first,
                     own().size() * item_bytes);
  ranks_->gather(all.data(), item_bytes, starts_);
  backend.upload(items, all.data(), all.size());
}

void Split::share_table(Backend& backend, void* table, std::size_t item_bytes, std::size_t rows,
                        std::size_t stride) const {
  std::vector<std::byte> blocks(total() * rows * item_bytes);
  const auto copy = [&](int rank) {
    if (of(rank).empty()) return;
    std::byte* block = &blocks[of(rank).begin * rows * item_bytes];
    std::byte* corner = static_cast<std::byte*>(table) + (of(rank).begin * item_bytes);
    RowCopy shape{.rows = rows, .row_bytes = of(rank).size() * item_bytes};
    const bool is_own = rank == ranks_->rank();
    (is_own ? shape.source_pitch : shape.target_pitch) = stride * item_bytes;
    backend.copy_rows(is_own ? block : corner, is_own ? corner : block, shape);
  };
  copy(ranks_->rank());
  ranks_->gather(blocks.data(), rows * item_bytes, starts_);
  for (int rank = 0; rank < ranks_->count(); ++rank) {
    if (rank != ranks_->rank()) copy(rank);
  }
}

}  // namespace syncline::detail
