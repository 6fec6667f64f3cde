#include "host/grouping/partition.hpp"

#include "kernels/grouping/kernels.hpp"

namespace syncline::detail {

Partition singletons(Backend& backend, Index size) {
  Partition apart{.labels = Buffer<Label>(backend, size), .label_count = static_cast<Label>(size)};
  backend.run(Enumerate{.size = size, .values = apart.labels.data()});
  return apart;
}

void regroup(Backend& backend, Partition& partition, const Partition& merged) {
  backend.run(RenameLabels{.size = partition.labels.size(),
                           .renamed = merged.labels.data(),
                           .labels = partition.labels.data()});
  partition.label_count = merged.label_count;
}

void number_parts(Backend& backend, const std::int32_t* roots, const Buffer<std::int32_t>& is_root,
                  Partition& partition) {
  const Buffer<std::int32_t> roots_so_far(backend, is_root.size());
  backend.scan(is_root.data(), is_root.size(), roots_so_far.data());
  backend.run(NumberParts{.size = partition.labels.size(),
                          .roots = roots,
                          .roots_so_far = roots_so_far.data(),
                          .labels = partition.labels.data()});
  partition.label_count = roots_so_far.download(is_root.size() - 1);
}

Partition own_part(Backend& backend, std::span<const Label> labels, Label label_count,
                   const Split& features) {
  return {
      .labels = Buffer<Label>(backend, labels.subspan(features.own().begin, features.own().size())),
      .label_count = label_count};
}

void close_gaps(Backend& backend, Partition& partition, const Split& features) {
  if (partition.label_count == 0) return;
  Buffer<std::int32_t> used(backend, partition.label_count);
  used.zero();
  backend.run(MarkUsedLabels{
      .size = partition.labels.size(), .labels = partition.labels.data(), .used = used.data()});
  features.reduce(backend, used.data(), used.size(), Reduction::most);
  number_parts(backend, partition.labels.data(), used, partition);
}

Members LabelSorter::sort(const Label* labels, Label label_count) {
  if (starts_.size() <= label_count) starts_ = Buffer<std::int32_t>(*backend_, label_count + 1);
  backend_->sort(labels, order_.size(), label_count, sorted_.data(), order_.data());
  empty_labels_.zero();
  backend_->run(FindStarts{.sorted_labels = sorted_.data(),
                           .size = order_.size(),
                           .label_count = label_count,
                           .starts = starts_.data(),
                           .empty_labels = empty_labels_.data()});
  return {.order = order_.data(),
          .starts = starts_.data(),
          .empty_labels = empty_labels_.data(),
          .label_count = label_count};
}

}  // namespace syncline::detail
